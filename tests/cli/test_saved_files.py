"""Records, lists and folders as people save and name them."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

RECORD = '# Café\nVendor = " Acme"\ndevice_name = "APU"\ndriver = "cpu"\nunused = "GELU, silu"\n'
TUNING = "[Relu]\n  TILE = 256  \n"
FOLDERS = ["Mes données (2)", 'it\'s "100%" {new} [1] $x\\*', os.fsdecode(b"caf\xe9\n2")]


def code_of_relu(gems):
    gems.text("compile", "relu", "f32[10000]", "--target", "acme", "-o", "k.so")
    return Path("k.so").read_bytes()


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-8", "\r")])
def test_a_vendors_files_work_with_a_mark_and_other_line_ends(gems, encoding, newline):
    folder = gems.vendor("acme")
    (folder / "vendor.toml").write_text(RECORD, encoding, newline=newline)
    untuned = code_of_relu(gems)
    (folder / "Tuning.toml").write_text(TUNING, encoding, newline=newline)
    assert code_of_relu(gems) != untuned
    for op, route in [("gelu", "host"), ("silu", "host"), ("relu", "generic")]:
        assert gems.json("explain", op, "f32[4]", "--vendor", "acme")["route"] == route


@pytest.mark.parametrize("name", ["vendor.toml", "tuning.toml"])
@pytest.mark.parametrize(
    ("encoding", "cause"),
    [("utf-16", "it is in UTF-16"), ("utf-16-le", "as UTF-16"), ("cp1252", r"has the byte \xe9")],
)
def test_another_encoding_is_named(gems, name, encoding, cause):
    (gems.vendor("acme") / name).write_text(RECORD, encoding)
    _, warning = gems.warned("explain", "relu", "f32[4]")
    assert f"{name}' is not text in UTF-8" in warning
    assert cause in warning


def test_a_kernel_in_utf16_is_named(gems):
    Path("k.ttir").write_text((gems.root / "tests/ttir/add.ttir").read_text(), "utf-16")
    assert "it is in UTF-16" in gems.error(1, "compile", "k.ttir", "--target", "cpu", "-o", "k.so")


def test_a_variable_may_hold_a_files_list(gems):
    listed = "\ufeffReLU\r\n# Too slow:\r\n  gelu \r\n"
    for op, route in [("relu", "reference"), ("gelu", "reference"), ("silu", "generic")]:
        assert gems.json("explain", op, "f32[4]", GEMS_EXCLUDE_OPS=listed)["route"] == route


@pytest.mark.parametrize("name", FOLDERS)
def test_every_folder_may_have_any_name(gems, mock, mock_library, x, name):
    home = gems.folder / name
    (home / "bin").mkdir(parents=True)
    shutil.copy(gems.program, home / "bin")
    (home / "bin/gems-compiler").symlink_to(gems.compiler)
    (home / "lib").mkdir()
    for library in gems.library.parent.glob("libgems.so*"):
        shutil.copy(library, home / "lib", follow_symlinks=False)
    gems.program = home / "bin/gems"
    shutil.copy(mock_library, mock)
    record = mock / "vendor.toml"
    record.write_text(record.read_text().replace(str(mock_library), mock_library.name))
    shutil.move(mock, home / name)
    shutil.move("x.npy", home)
    gems.env |= {"GEMS_VENDOR_PATH": home, "GEMS_CACHE_DIR": home / "cache"}

    run = "run", "relu", home / "x.npy", "-o", home / "y.npy"
    report = gems.json(*run, GEMS_DUMP=home / "dump")
    assert (report["device"], report["kernels_compiled"]) == ("npu:0", 1)
    assert report["outputs"][0]["path"] == os.fsencode(home / "y.npy").decode(errors="replace")
    assert_array_equal(np.load(home / "y.npy"), np.maximum(x, 0))
    assert list((home / "dump").iterdir())
    assert gems.json(*run, GEMS_JIT="off", GEMS_RECORD=home / "app.jsonl")["route"] == "generic"

    gems.text("bundle", home / "app.jsonl", "--target", "mock", "-o", home / "app.gems")
    shutil.rmtree(home / "cache")
    assert gems.json(*run, GEMS_JIT="off", GEMS_BUNDLE=home / "app.gems")["bundle_hits"] == 1


def test_a_word_that_the_loader_replaces_is_named_or_does_no_harm(gems, mock_library, x):
    cache = gems.folder / "$LIB"
    assert_array_equal(gems.result("relu", "x.npy", GEMS_CACHE_DIR=cache), np.maximum(x, 0))
    gems.vendor("acme", plugin=shutil.copy(mock_library, cache))
    _, warning = gems.warned("explain", "relu", "f32[4]")
    assert "the loader replaces $LIB" in warning


def test_the_command_that_reproduces_a_crash_can_be_pasted(gems, x):
    compiler = gems.script("it's a $compiler", 'test "$1" = --serve && exit 3\necho "$3"')
    cache = gems.folder / "it's a $cache"
    error = gems.error(1, "run", "relu", "x.npy", GEMS_COMPILER=compiler, GEMS_CACHE_DIR=cache)
    command = error.partition("To reproduce it, run: ")[2]
    assert shlex.split(command)[0] == str(compiler)
    saved = subprocess.check_output(["/bin/sh", "-c", command], text=True).strip()
    assert "tt.func" in Path(saved).read_text()


def test_a_name_cannot_steer_the_terminal_or_forge_a_warning(gems):
    odd = os.fsdecode(b"\x1b[2J%n{}\xff")
    assert r"'\x1b[2J%n{}\xff'" in gems.error(2, "explain", odd, "f32[4]")
    _, warning = gems.warned("vendors", GEMS_VENDOR_PATH=odd + "\ngems warning")
    assert r"\x1b[2J%n{}\xff\ngems warning'" in warning
    gems.vendor("acme", plugin="\x1b[2J\n.so")
    out, err = gems.finish(gems.start("doctor", GEMS_VENDOR="acme"), 1)
    assert r"\x1b[2J\n.so" in out
    assert "\x1b" not in out + err
