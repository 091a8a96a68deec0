"""Today's c_api.h and plugin.h mean what the frozen ones did. tests/c also runs on those."""

import re
import shutil

import pytest

from tests.cli.conftest import Gems
from tests.support.projects import ROOT, run
from tests.surface.declarations import c_declarations
from tests.surface.lists import FROZEN, listed

TODAY = ROOT / "runtime/include"
RELEASES = sorted(folder.name for folder in FROZEN.iterdir() if folder.is_dir())


def breaks(old, new):
    """The names that a program which was built with `old` would get wrong."""

    def is_kept(name):
        if name.startswith("struct ") and f"{name.split()[1]}.size" in old:
            return new.get(name, 0) >= old[name]
        return new.get(name) == old[name]

    def is_safe_addition(name):
        # In padding it would hold rubbish, which the struct's size would vouch for. But an
        # alternative may join a union.
        record, *path = name.split(".")
        return len(path) != 1 or new[name][0] >= old.get(f"struct {record}", 0)

    changed = [name for name in old if not is_kept(name)]
    return changed + [name for name in new if name not in old and not is_safe_addition(name)]


@pytest.fixture(scope="module")
def today():
    return c_declarations(TODAY)


@pytest.mark.parametrize("release", RELEASES)
def test_layouts_values_and_signatures_are_kept(today, release):
    assert breaks(c_declarations(FROZEN / release), today) == []


@pytest.mark.parametrize("release", RELEASES)
def test_the_example_plug_in_runs_as_it_was_built_then(release, tmp_path):
    toy = shutil.copytree(ROOT / "examples/vendor", tmp_path / "toy")
    flags = ["-std=c11", "-shared", "-fPIC", "-Werror", f"-I{FROZEN / release}"]
    run("cc", *flags, toy / "toy.c", "-lm", "-o", toy / "libtoy.so")
    gems = Gems(tmp_path)
    gems.env |= {"GEMS_VENDOR_PATH": toy, "GEMS_VENDOR": "toy"}
    report = gems.json("check", "silu", "softmax", "--quick")
    passed = {case["implementation"] for case in report["cases"] if case["result"] == "passed"}
    assert (report["device"], report["failed"]) == ("toy:0", 0)
    assert passed >= {"silu.toy", "softmax.generic"}


def test_the_library_has_just_the_functions_that_are_declared(today):
    types = {name: kind for name, kind in today.items() if re.fullmatch(r"gems_\w+", name)}
    functions = {name for name, kind in types.items() if kind.endswith(")")}
    exported = {name for name in listed("libgems") if name.startswith("gems_")}
    assert functions == exported | {"gems_plugin_entry"}


@pytest.mark.parametrize(
    ("header", "old", "new", "broken"),
    [
        ("plugin.h", "} gems_driver;", "void* more; } gems_driver;", None),
        ("plugin.h", "GEMS_F64,", "GEMS_F64, GEMS_F8,", None),
        ("c_api.h", "bool boolean;", "bool boolean; void* more;", None),
        ("plugin.h", "GEMS_F64,", "GEMS_F8, GEMS_F64,", "GEMS_F64"),
        ("plugin.h", "GEMS_MAX_RANK 64", "GEMS_MAX_RANK 32", "GEMS_MAX_RANK"),
        ("plugin.h", "threads, warp_size;", "warp_size, threads;", "gems_binary.threads"),
        ("plugin.h", "double filler;", "int64_t filler;", "gems_result.filler"),
        ("plugin.h", "int32_t* count);", "size_t* count);", "gems_driver.count_devices"),
        ("plugin.h", "} gems_view;", "void* more; } gems_view;", "struct gems_view"),
        ("c_api.h", "} gems_detection;", "bool fp8; } gems_detection;", "gems_detection.fp8"),
        ("c_api.h", "seed(uint64_t seed)", "seed(uint32_t seed)", "gems_manual_seed"),
        ("c_api.h", "gems_pop_device(", "gems_leave_device(", "gems_pop_device"),
    ],
)
def test_the_comparison_tells_growth_from_a_break(today, tmp_path, header, old, new, broken):
    file = shutil.copytree(TODAY, tmp_path / "include") / "gems" / header
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    found = breaks(today, c_declarations(tmp_path / "include"))
    assert broken in found if broken else found == []
