"""Gems as a part of another project's build."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.projects import SOFTMAX, SOFTMAX_REPORT, run

# From the folder that a build of Gems alone runs in, ccache has all that ./dev has compiled.
SHARE_THE_CACHE = """
set(CMAKE_CXX_COMPILER_LAUNCHER
    env -C ${PROJECT_BINARY_DIR} CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ccache)
set(GEMS_WERROR ON CACHE BOOL "")
"""


@pytest.fixture(scope="module")
def build(folder, git_url):
    source = shutil.copytree(Path(__file__).with_name("parent"), folder / "parent")
    shutil.copy(SOFTMAX / "softmax.c", source)
    (folder / "share.cmake").write_text(SHARE_THE_CACHE)
    options = [f"-DURL={git_url}", f"-DCHECKOUT={folder}/gems", "-DCMAKE_BUILD_TYPE=Release"]
    options += [f"-DCMAKE_PROJECT_Gems_INCLUDE={folder}/share.cmake"]
    run("cmake", "-G", "Ninja", "-S", source, "-B", folder / "build", *options)
    subprocess.run(["cmake", "--build", folder / "build", "--target", "softmax"], check=True)
    return folder / "build"


def installed_files(build, prefix):
    run("cmake", "--install", build, "--prefix", prefix)
    return {str(file.relative_to(prefix)) for file in prefix.rglob("*") if file.is_file()}


def test_the_parents_target_brings_the_compiler(build, elsewhere):
    assert elsewhere(build / "softmax") == SOFTMAX_REPORT


def test_it_leaves_the_parent_alone(build, tmp_path):
    assert installed_files(build, tmp_path) == {"bin/softmax"}
    for name in ("compile_commands.json", "CPackConfig.cmake", "CTestTestfile.cmake", "bin", "lib"):
        assert not (build / name).exists()
    folders = (build / "CMakeFiles/TargetDirectories.txt").read_text()
    targets = set(re.findall(r"/CMakeFiles/(\w+)\.dir$", folders, re.MULTILINE))
    cmakes_own = {"edit_cache", "install", "list_install_components", "rebuild_cache"}
    assert {name for name in targets - cmakes_own if not name.startswith("gems")} == {"softmax"}


def test_the_parent_can_install_it(build, folder, elsewhere):
    run("cmake", build, "-DGEMS_INSTALL=ON")
    subprocess.run(["cmake", "--build", build], check=True)
    assert "bin/gems-compiler" in installed_files(build, folder / "installed")
    moved = (folder / "installed").rename(folder / "moved")
    checkout = (folder / "gems").rename(folder / "aside")
    try:
        assert elsewhere(moved / "bin/softmax") == SOFTMAX_REPORT
    finally:
        checkout.rename(folder / "gems")
