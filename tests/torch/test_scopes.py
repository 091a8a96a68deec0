"""Turning Gems on and off, and what it leaves to PyTorch."""

import threading
import warnings

import pytest
import torch

import gems
from gems.torch import _build, use_gems
from tests.support.eager import counted

X = torch.linspace(-1, 1, 12).view(3, 4)


def served():
    with counted() as calls:
        torch.layer_norm(X + 1, [4]) * 2
    return {name.partition(".")[0] for name in calls["served"]}


ALL = {"add", "mul", "native_layer_norm"}


def test_a_scope_restores_the_dispatcher():
    before = torch._C._dispatch_dump("aten::add.Tensor")
    with warnings.catch_warnings(action="error"), use_gems():
        assert "gems.torch" in torch._C._dispatch_dump("aten::add.Tensor")
        assert served() == ALL
    assert torch._C._dispatch_dump("aten::add.Tensor") == before
    assert served() == set()


def test_tracing_does_not_call_a_kernel_of_a_scope_that_has_ended(python):
    python(
        """
        import torch
        from torch._dispatch.python import enable_python_dispatcher
        x = torch.ones(3)
        with gems.torch.use_gems(), enable_python_dispatcher():
            torch.empty(3).copy_(x)
        with enable_python_dispatcher():
            assert torch.empty(3).copy_(x).tolist() == [1, 1, 1]
        """
    )


def test_scopes_nest_and_end_with_an_error_too():
    with use_gems(exclude=["mul"]):
        with pytest.raises(KeyError), use_gems(include=["mul", "layer_norm"]):  # noqa: PT012
            assert served() == {"mul", "native_layer_norm"}
            gems.torch.disable()
            assert served() == set()
            raise KeyError
        assert served() == ALL - {"mul"}
    assert served() == set()


def test_scopes_may_end_in_any_order():
    first, second = use_gems(include="add"), use_gems(include="mul")
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert served() == {"mul"}
    second.__exit__(None, None, None)
    assert served() == set()


def test_enable_lasts_and_reaches_every_thread():
    gems.torch.enable(include=["add"])
    try:
        assert use_gems()(served)() == ALL
        found = []
        thread = threading.Thread(target=lambda: found.append(served()))
        thread.start()
        thread.join()
        assert found == [{"add"}]
    finally:
        gems.torch.disable()
    assert served() == set()


def test_a_name_stands_for_the_backward_operator_and_for_what_a_composite_calls():
    x = X.clone().requires_grad_()
    with use_gems(include=["softmax", "linear"]), counted() as calls:
        torch.nn.functional.linear(x.softmax(1), X, X[:, 0]).sum().backward()
    assert set(calls["served"]) == {"_softmax", "_softmax_backward_data", "addmm", "mm"}


@pytest.mark.parametrize("name", ["add_", "add_.Tensor", "aten::add_"])
def test_a_name_may_be_that_of_one_form(name):
    with use_gems(include=[name]), counted() as calls:
        (X + X).add_(X)
    assert set(calls["served"]) == {"add_.Tensor"}


def test_as_a_decorator():
    @use_gems(include=iter(["add"]))
    def steps():
        yield served()

    assert [*steps(), *steps(), served()] == [{"add"}, {"add"}, set()]
    with pytest.raises(gems.UsageError, match="needs brackets"):
        use_gems(served)


@pytest.mark.parametrize("argument", ["include", "exclude"])
def test_an_unknown_name_changes_nothing(argument):
    with use_gems(include=["add"]):
        with pytest.raises(
            gems.UsageError, match=f"{argument} names 'sofmax'.*Did you mean 'softmax'"
        ):
            gems.torch.enable(**{argument: ["sofmax"]})
        assert served() == {"add"}


def test_a_list_may_be_a_files_text_or_its_lines():
    text = "\ufeffAdd\r\n\r\n# Not mul.\r\n 'aten::Softmax',\r\n"
    with use_gems(include=["add", "softmax"]):
        expected = served()
    for include in (text, text.splitlines(keepends=True)):
        with use_gems(include=include):
            assert served() == expected


def test_a_declined_call_goes_to_pytorch_and_is_counted():
    z = torch.tensor([1 + 2j])
    with use_gems(), counted() as calls:
        assert (z + z).item() == 2 + 4j
    assert calls["declined"] == {"add.Tensor": 1}
    assert gems.torch.stats()["reasons"]["add.Tensor"] == "Gems lacks the type"


