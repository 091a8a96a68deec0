"""The operators and options that PyTorch never calls, against their formulas in PyTorch."""

import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

import gems
from gems import ops


def ours(results):
    return tuple(map(ours, results)) if isinstance(results, tuple) else torch.from_dlpack(results)


def randn(*shape):
    return torch.randn(shape, dtype=torch.float64)


def gradients(function, grad, *inputs):
    inputs = [each.clone().requires_grad_() for each in inputs]
    return torch.autograd.grad(function(*inputs), inputs, grad)


def test_plain_forms_of_the_norms():
    x, w, b = randn(3, 6, 5), randn(6), randn(6)
    assert_close(ours(ops.group_norm(x, 2, w, b)), functional.group_norm(x, 2, w, b))
    running = torch.stack([randn(6), randn(6).abs()])
    theirs = running.clone()
    assert_close(
        ours(ops.batch_norm(x, *running, w, b, True, 0.3)),
        functional.batch_norm(x, *theirs, w, b, True, 0.3),
    )
    assert_close(running, theirs)
    grad, w = randn(3, 6, 5), randn(6, 5)
    assert_close(
        ours(ops.rms_norm_backward(grad, x, [6, 5], w, 0.1)),
        gradients(lambda x, w: functional.rms_norm(x, [6, 5], w, 0.1), grad, x, w),
    )


@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
@pytest.mark.parametrize("smoothing", [0.0, 0.2])
@pytest.mark.parametrize("is_soft", [False, True])
def test_cross_entropy(reduction, smoothing, is_soft):
    x, weight = randn(7, 5, 3), randn(5).abs()
    target = randn(7, 5, 3).softmax(1) if is_soft else torch.randint(5, (7, 3))
    options = {
        "reduction": reduction,
        "label_smoothing": smoothing,
        "ignore_index": -100 if is_soft else 2,
    }

    def loss(x):
        return functional.cross_entropy(x, target, weight, **options)

    grad = torch.randn_like(loss(x))
    assert_close(ours(ops.cross_entropy(x, target, weight, **options)), loss(x))
    assert_close(
        ours(ops.cross_entropy_backward(grad, x, target, weight, **options)),
        gradients(loss, grad, x)[0],
    )


@pytest.mark.parametrize(
    "options",
    [
        {"is_causal": True},
        {"attn_mask": torch.arange(150) % torch.arange(1, 132)[:, None] == 1, "scale": 0.3},
    ],
)
def test_attention_with_grouped_heads(options):
    q, k, v, grad = (
        randn(2, 4, 131, 24),
        randn(2, 2, 150, 24),
        randn(2, 2, 150, 7),
        randn(2, 4, 131, 7),
    )
    options = options | {"enable_gqa": True}

    def attend(q, k, v):
        return functional.scaled_dot_product_attention(q, k, v, **options)

    assert_close(ours(ops.scaled_dot_product_attention(q, k, v, **options)), attend(q, k, v))
    saved = ops.flash_attention(q, k, v, **options)
    assert_close(
        ours(ops.scaled_dot_product_attention_backward(grad, q, k, v, *saved, **options)),
        gradients(attend, grad, q, k, v),
    )


@pytest.mark.parametrize("queries", [1, 3, 16, 40])
def test_attention_rounds_a_score_backward_as_it_did_forward(queries):
    """Scores are so far apart that one key has the weight 1, and the others 0."""
    torch.manual_seed(1)
    q, k, v = 300 * torch.randn(5, queries, 64), 300 * torch.randn(5, 3, 64), torch.randn(5, 3, 64)
    saved = ops.flash_attention(q, k, v)
    grad = ours(ops.scaled_dot_product_attention_backward(torch.ones_like(q), q, k, v, *saved)[2])
    assert torch.equal(grad.sum(1), torch.full((5, 64), float(queries)))


def test_attention_drops_what_dropout_would():
    q, k, v, grad = randn(2, 9, 8), randn(2, 11, 8), randn(2, 11, 8), randn(2, 9, 8)
    gain = ours(ops.dropout(torch.ones(2, 9, 11).double(), 0.4, seed=5, offset=3))
    options = {"dropout_p": 0.4, "scale": 1, "seed": 5, "offset": 3}

    def attend(q, k, v):
        return ((q @ k.mT).softmax(-1) * gain) @ v

    saved = ops.flash_attention(q, k, v, **options)
    assert_close(ours(saved.output), attend(q, k, v))
    assert_close(
        ours(ops.scaled_dot_product_attention_backward(grad, q, k, v, *saved, **options)),
        gradients(attend, grad, q, k, v),
    )
    with pytest.raises(gems.InvalidArgumentError, match="needs the seed"):
        ops.scaled_dot_product_attention_backward(grad, q, k, v, *saved, dropout_p=0.4)


