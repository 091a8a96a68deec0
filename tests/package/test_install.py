import re
import shlex
from pathlib import Path

import pytest

from tests.support.projects import BUILD, ROOT, SOFTMAX, SOFTMAX_REPORT, configure, run


def libraries_of(file):
    return dict(re.findall(r"(lib[\w+]+)\.so\S* => (\S+)", run("ldd", file)))


def test_it_uses_only_itself(prefix):
    for file in ("bin/gems", "lib/libgems_mpi.so"):
        assert Path(libraries_of(prefix / file)["libgems"]).resolve().is_relative_to(prefix)
    for file in (*prefix.glob("lib/cmake/Gems/*"), prefix / "lib/pkgconfig/gems.pc"):
        assert str(ROOT) not in file.read_text()


@pytest.mark.parametrize("file", ["bin/gems", "bin/gems-compiler", "lib/libgems.so"])
def test_it_needs_only_the_c_and_cxx_libraries(prefix, file):
    assert set(libraries_of(prefix / file)) <= {"libgems", "libc", "libm", "libgcc_s", "libstdc++"}


@pytest.fixture(scope="module")
def c_program(prefix, tmp_path_factory):
    program = tmp_path_factory.mktemp("c") / "softmax"
    flags = run("pkg-config", "--cflags", "--libs", prefix / "lib/pkgconfig/gems.pc")
    run("cc", "-std=c99", SOFTMAX / "softmax.c", *shlex.split(flags), "-o", program)
    return program


def test_a_c_program_builds_with_pkg_config(c_program, prefix, tmp_path):
    env = {"HOME": tmp_path, "LD_LIBRARY_PATH": prefix / "lib"}
    assert run(c_program, env=env) == SOFTMAX_REPORT


def test_another_minor_release_serves_c_and_refuses_cxx(c_program, prefix, tmp_path):
    library = (prefix / "lib/libgems.so").read_bytes()
    [version] = set(re.findall(rb"GEMS_CXX_[\d.]+", library))
    (tmp_path / "libgems.so.0").write_bytes(library.replace(version, version[:-1] + b"x"))
    env = {"HOME": tmp_path, "LD_LIBRARY_PATH": tmp_path}
    env["GEMS_COMPILER"] = prefix / "bin/gems-compiler"
    assert run(c_program, env=env) == SOFTMAX_REPORT
    assert f"`{version.decode()}' not found" in run(prefix / "bin/gems", status=1, env=env)


def test_the_runtime_installs_alone(gems, tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "gems", "--component", "gems_runtime")
    assert {path.name for path in tmp_path.glob("gems/bin/*")} == {"gems"}
    assert not list(tmp_path.glob("gems/include"))
    gems.program = tmp_path / "gems/bin/gems"
    report, _ = gems.warned("run", "softmax", ROOT / "examples/logits.npy", GEMS_VENDOR="cpu")
    assert report["route"] == "reference"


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
