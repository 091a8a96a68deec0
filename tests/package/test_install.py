import re
from pathlib import Path

import pytest

from tests.support.projects import BUILD, ROOT, configure, run


def libraries_of(file):
    return dict(re.findall(r"(lib\w+)\.so\S* => (\S+)", run("ldd", file)))


def test_it_uses_only_itself(prefix):
    for file in ("bin/gems", "lib/libgems_mpi.so"):
        assert Path(libraries_of(prefix / file)["libgems"]).resolve().is_relative_to(prefix)
    for file in (prefix / "lib/cmake/Gems").iterdir():
        assert str(ROOT) not in file.read_text()


def test_only_the_component_links_mpi(prefix):
    assert "libmpi" in libraries_of(prefix / "lib/libgems_mpi.so")
    assert "libmpi" not in libraries_of(prefix / "bin/gems")


def test_it_finds_its_compiler(gems):
    report = gems.json("run", "softmax", ROOT / "examples/logits.npy", GEMS_VENDOR="cpu")
    assert (report["route"], report["kernels_compiled"]) == ("generic", 1)


@pytest.mark.parametrize("installed", [True, False])
def test_a_component_that_it_lacks_is_named(prefix, tmp_path, installed):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\n"
        "project(Asking NONE)\n"
        "find_package(Gems REQUIRED COMPONENTS mpi nccl)\n"
    )
    output = configure(tmp_path, tmp_path / "build", prefix if installed else BUILD, status=1)
    assert "This Gems has no component 'nccl'" in output