def test_attention_and_convolution_take_no_more_memory_than_their_results(python):
    python(
        """
        import torch
        q = torch.ones(1, 8192, 16)
        images, weight = torch.ones(16, 8, 64, 64), torch.ones(1, 8, 7, 7)
        saved = gems.ops.flash_attention(q, q, q, is_causal=True)
        gems.ops.scaled_dot_product_attention_backward(q, q, q, q, *saved, is_causal=True)
        features = gems.ops.conv2d(images, weight)
        gems.ops.conv2d_weight(images, weight.shape, features)
        gems.ops.conv2d_input(images.shape, weight, features)
        assert gems.memory_stats()["peak_bytes_in_use"] < 4 << 20
        """
    )


def test_a_paged_cache():
    lengths = torch.tensor([37, 0, 5], dtype=torch.int32)
    tables = torch.tensor([[4, 0, 2], [-1, -1, -1], [3, 99, -1]], dtype=torch.int32)
    # The two caches interleave in memory.
    key_cache, value_cache = torch.full((5, 2, 16, 2, 8), torch.nan).double().unbind(1)
    query, keys, values = randn(3, 6, 8), randn(3, 37, 2, 8), randn(3, 37, 2, 8)
    right = torch.zeros_like(query)
    for i in (0, 2):
        places = torch.arange(37)
        slots = torch.where(places < lengths[i], tables[i, places // 16] * 16 + places % 16, -1)
        assert ops.reshape_and_cache(keys[i], values[i], key_cache, value_cache, slots) is None
        seen = (each[i, : lengths[i]].transpose(0, 1) for each in (keys, values))
        right[i] = functional.scaled_dot_product_attention(
            query[i, :, None], *seen, enable_gqa=True
        )[:, 0]
    assert_close(ours(ops.paged_attention(query, key_cache, value_cache, tables, lengths)), right)
    with pytest.raises(
        gems.InvalidArgumentError, match=r"block_tables\[2,1\] is 99, but must be from 0 to 4"
    ):
        ops.paged_attention(
            query, key_cache, value_cache, tables, lengths + torch.tensor([0, 0, 12])
        )


def test_rotary_embedding():
    x, angles, positions = randn(2, 5, 3, 10), randn(9, 4), torch.randint(9, (2, 5))
    turns = torch.polar(torch.ones_like(angles), angles)
    halves = torch.complex(x[..., :4], x[..., 4:8]) * turns[:5, None]
    assert_close(
        ours(ops.rotary_embedding(x, angles.cos(), angles.sin())),
        torch.cat([halves.real, halves.imag, x[..., 8:]], -1),
    )
    pairs = torch.view_as_real(
        torch.complex(x[..., 0:8:2], x[..., 1:8:2]) * turns[positions][:, :, None]
    ).flatten(-2)
    right = torch.cat([pairs, x[..., 8:]], -1)
    assert_close(ops.rotary_embedding(x, angles.cos(), angles.sin(), positions, True, out=x), right)


def test_gates_and_the_residual():
    x, y, w = randn(3, 10), randn(3, 10), randn(10)
    assert_close(ours(ops.silu_and_mul(x)), functional.silu(x[:, :5]) * x[:, 5:])
    assert_close(
        ours(ops.gelu_and_mul(x, y, approximate="tanh")), functional.gelu(x, approximate="tanh") * y
    )
    right = functional.rms_norm(x + y, [10], w), x + y
    assert_close(ops.fused_add_rms_norm(x, y, [10], w, out=(x, y)), right)


@pytest.mark.parametrize(
    "indices",
    [
        (torch.tensor([[2], [-1]]), slice(None), torch.tensor([0, 4, 4])),
        (slice(None), torch.arange(20).view(4, 5) % 3 == 0),
    ],
)
def test_indexing_as_in_numpy(indices):
    x = randn(3, 4, 5)
    listed = [None if isinstance(each, slice) else each for each in indices]
    assert_close(ours(ops.index(x, listed)), x[indices])
    values = torch.randn_like(x[indices])
    assert_close(
        ours(ops.index_put(x, listed, values, True)),
        x + gradients(lambda x: x[indices], values, x)[0],
    )


def test_the_rest():
    a, b = torch.randint(-128, 128, (2, 33, 33), dtype=torch.int8)
    assert_close(ours(ops.int_mm(a, b)), a.int() @ b.int())
    x = randn(2, 4, 5)
    assert_close(
        ours(ops.pad(x, [-1, 3, 2, 0], "circular")), functional.pad(x, [-1, 3, 2, 0], "circular")
    )
    assert_close(ours(ops.linear(x, x[0], x[0, :, 0])), functional.linear(x, x[0], x[0, :, 0]))
    assert_close(ours(ops.max_pool2d(x, 2)), functional.max_pool2d(x, 2))
    assert_close(ours(ops.max(x)), x.max())
    assert_close(ours(ops.max(x, 1).indices), x.argmax(1))
    long = torch.randint(1000, (3, 50257)).float()
    assert_close(
        ours(ops.sort(long, descending=True)), tuple(long.sort(descending=True, stable=True))
    )
    assert_close(ours(ops.cumsum(long.long().T, 0)), long.long().T.cumsum(0))
