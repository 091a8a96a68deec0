"""The compiler and the disk cache, across processes."""

import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

RUN = ["run", "silu", "x.npy"]


def silu(x):
    return x / (1 + np.exp(-x))


def test_second_run_never_starts_the_compiler(gems, x):
    starts = gems.folder / "starts"
    log, compiler = shlex.quote(str(starts)), shlex.quote(str(gems.compiler))
    recorder = gems.script("recorder", f'echo started >>{log}\nexec {compiler} "$@"')

    first, second = (gems.json(*RUN, GEMS_COMPILER=recorder) for _ in range(2))
    assert (first["kernels_compiled"], second["kernels_compiled"]) == (1, 0)
    assert (second["route"], second["outputs"]) == ("generic", first["outputs"])
    assert starts.read_text() == "started\n"


def test_jit_off_still_loads_the_cache(gems, x):
    report, warning = gems.warned(*RUN, GEMS_JIT="off")
    assert report["route"] == "reference"
    assert "GEMS_JIT=off" in warning
    assert "GEMS_JIT=off" in gems.error(1, *RUN, GEMS_JIT="off", GEMS_FALLBACK="error")

    gems.text(*RUN)
    assert gems.json(*RUN, GEMS_JIT="off")["route"] == "generic"


def test_dying_compiler_is_an_error(gems, x):
    compiler = gems.script("broken", "echo 'out of luck' >&2\nexit 3")
    assert "out of luck" in gems.error(1, *RUN, GEMS_COMPILER=compiler)


def test_eight_processes_on_one_cold_cache(gems, x):
    processes = [gems.start(*RUN, "-o", f"y{i}.npy") for i in range(8)]
    for i, process in enumerate(processes):
        _, warnings = gems.finish(process)
        assert warnings == ""
        assert_allclose(np.load(f"y{i}.npy"), silu(x), rtol=1e-5)
    assert gems.json(*RUN)["kernels_compiled"] == 0


def test_cache_is_in_the_home_folder_by_default(gems, x):
    gems.text(*RUN, GEMS_CACHE_DIR=None)
    assert gems.json(*RUN, GEMS_CACHE_DIR="home/.cache/gems")["kernels_compiled"] == 0


def test_unwritable_home(gems, x):
    Path("home").touch()  # Not even root can make a folder in a file.
    report, warning = gems.warned(*RUN, GEMS_CACHE_DIR=None)
    assert (report["route"], report["kernels_compiled"]) == ("generic", 1)
    assert_allclose(report["outputs"][0]["values"], silu(x), rtol=1e-5)
    assert "Kernels run from memory" in warning


def test_no_llvm_in_the_library_or_the_command(gems):
    for binary in [gems.library, gems.program]:
        symbols = subprocess.check_output(["nm", "--demangle", binary], text=True)
        needed = subprocess.check_output(["ldd", binary], text=True)
        assert "gems::" in symbols
        assert "libc.so" in needed
        assert not re.findall(r"\b(?:llvm::|mlir::|lld::|LLVM[A-Z])\w*", symbols)
        assert not re.findall(r"lib(?:LLVM|MLIR|lld)\S*", needed)
