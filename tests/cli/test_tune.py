"""`gems tune`, and the runs that come after it."""

import json
import re
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

CALL = ["silu", "f32[100000]"]


def stored(gems):
    return sorted(gems.folder.glob("cache/tuning/*/*"))


def test_it_reports_and_stores(gems):
    report = gems.json("tune", *CALL)
    [call] = report["calls"]
    assert (report["device"], call["call"], call["error"]) == ("cpu:0", "silu(f32[100000])", None)
    assert call["key"].startswith("silu.generic(f32[131072]) -> f32[131072] on cpu ")
    assert 0 < call["tuned_seconds"] <= call["default_seconds"]
    tried = [trial["knobs"] for trial in call["trials"]]
    assert tried[0] == call["default_knobs"]
    assert call["tuned_knobs"] in tried
    assert len(tried) > 1
    assert stored(gems) == [Path(call["file"])]
    file = json.loads(Path(call["file"]).read_text())
    assert (file["format"], file["key"]) == (1, call["key"])
    assert call["default_knobs"] | file["knobs"] == call["tuned_knobs"]


@pytest.mark.parametrize("arch", [None, "x86-64", "x86-64-v2"])
def test_the_cpu_tries_no_tile_whose_sums_would_lose_digits(gems, arch):
    [call] = gems.json("tune", "sum", "f32[8,8192]", "dim=1", GEMS_CPU_ARCH=arch)["calls"]
    tiles = [trial["knobs"]["tile"] for trial in call["trials"]]
    assert min(tiles) < max(tiles) == call["default_knobs"]["tile"]


def test_text_and_progress(gems):
    out, err = gems.finish(gems.start("tune", *CALL, "--progress", "--dry-run"))
    assert re.match(r"silu\(f32\[100000\]\)\n  default +[\d.]+ [um]s +\w+=\d+", out)
    tried = int(re.search(r"best of (\d+) +[\d.]+ [um]s", out)[1])
    assert len(re.findall(r"^\[1/1\] silu .*=\d+: [\d.]+ [um]s$", err, re.MULTILINE)) == tried
    assert out.endswith("cpu:0: 0 of 1 stored\n")
    assert stored(gems) == []


def test_later_runs_use_what_is_stored(gems, sample):
    sample("x.npy", 70000)
    gems.json("tune", "silu", "x.npy", "--time-limit", 0)
    expected = gems.result("silu", "x.npy")
    [file] = stored(gems)
    good = json.loads(file.read_text())
    file.write_text(json.dumps(good | {"knobs": {"tile": 256}}))
    assert gems.json("run", "silu", "x.npy", "-o", "y.npy")["kernels_compiled"] == 1
    assert_array_equal(gems.result("silu", "x.npy"), expected)

    file.write_text(json.dumps(good)[:-9])
    report, warning = gems.warned("run", "silu", "x.npy", "-o", "y.npy")
    assert f"'{file}' is damaged" in warning
    assert (report["route"], report["kernels_compiled"]) == ("generic", 0)
    gems.warned("tune", *CALL, "--time-limit", 0)
    assert_array_equal(gems.result("silu", "x.npy"), expected)


def test_a_result_that_cannot_be_stored_is_a_failure(gems):
    assert "is not stored" in gems.failed("tune", *CALL, GEMS_CACHE_MAX_MB=0)[1]
    gems.json("tune", *CALL, "--time-limit", 0)
    [file] = stored(gems)
    file.write_text('{"format": 7}')
    _, err = gems.finish(gems.start("tune", *CALL), 1)
    assert "has the format 7" in err
    assert "is not stored" in err
    assert file.read_text() == '{"format": 7}'


def test_many_at_once(gems):
    sizes = [1000, 1000, 1000, 3000, 5000, 9000]
    processes = [gems.start("tune", "relu", f"f32[{size}]") for size in sizes]
    assert [gems.finish(process)[1] for process in processes] == [""] * len(sizes)
    assert len({json.loads(file.read_text())["key"] for file in stored(gems)}) == 4


def test_a_file_of_calls_goes_on_after_a_failure(gems):
    gems.vendor("acme", driver="cpu", fp64=False)
    lines = "\ufeff# A model.\r\n\r\nsilu f64[8]\r\nsum 'f32[8,300]'\tdim=1  # Rows.\r\n"
    Path("calls.txt").write_bytes(lines.encode())
    report, message = gems.failed("tune", "--calls", "calls.txt", "--device", "acme", "--json")
    lacking, fine = report["calls"]
    assert "apu:0 has no float64" in lacking["error"]
    assert "silu(f64[8]) is not tuned" in message
    assert (fine["call"], fine["error"]) == ("sum(f32[8,300], dim=1)", None)
    assert stored(gems) == [Path(fine["file"])]


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        (b"silu f32[8]\nsillu f32[8]\n", 2, "'calls.txt' at line 2: There is no operator 'sillu'"),
        (b"silu f32[8]\n\nmatmul f32[2,3] f32[4,5]\n", 1, "'calls.txt' at line 3: [matmul]"),
        (b"silu f33[8]\n", 2, "at line 1"),
        (b"# Nothing.\n", 1, "has no calls"),
        ("silu f32[8]\n".encode("utf-16"), 1, "is not text in UTF-8"),
    ],
)
def test_a_bad_file_tunes_nothing(gems, text, status, message):
    Path("calls.txt").write_bytes(text)
    assert message in gems.error(status, "tune", "--calls", "calls.txt")
    assert stored(gems) == []


@pytest.mark.parametrize(
    ("line", "env", "status", "message"),
    [
        ("", {}, 2, "needs an operator or --calls"),
        ("silu f32[8] --calls x", {}, 2, "and not both"),
        ("--calls absent", {}, 1, "Cannot read 'absent'"),
        ("silu f32[8] --time-limit=-1", {}, 2, "--time-limit is -1"),
        ("silu f32[8] --time-limit soon", {}, 2, "--time-limit"),
        ("silu f32[0]", {}, 1, "is empty"),
        ("silu f32[8]", {"GEMS_JIT": "off"}, 1, "GEMS_JIT=off"),
        ("silu f32[8]", {"GEMS_CHECK_BOUNDS": 1}, 2, "GEMS_CHECK_BOUNDS"),
        ("silu f32[8]", {"GEMS_VENDOR": "cambricon"}, 1, "cambricon"),
    ],
)
def test_what_it_refuses(gems, line, env, status, message):
    assert message in gems.error(status, "tune", *line.split(), **env)
