"""When the back end is active, and what importing it takes."""

from types import SimpleNamespace

import pytest
import triton
from triton.backends import backends
from triton.runtime.driver import _create_driver

from gems.triton.driver import Driver
from tests.triton.support import run_script


def test_it_is_active_without_a_gpu():
    assert isinstance(triton.runtime.driver.active, Driver)
    assert triton.runtime.driver.active.get_current_target().backend == "cpu"
    assert triton.runtime.driver.active.get_active_torch_device().type == "cpu"


class Gpu:
    @staticmethod
    def is_active():
        return True


@pytest.mark.parametrize("vendor", ["nvidia", "amd", "another"])
def test_it_gives_way_to_a_gpu(vendor, monkeypatch):
    monkeypatch.setitem(backends, vendor, SimpleNamespace(driver=Gpu))
    assert not Driver.is_active()
    assert isinstance(_create_driver(), Gpu)


def test_it_can_be_chosen_beside_a_gpu(monkeypatch):
    monkeypatch.setitem(backends, "nvidia", SimpleNamespace(driver=Gpu))
    monkeypatch.setenv("TRITON_DEFAULT_BACKEND", "cpu")
    assert isinstance(_create_driver(), Gpu if triton.__version__.startswith("3.6") else Driver)


def test_importing_triton_loads_little_and_starts_nothing(tmp_path):
    script = """
        import sys
        import gems.triton.driver
        import gems, triton
        from triton.language.extra.cpu import libdevice
        print("cpu" in triton.backends.backends, gems.stats()["compiler_starts"])
        print([name for name in ("torch", "gems.triton.libdevice") if name in sys.modules])
    """
    assert run_script(tmp_path, script, has_torch=True) == "True 0\n[]\n"


FILL = """
    import ctypes
    import gems, triton, triton.language as tl

    class Buffer(ctypes.c_int32 * 4):
        dtype = tl.int32
        def data_ptr(self):
            return ctypes.addressof(self)

    @triton.jit
    def fill(out, start):
        tl.store(out + tl.arange(0, 4), tl.extra.cpu.libdevice.abs(start) + tl.arange(0, 4))

    out = Buffer()
    fill[(1,)](out, -5)
    print(list(out), gems.stats()["kernels_compiled"], gems.stats()["disk_cache_hits"])
"""


def test_without_torch_and_with_either_cache_gone(tmp_path):
    def run(triton_cache, gems_cache):
        folders = {"TRITON_CACHE_DIR": triton_cache, "GEMS_CACHE_DIR": gems_cache}
        variables = {name: str(tmp_path / folder) for name, folder in folders.items()}
        return run_script(tmp_path, FILL, **variables)

    assert run("triton", "gems") == "[5, 6, 7, 8] 1 0\n"
    assert run("triton", "other_gems") == "[5, 6, 7, 8] 1 0\n"
    assert run("other_triton", "gems") == "[5, 6, 7, 8] 0 1\n"


@pytest.mark.slow
def test_the_interpreter_still_works(tmp_path):
    script = """
        import gems, torch, triton, triton.language as tl

        @triton.autotune([triton.Config({"block": 4}), triton.Config({"block": 8})], [])
        @triton.jit
        def fill(out, block: tl.constexpr):
            tl.store(out + tl.arange(0, block), 3, tl.arange(0, block) < 2)

        out = torch.zeros(2)
        fill[(1,)](out)
        print(out.tolist(), gems.stats()["kernels_compiled"])
    """
    assert run_script(tmp_path, script, has_torch=True, TRITON_INTERPRET="1") == "[3.0, 3.0] 0\n"
