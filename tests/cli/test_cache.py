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


def test_the_compilers_identity_follows_its_sources_and_llvm(gems):
    def identity(source, llvm):
        Path("pass.cpp").write_text(source)
        given = ["-DSOURCES=pass.cpp", f"-DLLVM_VERSION={llvm}", "-DOUTPUT=identity.h"]
        subprocess.check_call(["cmake", *given, "-P", gems.root / "cmake/CompilerIdentity.cmake"])
        return Path("identity.h").read_text()

    assert identity("a", "22.1.0") == identity("a", "22.1.0")
    assert len({identity("a", "22.1.0"), identity("b", "22.1.0"), identity("a", "22.1.1")}) == 3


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


def test_cache_command_counts_and_clears_only_its_own_files(gems, x):
    empty = gems.json("cache", GEMS_CACHE_MAX_MB=3)
    assert (empty["path"], empty["limit_bytes"]) == (str(gems.folder / "cache"), 3 << 20)
    assert (empty["trusted"], empty["kernels"]) == (True, {"count": 0, "bytes": 0})
    assert not Path("cache").exists()

    gems.text("tune", "silu", "x.npy", "--time-limit", 0)
    sizes = [file.stat().st_size for file in Path("cache/kernels").glob("*.so")]
    Path("cache/kernels/mine.so").write_text("kept")
    full = gems.json("cache")
    assert full["kernels"] == {"count": len(sizes), "bytes": sum(sizes)}
    assert full["tunings"]["count"] == 1
    assert re.search(rf"^kernels +{len(sizes)}, in ", gems.text("cache"), re.MULTILINE)

    cleared = gems.json("cache", "--clear")
    assert (cleared["removed"]["kernels"], cleared["kernels"]) == (
        full["kernels"],
        empty["kernels"],
    )
    assert cleared["tunings"] == full["tunings"]
    assert gems.json("cache", "--clear", "--tunings")["tunings"] == empty["tunings"]
    assert Path("cache/kernels/mine.so").read_text() == "kept"
    assert gems.json(*RUN)["kernels_compiled"] == 1
    assert "goes with --clear" in gems.error(2, "cache", "--tunings")


def test_cache_command_says_why_there_is_no_cache(gems):
    assert gems.json("cache", HOME=None, GEMS_CACHE_DIR=None, GEMS_LOG="off")["path"] is None
    Path("cache").mkdir()
    Path("cache").chmod(0o777)
    report, warning = gems.warned("cache")
    assert not report["trusted"]
    assert "GEMS_CACHE_TRUST" in warning


def test_no_home_is_no_cause_for_a_warning_where_no_cache_is_wanted(gems, x):
    homeless = {"HOME": None, "GEMS_CACHE_DIR": None}
    assert "Neither HOME nor" in gems.warned(*RUN, **homeless)[1]
    assert gems.json(*RUN, GEMS_CACHE_MAX_MB="0", **homeless)["kernels_compiled"] == 1
