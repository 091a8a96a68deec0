"""Recording a Python program, and running it from a bundle."""

import os
import textwrap

import pytest

import gems

KERNEL = """
import triton
import triton.language as tl

@triton.jit
def double(x, y, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, 2 * tl.load(x + i, i < n), i < n)
"""
BARE = {"GEMS_JIT": "off", "GEMS_FALLBACK": "error", "GEMS_CACHE_DIR": "empty"}


def make_bundle(python):
    python("""
        import subprocess, sys
        words = "bundle app.jsonl --target cpu:x86-64 -o app.gems".split()
        subprocess.run([sys.executable, "-m", "gems", *words], check=True)
        """)


def test_operators_and_triton_kernels_run_from_a_bundle_in_another_folder(python):
    def program(start, folder, length):
        (python.folder / folder).mkdir()
        (python.folder / folder / "kernels.py").write_text(KERNEL)
        return textwrap.dedent(f"""
            import pathlib, sys, torch
            sys.path.insert(0, "{folder}")
            from kernels import double
            x = torch.arange(300.0)
            y, right = torch.zeros(300), torch.softmax(x, 0)
            {start}
            double[(5,)](x, y, {length}, BLOCK=64)
            assert torch.equal(y[:{length}], 2 * x[:{length}])
            assert torch.allclose(gems.ops.softmax(x, out=y), right)
            assert gems.stats()["routes"]["generic"] == 1
            """)

    python(program("gems.record_workload(pathlib.Path('app.jsonl'))", "here", 300))
    make_bundle(python)
    # Triton makes another kernel for a length that 16 divides, which the same code serves.
    counts = "assert [gems.stats()[each] for each in ('bundle_hits', 'compiler_starts')] == [2, 0]"
    python(program("gems.load_bundle('app.gems')", "there", 288) + counts, **BARE)


def test_bad_files_are_file_errors(tmp_path):
    with pytest.raises(gems.FileError, match="is not a bundle"):
        gems.load_bundle(__file__)
    with pytest.raises(gems.FileError, match="Cannot write"):
        gems.record_workload(tmp_path / "no/folder")


def test_recording_ends(tmp_path):
    file = tmp_path / os.fsdecode(b"caf\xe9.jsonl")
    x = gems.empty([3], "f32")
    gems.record_workload(file)
    gems.ops.neg(x)
    gems.record_workload(None)
    gems.ops.abs(x)
    [line] = file.read_text().splitlines()
    assert '"op":"neg"' in line
