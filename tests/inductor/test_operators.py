"""Each kind of kernel that Inductor generates, and each kind of tile that it is given."""

import pytest
import torch
from torch.nn import functional
from torch.utils._pytree import tree_leaves

import gems
from tests.support.models import assert_as_accurate, through_gems

slow = pytest.mark.slow


def check(function, *inputs, **options):
    with through_gems():
        actual = torch.compile(function, fullgraph=True, **options)(*inputs)
    exact = function(*(x.double() if x.is_floating_point() else x for x in inputs))
    results = zip(*map(tree_leaves, (actual, function(*inputs), exact)), strict=True)
    for index, (ours, eager, precise) in enumerate(results):
        if eager.is_floating_point():
            assert_as_accurate(ours, eager, precise, f"result {index}")
        else:
            torch.testing.assert_close(ours, eager)


def case(name, function, *shapes, quick=False):
    return pytest.param(function, shapes, id=name, marks=() if quick else slow)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        case("broadcast", lambda x, y: x * y + 1, (37, 1, 300), (5, 1)),
        case("transpose", lambda x, y: x + y.t(), (130, 70), (70, 130), quick=True),
        case("permute", lambda x: x.permute(0, 2, 3, 1).contiguous() * 2, (3, 20, 9, 11)),
        case("no dimensions", lambda x, y: x * y, (), ()),
        case("short rows", lambda x: x.softmax(-1), (1001, 10)),
        case("whole rows", lambda x: functional.layer_norm(x, (3000,)), (9, 3000)),
        case("long rows", lambda x: x.log_softmax(-1), (70, 20011)),
        case("columns", lambda x: (x.sum(0), x.amax(0)), (300, 333), quick=True),
        case("long columns", lambda x: x.abs().sum(0), (100_000, 130)),
        case("few long columns", lambda x: torch.var_mean(x + 3, 0), (50_001, 24)),
        case("a middle axis", lambda x: x.softmax(1), (7, 50, 33)),
        case("all but one axis", lambda x: torch.var_mean(x + 3, (0, 2, 3)), (6, 5, 30, 31)),
        case("everything", lambda x: (x.abs().sum(), x.amin()), (3_000_017,), quick=True),
        case("positions", lambda x: (x.argmax(0), x.argmin(1), x.max(1)), (123, 456)),
        case("scan", lambda x: (x.cumsum(0), x.cumsum(1), x.logcumsumexp(1)), (40, 700)),
        case("long scan", lambda x: (x > 0).cumsum(0), (300_001,)),
        case("sort", lambda x: x.abs().sort(dim=1, stable=True), (5, 50)),
        case("buckets", lambda x, y: torch.bucketize(x, y.abs().cumsum(0)), (1000,), (9,)),
        case("pad and join", lambda x: torch.cat([functional.pad(x, (1, 2)), -x], 1), (9, 30)),
        case("pool", lambda x: functional.max_pool2d(x, 3, 2, 1), (2, 5, 17, 19)),
        case("resize", lambda x: functional.interpolate(x, scale_factor=2.0), (2, 3, 9, 11)),
        case("special", lambda x: (x.erf(), x.expm1(), x.abs().pow(1.3), x.atan()), (999,)),
    ],
)
@pytest.mark.parametrize("dynamic", [False, pytest.param(True, marks=slow)])
def test_matches_eager(function, shapes, dynamic):
    check(function, *map(torch.randn, shapes), dynamic=dynamic)


@pytest.mark.parametrize(
    "dtype", [torch.bfloat16, *(pytest.param(t, marks=slow) for t in (torch.half, torch.double))]
)
def test_float_types(dtype):
    check(lambda x: functional.gelu(x).softmax(-1), torch.randn(33, 200).to(dtype))