def test_errors_are_pytorchs_own_and_nothing_is_written():
    x = torch.ones(4)
    index = torch.tensor([0, 9])
    with use_gems():
        with pytest.raises(RuntimeError, match="must match the size of tensor b"):
            X + X[:, 0]
        with pytest.raises(IndexError, match="index 9 is out of bounds"):
            x[index]
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            index // 0
        with pytest.raises(RuntimeError, match="single memory location"):
            x[1:].add_(x[:-1])
    assert x.tolist() == [1, 1, 1, 1]


def test_forms_that_write():
    x = X.clone()
    out = torch.empty(0)
    flags = torch.empty(3, 4, dtype=torch.int32)
    with use_gems(), counted() as calls:
        assert x.mul_(2) is x
        assert torch.add(X.T, 1, out=out) is out
        torch.gt(X, 0, out=flags)
    assert calls == {"served": {"mul_.Tensor": 1, "add.out": 1, "gt.Scalar_out": 1}, "declined": {}}
    assert x._version == 1
    torch.testing.assert_close((x, out, flags), (X * 2, X.T + 1, (X > 0).int()), check_stride=True)


def test_views_that_hold_a_sign_or_no_memory():
    with use_gems():
        negated = torch.empty(3, 4).copy_(torch._neg_view(X))
        zeros = torch.empty(3, 4).copy_(torch._efficientzerotensor(3, 4))
    torch.testing.assert_close((negated, zeros), (-X, X * 0))


def test_a_lazy_clone_stays_apart():
    x = X.clone()
    clone = torch._lazy_clone(x)
    with use_gems():
        clone.add_(1)
    torch.testing.assert_close((x, clone), (X, X + 1))


def test_updated_lazy_clones_stay_apart():
    mean, x = torch.zeros(4), X.clone()
    weight = torch.nn.Parameter(x._lazy_clone())
    weight.grad = X.clone()
    with use_gems():
        torch.nn.functional.batch_norm(X, mean._lazy_clone(), torch.ones(4), training=True)
        torch.optim.AdamW([weight], lr=0.1, fused=True).step()
    torch.testing.assert_close((mean, x), (torch.zeros(4), X))


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_another_default_type(dtype):
    def work():
        whole = torch.tensor([1, 2, 2**24 + 1])
        return whole / 3, whole.sqrt(), whole == 2.0**24, torch.ones(3) * whole, torch.add(1, 2.5)

    torch.set_default_dtype(dtype)
    try:
        with use_gems(), counted() as calls:
            ours = work()
        torch.testing.assert_close(ours, work())
    finally:
        torch.set_default_dtype(torch.float32)
    assert calls["served"]["mul.Tensor"] == 1


IMAGES = torch.arange(120.0).view(2, 4, 5, 3).permute(0, 3, 1, 2)
aten = torch.ops.aten


@pytest.mark.parametrize(
    "work",
    [
        lambda: IMAGES[torch.tensor([1, 0])],
        lambda: X[torch.tensor([[0, 1, 2], [2, 1, 0]]).T],
        lambda: torch.stack([IMAGES, IMAGES]),
        lambda: torch.nn.functional.pad(X.T, (0, -1)),
        lambda: 2**X.T,
        lambda: aten.threshold_backward(IMAGES.contiguous(), IMAGES, 0),
        lambda: aten.leaky_relu_backward(IMAGES.contiguous(), IMAGES, 0.1, False),
        lambda: aten.gelu_backward(IMAGES.contiguous(), IMAGES),
        lambda: aten.silu_backward(IMAGES, IMAGES.contiguous()),
    ],
)
def test_results_of_permuted_tensors_have_pytorchs_strides(work):
    with use_gems():
        ours = work()
    torch.testing.assert_close(ours, work(), check_stride=True)


def test_a_declined_call_draws_no_seed():
    def draw():
        torch.manual_seed(1)
        return torch.empty(3, dtype=torch.complex64).uniform_()

    with use_gems(random=True):
        ours = draw()
    assert torch.equal(ours, draw())


