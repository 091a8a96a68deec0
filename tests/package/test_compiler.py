"""examples/compiler against an installation. The suite `manual` checks what its README shows."""

import shutil

import pytest

from tests.support.projects import ROOT, build, run

EXAMPLE = ROOT / "examples/compiler"


@pytest.fixture(scope="module")
def program(prefix, tmp_path_factory):
    """Built from a copy that is out of the project's reach."""
    folder = tmp_path_factory.mktemp("compiler")
    source = shutil.copytree(EXAMPLE, folder / "source", ignore=shutil.ignore_patterns("build"))
    return build(source, folder / "build", prefix) / "tiny_compiler"


def test_a_second_run_needs_no_compiler(program, tmp_path):
    run(program, env={"HOME": tmp_path})
    output = run(program, env={"HOME": tmp_path, "GEMS_JIT": "off", "GEMS_FALLBACK": "error"})
    assert "kernels  0 compiled" in output
    assert "100000 of 100000 agree" in output


def test_an_error_of_gems_reaches_it(program, tmp_path):
    assert "GEMS_JIT" in run(program, env={"HOME": tmp_path, "GEMS_JIT": "off"}, status=1)
