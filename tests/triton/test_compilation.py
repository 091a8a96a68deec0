"""Compiling: options, caches and refusals."""

import importlib.util
import pickle

import pytest
import torch
import triton
import triton.language as tl
from triton.experimental import gluon

import gems
from gems.triton import compiler
from tests.triton.support import jit_source, line_of


def compiled():
    return gems.stats()["kernels_compiled"]


def test_gpu_options_cause_no_compiling():
    @triton.jit
    def kernel(x, stages: tl.constexpr):
        for i in tl.range(3, num_stages=stages, loop_unroll_factor=stages):
            tl.store(x + i, 1234.5 + i)

    x = torch.zeros(4)
    kernel[(1,)](x, 1)
    before = compiled()
    options = {"num_warps": 16, "num_stages": 5, "num_ctas": 2, "maxnreg": 64, "waves_per_eu": 2}
    launched = kernel[(1,)](x[1:], 2, launch_pdl=True, enable_fp_fusion=False, **options)
    assert compiled() == before
    assert launched.metadata.num_warps == 16
    assert x.tolist() == [1234.5, 1234.5, 1235.5, 1236.5]
    with pytest.raises(KeyError, match="num_wraps"):
        kernel[(1,)](x, 1, num_wraps=4)


@pytest.mark.parametrize("vendor", ["nvidia", "amd"])
def test_every_option_of_a_gpu_is_known(vendor):
    module = importlib.import_module(f"triton.backends.{vendor}.compiler")
    theirs = module.CUDAOptions if vendor == "nvidia" else module.HIPOptions
    assert theirs.__dataclass_fields__.keys() <= compiler.Options.__dataclass_fields__.keys()


def test_warmup_compiles_and_does_not_run():
    @triton.jit
    def kernel(x):
        tl.store(x, 2345.5)

    before = compiled()
    warm = kernel.warmup(torch.float32, grid=(1,))
    assert compiled() == before + 1
    assert "tt.store" in warm.asm["ttir"]

    # How hosts written for a GPU size a persistent grid.
    warm._init_handles()
    limits = triton.runtime.driver.active.utils.get_device_properties(None)
    assert limits["max_num_regs"] // (warm.n_regs * limits["warpSize"] * 32) > 0
    assert limits["max_shared_mem"] // warm.metadata.shared * limits["multiprocessor_count"] > 0

    x = torch.zeros(1)
    kernel[(1,)](x)
    assert (x.item(), compiled()) == (2345.5, before + 1)


def test_a_file_of_ttir(tmp_path):
    kernel = jit_source("def kernel(x, value):\n    tl.store(x, value)\n")
    x = torch.zeros(1)
    (tmp_path / "put.ttir").write_text(kernel[(1,)](x, 1.0).asm["ttir"])
    triton.compile(str(tmp_path / "put.ttir"))[1, 1, 1](x, 7.0)
    assert x.item() == 7


def test_tritons_cache_follows_the_back_end(monkeypatch):
    source = "def kernel(x):\n    tl.store(x, 1)\n"
    first = jit_source(source).warmup(torch.float32, grid=(1,))
    assert jit_source(source).warmup(torch.float32, grid=(1,)).hash == first.hash
    monkeypatch.setattr(compiler, "_digest_of_sources", lambda: "another release")
    assert jit_source(source).warmup(torch.float32, grid=(1,)).hash != first.hash


def test_a_cache_that_keeps_only_binaries(monkeypatch):
    x = torch.zeros(1)
    for only_binaries in (True, False):
        monkeypatch.setattr(triton.knobs.compilation, "store_binary_only", only_binaries)
        jit_source("def kernel(x):\n    tl.atomic_add(x, 2)\n")[(1,)](x)
    assert x.item() == 4


def test_a_cached_kernel_that_has_moved_names_its_new_file():
    source = "def kernel(x):\n    tl.device_assert(tl.load(x) > 0, 'moved')\n"
    for _ in range(2):
        kernel = jit_source(source)
        with pytest.raises(gems.KernelError, match=line_of(kernel, "device_assert")):
            kernel[(1,)](torch.zeros(1), debug=True)


@triton.jit
def negate_in_assembly(x):
    return tl.inline_asm_elementwise("neg.f32 $0, $1;", "=r,r", [x], tl.float32, True, 1)


def test_inline_assembly_is_refused_with_its_line():
    @triton.jit
    def kernel(x):
        at = x + tl.arange(0, 4)
        tl.store(at, negate_in_assembly(tl.load(at)))

    for _ in range(2):
        with pytest.raises(triton.CompilationError, match="elementwise_inline_asm") as refusal:
            kernel[(1,)](torch.zeros(4))
    message = str(pickle.loads(pickle.dumps(refusal.value)))
    assert line_of(negate_in_assembly, "inline_asm") in message
    assert 'return tl.inline_asm_elementwise("neg.f32' in message


def test_an_unknown_external_function_is_refused():
    kernel = jit_source(
        "def kernel(x):\n    tl.store(x, own(tl.load(x)))\n",
        own=tl.core.builtin(
            lambda x, _semantic: tl.core.extern_elementwise(
                "", "", [x], {(x.dtype,): ("my_function", x.dtype)}, True, _semantic=_semantic
            )
        ),
    )
    with pytest.raises(triton.CompilationError, match=f"{line_of(kernel, 'own')}.*my_function"):
        kernel[(1,)](torch.zeros(1))


def test_gluon_is_refused():
    @gluon.jit
    def kernel(x):
        pass

    with pytest.raises(NotImplementedError, match="Gluon"):
        kernel[(1,)](torch.zeros(1))


def test_at_compile_time(capsys):
    @triton.jit
    def kernel(x, size: tl.constexpr):
        tl.static_assert(size <= tl.TRITON_MAX_TENSOR_NUMEL, "too large")
        tl.static_print("size", size, tl.target_info.is_cuda(), tl.target_info.is_hip())

    kernel[(1,)](None, 8)
    assert capsys.readouterr().out == "size 8 False False\n"
    with pytest.raises(triton.CompilationError, match="too large"):
        kernel[(1,)](None, 2**21)