def test_gradients_of_gradients():
    x = torch.randn(3, 4, dtype=torch.float64, requires_grad=True)
    with use_gems():
        assert torch.autograd.gradgradcheck(lambda x: (x.softmax(1) @ x.T).tanh(), [x])


def test_autocast_and_channels_last():
    conv = torch.nn.Sequential(
        torch.nn.Conv2d(3, 8, 3), torch.nn.BatchNorm2d(8), torch.nn.MaxPool2d(2)
    )
    images = torch.randn(2, 3, 9, 9).contiguous(memory_format=torch.channels_last)
    with torch.autocast("cpu"):
        theirs = conv(images)
        with use_gems(), counted() as calls:
            ours = conv(images)
    assert not calls["declined"]
    torch.testing.assert_close(ours, theirs, check_stride=True)


@pytest.mark.parametrize("options", [{}, {"amsgrad": True, "maximize": True}])
def test_the_fused_optimiser(options):
    def train():
        weights = [X.clone().requires_grad_(), X[0].clone().requires_grad_()]
        optimiser = torch.optim.AdamW(weights, lr=0.1, fused=True, **options)
        for _ in range(3):
            (weights[0] * weights[1]).sum().backward()
            optimiser.step()
        return weights

    with use_gems(), counted() as calls:
        ours = train()
    assert calls["served"]["_fused_adamw_"] == 3
    torch.testing.assert_close(ours, train())


def test_random_numbers_stay_pytorchs_unless_asked():
    def draw():
        torch.manual_seed(1)
        return torch.stack(
            [torch.rand(99), torch.randn(99), torch.nn.functional.dropout(torch.ones(99))]
        )

    theirs = draw()
    with use_gems():
        assert torch.equal(draw(), theirs)
    with use_gems(random=True), counted() as calls:
        ours = draw()
        assert torch.equal(draw(), ours)
        assert not torch.equal(torch.rand(99), torch.rand(99))
    assert {"uniform_", "normal_", "bernoulli_.float"} <= set(calls["served"])
    assert not (ours == theirs).all(1).any()


def test_a_vendors_key(python):
    python(
        """
        import torch
        gems.torch.enable()
        table = torch._C._dispatch_dump("aten::mm").splitlines()
        keys = [line.partition(":")[0] for line in table if "gems.torch" in line]
        assert keys == ["PrivateUse1"], table
        """,
        GEMS_VENDOR="ascend",
    )


def test_it_never_takes_the_slow_routes(python):
    python(
        """
        import torch
        with gems.torch.use_gems():
            assert (torch.tensor([1.0]) + 1).item() == 2
        assert "filter" in gems.torch.stats()["reasons"]["add.Tensor"]
        assert gems.stats()["routes"]["reference"] == 0
        """,
        GEMS_EXCLUDE_OPS="add",
    )


def test_it_starts_no_threads_of_its_own(python):
    python(
        """
        import os, torch
        torch.set_num_threads(2)
        x = torch.ones(1 << 22) + 1
        before = len(os.listdir("/proc/self/task"))
        with gems.torch.use_gems():
            assert (x + x).sum() == 1 << 24
        assert gems.torch.stats()["served"]
        assert len(os.listdir("/proc/self/task")) == before
        """,
        GEMS_NUM_THREADS=2,
    )


@pytest.mark.parametrize(
    ("compiler", "cause"),
    [("no-such-c++", "there is no no-such-c\\+\\+"), ("false", "does not build")],
)
def test_without_a_compiler(python, tmp_path, compiler, cause):
    python(
        f"""
        import pytest
        with pytest.raises(gems.UnavailableError, match=r"{cause}"):
            gems.torch.enable()
        """,
        CXX=compiler,
        GEMS_CACHE_DIR=tmp_path / "cache",
    )


def test_the_adapter_is_not_kept_where_others_could_replace_it(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMS_CACHE_DIR", str(tmp_path / "cache"))
    folder = (tmp_path / "cache/torch").resolve()
    for shared in (folder, folder.parent, tmp_path):
        assert _build._cache_folder() == folder
        shared.chmod(0o777)
        assert _build._cache_folder() is None
        shared.chmod(0o700)
    tmp_path.chmod(0o1777)
    assert _build._cache_folder() == folder


def test_the_adapter_is_built_once(python):
    with use_gems():
        python("gems.torch.enable(); assert not gems.torch.stats()['declined']", CXX="false")