@slow
@pytest.mark.parametrize("dtype", [torch.int8, torch.int16, torch.int32, torch.int64])
def test_integer_division_has_the_signs_of_pytorch(dtype):
    x = torch.arange(-100, 100, dtype=dtype)
    check(lambda x, y: (x // y, x % y, x.fmod(y), (x > y).any()), x, x.flip(0) | 1)


@slow
def test_updates_of_one_element_from_many_programs_all_count():
    index = torch.randint(5, (100_000,))
    check(lambda i: torch.zeros(5).index_put((i,), torch.ones(len(i)), True).long(), index)


def test_one_kernel_serves_all_shapes():
    def function(x):
        return (x * x).softmax(-1).sum(0)

    compiled = torch.compile(function, dynamic=True)
    with through_gems():
        compiled(torch.randn(20, 48))
    with torch.compiler.set_stance("fail_on_recompile"):
        for x in map(torch.randn, [(2, 3), (100, 17), (7, 3001)]):
            torch.testing.assert_close(compiled(x), function(x))


def test_an_input_may_be_less_aligned_than_the_first():
    compiled, x = torch.compile(lambda x: x + 1), torch.randn(101)
    with through_gems():
        assert torch.equal(compiled(x[:100]), x[:100] + 1)
    with torch.compiler.set_stance("fail_on_recompile"):
        assert torch.equal(compiled(x[1:]), x[1:] + 1)


@pytest.mark.parametrize("index", [10, -11, 2**40])
def test_an_index_out_of_range_is_an_error(index):
    compiled, table = torch.compile(lambda i, t: functional.embedding(i, t) * 2), torch.randn(10, 8)
    with pytest.raises(gems.KernelError, match="index out of bounds"):
        compiled(torch.tensor([1, index, 2]), table)
    assert torch.equal(compiled(torch.tensor([1, 9, 2]), table), table[[1, 9, 2]] * 2)


def test_dropout_keeps_its_share_and_its_mask():
    compiled = torch.compile(lambda x: functional.dropout(x, 0.25) * 3)
    x = torch.ones(400, 500, requires_grad=True)
    torch.manual_seed(1)
    with through_gems():
        y = compiled(x)
    y.sum().backward()
    assert y.unique().tolist() == [0, 4]
    assert (y == 0).float().mean().item() == pytest.approx(0.25, abs=0.005)
    assert torch.equal(x.grad, y)
    assert not torch.equal(compiled(x), y)
    torch.manual_seed(1)
    assert torch.equal(compiled(x), y)


@slow
def test_random_numbers_have_their_distributions():
    with through_gems():
        uniform, normal = torch.compile(lambda: (torch.rand(200_000), torch.randn(200_000)))()
    for sample, mean, deviation in [(uniform, 0.5, 12**-0.5), (normal, 0, 1)]:
        assert sample.mean().item() == pytest.approx(mean, abs=0.01)
        assert sample.std().item() == pytest.approx(deviation, abs=0.01)


@slow
def test_both_branches_of_a_condition():
    def function(x):
        return torch.cond(x.sum() > 0, lambda x: x.sin(), lambda x: x.cos(), (x,))

    compiled = torch.compile(function, fullgraph=True)
    with through_gems():
        for x in (torch.rand(50), -torch.rand(50)):
            torch.testing.assert_close(compiled(x), function(x))


@slow
def test_steps_of_adamw():
    start, gradients = torch.randn(30, 70), torch.randn(3, 30, 70)

    def trained(prepare):
        weight = torch.nn.Parameter(start.clone())
        step = prepare(torch.optim.AdamW([weight], lr=0.1).step)
        for weight.grad in gradients:
            step()
        return weight

    with through_gems():
        torch.testing.assert_close(trained(torch.compile), trained(lambda step: step))


@pytest.mark.parametrize("axis", [0, pytest.param(None, marks=slow)])
def test_a_kernel_for_a_short_sum_stays_accurate_on_a_long_one(axis):
    def function(x):
        return x.sum(axis), x.var(axis)

    compiled = torch.compile(function, dynamic=True)
    with through_gems():
        compiled(torch.rand(9, 16))
    x = torch.tensor([0.1, 0.3]).repeat(16, 1_000_000).t().contiguous()
    with torch.compiler.set_stance("fail_on_recompile"):
        for ours, exact in zip(compiled(x), function(x.double()), strict=True):
            torch.testing.assert_close(ours, exact.float(), rtol=1e-6, atol=0)


@slow
@pytest.mark.parametrize("dtype", [torch.bool, torch.uint8, torch.int16])
def test_indexed_sums_of_narrow_types(dtype):
    def function(x, index, terms):
        return x.index_put((index,), terms, True), x.scatter_add(0, index, terms), x != 0

    x, terms = torch.tensor([0, 0, 1, 0]).to(dtype), torch.tensor([3, 4, 5]).to(dtype)
    check(function, x, torch.tensor([1, 1, 2]), terms)


@slow
def test_truth_values_as_bytes():
    check(lambda x: (x > 0).view(torch.uint8) + 1, torch.randn(50))
    check(lambda x: x.view(torch.uint8) + 1, torch.randn(50) > 0)
    check(lambda x: ~x.view(torch.bool), torch.randint(2, (50,), dtype=torch.uint8))
