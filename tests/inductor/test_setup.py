"""What `enable_inductor` changes, and what it leaves alone."""

import concurrent.futures
import os
import subprocess
import sys
import textwrap

import pytest
import torch
import triton
import triton.language as tl
from torch._dynamo.utils import counters
from torch._inductor import choices, config
from torch._inductor.codegen import common
from torch._inductor.codegen.cpp import CppScheduling
from torch._inductor.utils import run_and_get_code
from torch.nn.attention.flex_attention import flex_attention

import gems
from tests.support.models import kernels_loaded, through_gems

slow = pytest.mark.slow
X = torch.arange(1000.0)


def square(x):
    return x * x + 1


def scheduling(device):
    return type(common.get_scheduling_for_device(device)(None))


def run_python(program, **environment):
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(program)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_it_can_be_undone_and_changes_no_other_device():
    gems.torch.enable_inductor()  # A second time.
    assert config.cpu_backend == "triton"
    on_a_gpu = scheduling("cuda")
    gems.torch.disable_inductor()
    gems.torch.disable_inductor()
    assert config.cpu_backend == "cpp"
    assert scheduling("cpu") is CppScheduling
    assert scheduling("cuda") is on_a_gpu
    assert choices.registered_inductor_choices() == ()


def test_a_function_can_still_ask_for_cpp():
    with config.patch(cpu_backend="cpp"):
        assert scheduling("cpu") is CppScheduling


def test_it_holds_on_other_threads():
    with concurrent.futures.ThreadPoolExecutor() as pool, through_gems():
        assert torch.equal(pool.submit(torch.compile(square), X).result(), square(X))


def test_one_thread_can_undo_what_another_did():
    with concurrent.futures.ThreadPoolExecutor() as pool:
        pool.submit(gems.torch.disable_inductor).result()
        assert config.cpu_backend == "cpp"
        pool.submit(gems.torch.enable_inductor).result()
        assert config.cpu_backend == "triton"


@slow
@pytest.mark.parametrize("is_template", [False, True])
def test_what_needs_cpp_says_so(is_template):
    def attend(x):
        return flex_attention(x, x, x)

    function, options = (attend, {}) if is_template else (square, {"cpp_wrapper": True})
    x = torch.randn(1, 2, 128, 16)
    with torch.no_grad(), config.patch({"cpp.cxx": ("g++",)}):
        with pytest.raises(RuntimeError, match=r'C\+\+ back end.*"cpu_backend": "cpp"'):
            torch.compile(function, options=options)(x)
        as_advised = torch.compile(function, options=options | {"cpu_backend": "cpp"})
        torch.testing.assert_close(as_advised(x), function(x))


def test_the_driver_of_a_gpu_stays_active():
    class Gpu:
        def get_current_target(self):
            return triton.backends.compiler.GPUTarget("cuda", 90, 32)

    gpu = Gpu()
    triton.runtime.driver.set_active(gpu)
    try:
        with through_gems():
            assert torch.equal(torch.compile(square)(X), square(X))
        assert triton.runtime.driver.active is gpu
    finally:
        triton.runtime.driver.reset_active()


def test_a_cached_graph_serves_only_the_same_settings():
    def code():
        torch.compiler.reset()
        return run_and_get_code(torch.compile(lambda x: x * 5 - 2), X)[1][0]

    assert "load_kernel" in code()
    hits = counters["inductor"]["fxgraph_cache_hit"]
    gems.torch.disable_inductor()
    with config.patch(cpu_backend="triton"):
        assert "load_kernel" not in code()
    assert counters["inductor"]["fxgraph_cache_hit"] == hits
    gems.torch.enable_inductor()
    assert "load_kernel" in code()
    assert counters["inductor"]["fxgraph_cache_hit"] == hits + 1


def test_a_pytorch_without_a_hook_is_refused_and_left_as_it_was(monkeypatch):
    gems.torch.disable_inductor()
    monkeypatch.delattr(common, "device_codegens")
    with pytest.raises(gems.UnavailableError, match=r"lacks a hook.*device_codegens.*Install"):
        gems.torch.enable_inductor()
    assert config.cpu_backend == "cpp"


def test_a_triton_without_gems_is_refused(monkeypatch):
    gems.torch.disable_inductor()
    monkeypatch.delitem(triton.backends.backends, "cpu")
    with pytest.raises(gems.UnavailableError, match="back end 'cpu' is not Gems"):
        gems.torch.enable_inductor()


def test_the_profiler_sees_kernels():
    compiled = torch.compile(square)
    compiled(X)
    with torch.profiler.profile() as profile:
        compiled(X)
    assert any("fused_add_mul" in event.name for event in profile.events())


@slow
@pytest.mark.parametrize(
    "settings",
    [{"mode": "reduce-overhead"}, {"mode": "max-autotune"}, {"options": {"freezing": True}}],
    ids=str,
)
def test_modes(settings):
    nn = torch.nn
    layers = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Linear(18, 32), nn.Softmax(-1)
    model, x = nn.Sequential(*layers).eval(), torch.randn(2, 3, 20, 20)
    with torch.no_grad(), through_gems():
        torch.testing.assert_close(torch.compile(model, **settings)(x), model(x))


@triton.jit
def double(x, y, n, block: tl.constexpr):
    i = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(y + i, 2 * tl.load(x + i, i < n), i < n)


@slow
@pytest.mark.parametrize("workers", [1, 2])
def test_a_kernel_of_the_users_in_a_graph(workers):
    def function(x):
        y = torch.empty_like(x)
        double[(triton.cdiv(len(x), 256),)](x + workers, y, len(x), 256)
        return y - 1

    with config.patch(compile_threads=workers):
        torch._inductor.async_compile.AsyncCompile.wait_pool_ready()
        before = kernels_loaded()
        assert torch.equal(torch.compile(function, fullgraph=True)(X), (X + workers) * 2 - 1)
    assert kernels_loaded() >= before + 3


def test_it_needs_no_compiler_of_c(tmp_path):
    program = """
        import gems, torch
        gems.torch.enable_inductor()
        model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.GELU(), torch.nn.LayerNorm(8))
        x = torch.randn(5, 8)
        y = torch.compile(model)(x)
        y.sum().backward()
        torch.testing.assert_close(y, model(x))
        print(gems.stats()["kernels_compiled"])
    """
    nowhere = dict.fromkeys(("PATH", "CC", "CXX"), tmp_path / "nothing")
    caches = {f"{name}_CACHE_DIR": tmp_path / name for name in ("GEMS", "TRITON", "TORCHINDUCTOR")}
    assert int(run_python(program, TORCHINDUCTOR_COMPILE_THREADS=1, **nowhere, **caches)) >= 2
