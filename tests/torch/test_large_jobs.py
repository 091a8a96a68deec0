"""Long sums, large windows and many indices, called directly."""

import math

import pytest
import torch
from torch import from_dlpack
from torch.nn import functional

from gems import ops


def assert_is_sum_of_tenths(found, count):
    exact = count * torch.tensor(0.1).item()
    bound = 2 * torch.finfo(torch.float32).eps * math.log2(count) * exact
    assert abs(from_dlpack(found).flatten()[0].item() - exact) <= bound


@pytest.mark.parametrize("count", [16, 256, 2**14, 2**18, 2**22])
def test_sums_keep_their_bound(count):
    terms, first = torch.full([count], 0.1), torch.zeros(count, dtype=torch.int64)
    assert_is_sum_of_tenths(ops.dot(terms, torch.ones(count)), count)
    assert_is_sum_of_tenths(ops.scatter_add(torch.zeros(3), 0, first, terms), count)
    assert_is_sum_of_tenths(ops.embedding_backward(terms[:, None], first, 70000), count)


@pytest.mark.parametrize("shape", [(2**23,), (2**21, 4)])
def test_a_long_sum_is_as_accurate_as_pytorchs(shape):
    random = torch.rand(shape, generator=torch.Generator().manual_seed(0))
    for terms in (random, torch.full(shape, 0.1)):
        exact = terms.double().sum(0)
        ours, theirs = (
            ((found - exact) / exact).abs().max()
            for found in (from_dlpack(ops.sum(terms, 0)), terms.sum(0))
        )
        assert ours <= theirs + torch.finfo(torch.float32).eps  # Either may round luckily.


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_adding_at_few_of_many_places(dtype):
    x = torch.randn(40, 3, 50).to(dtype)
    rows, columns = torch.randint(-2, 2, (6, 1)), torch.randint(3, (5,))
    values = torch.randn(6, 5, 3).to(dtype)
    right = x.double()
    torch.ops.aten.index_put_(right, [rows, None, columns], values.double(), True)
    ops.index_put(x, [rows, None, columns], values, True, out=x)
    torch.testing.assert_close(x, right.to(dtype))


def test_values_may_have_more_dimensions_of_one():
    put = ops.index_put(torch.zeros(3), [torch.tensor([2, 0])], torch.tensor([[1.0, 2.0]]))
    assert from_dlpack(put).tolist() == [2, 0, 1]


@pytest.mark.parametrize("window", [(13, 1, 6, 1), (2, 1, 0, 9), (101, 1, 50, 1), (20, 20, 0, 1)])
def test_large_windows(window):
    x = torch.randn(2, 3, 20, 20, requires_grad=True)
    right = functional.max_pool2d(x, *window)
    grad = torch.randint_like(right, 9)
    right.backward(grad)
    best, places = ops.max_pool2d_with_indices(x.detach(), *window)
    found = ops.max_pool2d_backward(grad, x.detach(), places, *window)
    torch.testing.assert_close((from_dlpack(best), from_dlpack(found)), (right, x.grad))


def test_a_window_that_is_all_padding_has_no_place():
    """PyTorch names a pixel that the image lacks: here the seventh of four."""
    x, window = torch.ones(1, 2, 2), (2, 1, 1, 3)
    best, places = ops.max_pool2d_with_indices(x, *window)
    assert from_dlpack(best).equal(functional.max_pool2d(x, *window))
    assert from_dlpack(places).tolist() == [[[-1]]]
    assert not from_dlpack(ops.max_pool2d_backward(torch.ones(1, 1, 1), x, places, *window)).any()


def test_a_window_costs_no_more_than_its_image():
    x = torch.randn(1, 4, 4)
    assert (from_dlpack(ops.max_pool2d(x, 2**24 + 1, 1, 2**23)) == x.max()).all()


def test_a_device_without_i64_gets_no_window_that_would_overflow(python):
    python(
        """
        import torch
        x = torch.randn(1, 1, 50000)
        assert torch.equal(torch.from_dlpack(gems.ops.adaptive_avg_pool2d(x, [1, 50000])), x)
        """,
        GEMS_DISABLE_TYPES="int64",
    )


def test_a_large_table_is_checked_as_far_as_each_sequence_reaches():
    query, cache = torch.randn(8, 1, 16), torch.randn(2, 4, 1, 16)
    tables, lengths = torch.full((8, 64), -1), torch.full((8,), 8)
    tables[:, :2] = torch.tensor([1, 0])
    found = ops.paged_attention(query, cache, cache, tables, lengths)
    keys = cache.view(8, 16)
    torch.testing.assert_close(from_dlpack(found), (query @ keys.T / 4).softmax(2) @ keys)
    lengths[5] = 9
    with pytest.raises(ValueError, match=r"block_tables\[5,2\] is -1"):
        ops.paged_attention(query, cache, cache, tables, lengths)


def test_what_is_written_may_interleave_but_not_overlap():
    x, both = torch.ones(4, 6), torch.zeros(4, 12)
    ops.fused_add_rms_norm(x, x, [6], out=(both[:, :6], both[:, 6:]))
    with pytest.raises(ValueError, match="overlaps another tensor"):
        ops.fused_add_rms_norm(x, x, [6], out=(both[:, :6], both[:, 5:11]))
    with pytest.raises(ValueError, match="share one place"):
        ops.neg(x, out=both.as_strided((4, 6), (5, 1)))
