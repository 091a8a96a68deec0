"""pip installs Gems from a git URL and from the wheel, where there is nothing else."""

import os
import platform
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support.projects import ROOT, SOFTMAX, SOFTMAX_REPORT, run

MAIN_JOB = """
import gems

logits = gems.ops.arange(1, 4, dtype="f32")
before = gems.stats()
probability = gems.ops.softmax(logits).tolist()[2]
generic = gems.stats()["routes"]["generic"] - before["routes"]["generic"]
compiled = gems.stats()["kernels_compiled"] - before["kernels_compiled"]
print(f"{probability:.4f} {generic=} {compiled=}")
"""

KERNEL = """
import torch, triton, triton.language as tl

@triton.jit
def double(x, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(x + i, 2 * tl.load(x + i, i < n), i < n)

x = torch.arange(3.0)
double[(1,)](x, 3, 4)
print(x.tolist())
"""


def new_environment(folder):
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.fixture(scope="module")
def from_git(folder, git_url):
    """The programs of an environment. pip deletes its checkout and its build."""
    programs = new_environment(folder / "from_git")
    commit = run("git", "ls-remote", git_url, "main").split()[0]
    # With the compiler, the flags and the folder of ./dev's build, ccache has nearly everything.
    settings = ("build-dir=build", "cmake.define.GEMS_WERROR=ON")
    options = [f"--config-settings={setting}" for setting in settings]
    command = [programs / "pip", "install", *options, f"git+{git_url}@{commit}"]
    env = {name: value for name, value in os.environ.items() if name != "PIP_NO_CACHE_DIR"}
    env |= {"CXX": env.get("CXX", "c++"), "PIP_CACHE_DIR": folder / "pip"}
    subprocess.run(command, env=env, check=True)
    return programs


@pytest.fixture(scope="module")
def wheel(from_git, folder):
    """pip keeps the wheel that it has built from a commit."""
    [wheel] = folder.glob("pip/wheels/**/gems-*.whl")
    return wheel


@pytest.fixture(scope="module")
def from_wheel(wheel, folder, elsewhere):
    programs = new_environment(folder / "from_wheel")
    elsewhere(programs / "pip", "install", "--no-index", wheel)
    return programs


@pytest.fixture(scope="module")
def installed(from_wheel, elsewhere):
    """Runs a program of that environment, with no C compiler on the path."""
    return lambda name, *words, **env: elsewhere(from_wheel / name, *words, PATH=from_wheel, **env)


def test_the_main_job_from_git(from_git, elsewhere):
    assert elsewhere(from_git / "python", "-c", MAIN_JOB, PATH=from_git) == SOFTMAX_REPORT


def test_the_main_job_from_the_wheel(installed):
    assert installed("python", "-c", MAIN_JOB) == SOFTMAX_REPORT


def test_it_brings_sleef(installed):
    program = "from gems import ops; print(round(ops.sin(ops.full([1], 1e6)).item(), 4))"
    assert installed("python", "-c", program, GEMS_FALLBACK="error") == "-0.35\n"


def test_contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
        assert archive.getinfo("gems/lib/libgems.so").file_size < 100  # No second copy.
    expected = ["py.typed", "ops.pyi", "_native/__init__.pyi", "include/gems/c_api.h"]
    assert {f"gems/{name}" for name in expected} <= names
    assert not [name for name in names if "__pycache__" in name]


def test_its_tag_promises_only_this_python_and_processor(wheel):
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    assert wheel.name.endswith(f"-{python}-{python}-linux_{platform.machine()}.whl")


def test_the_command_is_of_the_same_release(installed, wheel):
    release = wheel.name.split("-")[1]
    assert installed("python", "-c", "import gems; print(gems.__version__)") == f"{release}\n"
    assert installed("gems", "--version") == f"gems {release}\n"


def test_it_has_the_cuda_driver_without_a_toolkit(wheel):
    with zipfile.ZipFile(wheel) as archive:
        assert b"cuLaunchKernel" in archive.read("gems/lib/libgems.so.0")


def test_a_c_program_can_link_its_library(from_wheel, elsewhere, tmp_path):
    [package] = from_wheel.parent.glob("lib/*/site-packages/gems")
    source = shutil.copy(SOFTMAX / "softmax.c", tmp_path)
    flags = [f"-I{package}/include", f"-L{package}/lib", f"-Wl,-rpath,{package}/lib", "-lgems"]
    elsewhere("cc", source, *flags, "-o", tmp_path / "softmax")
    assert elsewhere(tmp_path / "softmax") == SOFTMAX_REPORT


def test_triton_finds_the_back_end(installed, folder):
    (folder / "kernel.py").write_text(KERNEL)
    packages = [path for path in sys.path if path.endswith("-packages")]  # They hold PyTorch.
    output = installed("python", folder / "kernel.py", PYTHONPATH=os.pathsep.join(packages))
    assert output == "[0.0, 2.0, 4.0]\n"


def test_a_missing_llvm_is_explained(tmp_path):
    command = [sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, ROOT]
    output = run(*command, status=1, env=os.environ | {"GEMS_LLVM_DIR": tmp_path})
    assert "needs LLVM, MLIR and lld 22. Run ./dev build" in " ".join(output.split())
