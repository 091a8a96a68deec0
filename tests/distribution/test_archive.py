"""What CPack makes of the build, unpacked where there is nothing else."""

import json
import math
import shlex
import shutil

import pytest

from tests.support.projects import BUILD, ROOT, SOFTMAX, SOFTMAX_REPORT, run


@pytest.fixture(scope="module")
def prefix(folder):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder / "packed")
    [archive] = folder.glob("packed/gems-*-linux-*.tar.gz")
    run("env", "-C", archive.parent, "sha256sum", "--check", f"{archive}.sha256")
    run("tar", "--extract", "--file", archive, "--directory", folder)
    shutil.rmtree(folder / "packed")
    return (folder / archive.name.removesuffix(".tar.gz")).rename(folder / "Gems für alle")


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(SOFTMAX, tmp_path / "project")


def test_the_command(prefix, elsewhere, tmp_path):
    logits = shutil.copy(ROOT / "examples/logits.npy", tmp_path)
    report = json.loads(elsewhere(prefix / "bin/gems", "run", "softmax", logits, "--json"))
    assert (report["route"], report["kernels_compiled"]) == ("generic", 1)
    assert [sum(row) for row in report["outputs"][0]["values"]] == pytest.approx([1] * 4)


def test_it_brings_sleef(prefix, elsewhere, tmp_path):
    sine = [prefix / "bin/gems", "run", "sin", "1e6", "--json"]
    for jit, compiled in (("on", 1), ("off", 0)):
        report = json.loads(elsewhere(*sine, GEMS_CACHE_DIR=tmp_path, GEMS_JIT=jit))
        assert (report["route"], report["kernels_compiled"]) == ("generic", compiled)
        assert report["outputs"][0]["values"] == pytest.approx(math.sin(1e6))

    sleef = prefix / "lib/gems/libsleef.so.3"
    aside = sleef.rename(prefix / "aside")
    try:
        assert "libsleef.so.3" in elsewhere(*sine, status=1)
    finally:
        aside.rename(sleef)


@pytest.mark.parametrize("source", ["softmax.c", "softmax.cpp"])
def test_find_package(prefix, elsewhere, project, source):
    options = ["-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DSOURCE={source}"]
    elsewhere("cmake", "-S", project, "-B", project / "build", *options)
    elsewhere("cmake", "--build", project / "build")
    assert elsewhere(project / "build/softmax") == SOFTMAX_REPORT


@pytest.mark.parametrize("compiler", ["cc -std=c99 softmax.c", "c++ -std=c++20 softmax.cpp"])
def test_pkg_config(prefix, elsewhere, project, compiler):
    # pkg-config garbles letters beyond ASCII.
    link = project / "gems"
    link.symlink_to(prefix)
    flags = elsewhere(
        "pkg-config", "--cflags", "--libs", "gems", PKG_CONFIG_PATH=link / "lib/pkgconfig"
    )
    elsewhere("env", "-C", project, *compiler.split(), *shlex.split(flags))
    assert elsewhere(project / "a.out", LD_LIBRARY_PATH=prefix / "lib") == SOFTMAX_REPORT
