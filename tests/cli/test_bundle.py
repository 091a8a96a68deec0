"""`gems bundle`, and running from what it makes on a machine with nothing else."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

SOFTMAX = ["softmax", "f32[4,8]"]
# No compiler, no cache, nothing that can be written, and no fallback.
BARE = {
    "GEMS_BUNDLE": "app.gems",
    "GEMS_JIT": "off",
    "GEMS_COMPILER": "/no/such/compiler",
    "GEMS_CACHE_DIR": "/proc/no/cache",
    "GEMS_FALLBACK": "error",
}


def softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def bundle(gems, *words, target="cpu", output="app.gems", **env):
    return gems.json("bundle", *words, "--target", target, "-o", output, **env)


def names(report):
    return {kernel["name"] for kernel in report["kernels"]} - {"doctor"}


def test_named_call_runs_from_a_library_and_a_command_alone(gems, x):
    report = bundle(gems, *SOFTMAX)
    assert (names(report), report["format"], report["left_out"]) == ({"softmax"}, 1, [])
    assert report["bytes"] == Path("app.gems").stat().st_size

    for part, name in ((gems.program, "bin/gems"), (gems.library, "lib/libgems.so.0")):
        (gems.folder / "bare" / name).parent.mkdir(parents=True)
        shutil.copy(part, gems.folder / "bare" / name)
    gems.program = gems.folder / "bare/bin/gems"
    for jit in ("off", "on"):
        env = BARE | {"GEMS_COMPILER": None, "GEMS_JIT": jit}
        ran = gems.json("run", "softmax", "x.npy", "-o", "y.npy", **env)
        assert (ran["route"], ran["kernels_compiled"], ran["bundle_hits"]) == ("generic", 0, 1)
        assert_allclose(np.load("y.npy"), softmax(x), rtol=1e-5)
        doctor = gems.json("doctor", **env)
        assert "no compiler" in doctor["compiler"]["obstacle"] or jit == "off"
        assert doctor["works"]


def test_a_bundle_is_asked_before_the_compiler_and_serves_other_sizes(gems, sample):
    bundle(gems, "add", "f32[9000]", "f32[9000]")
    a = sample("a.npy", 7, 3001)
    env = {"GEMS_BUNDLE": "app.gems", "GEMS_CACHE_DIR": "cold"}
    text = gems.text("run", "add", "a.npy", "a.npy", "-o", "y.npy", **env)
    assert "0 compiled, 0 from the cache, 1 from a bundle" in text
    assert_array_equal(np.load("y.npy"), a + a)
    assert gems.json("run", "neg", "a.npy", "-o", "y.npy", **env)["kernels_compiled"] == 1


def test_missing_kernel_declines(gems, x):
    bundle(gems, *SOFTMAX)
    message = gems.error(1, "run", "silu", "x.npy", **BARE)
    assert "neither cached nor in a bundle for cpu:" in message
    assert "GEMS_RECORD" in message
    assert "`gems bundle`" in message
    report, warning = gems.warned("run", "silu", "x.npy", **BARE | {"GEMS_FALLBACK": "warn"})
    assert report["route"] == "reference"
    assert "`gems bundle`" in warning

    # The call that was refused is recorded, and a second bundle supplies it.
    gems.error(1, "run", "silu", "x.npy", GEMS_RECORD="missed.jsonl", **BARE)
    bundle(gems, "missed.jsonl", output="more.gems")
    both = BARE | {"GEMS_BUNDLE": " app.gems::more.gems "}
    assert_allclose(gems.result("silu", "x.npy", **both), x / (1 + np.exp(-x)), rtol=1e-5)
    assert gems.json("run", "softmax", "x.npy", **both)["route"] == "generic"


def test_processes_share_a_recording_which_compiles_for_every_kind_of_target(gems, x):
    runs = [gems.start("run", op, "x.npy", GEMS_RECORD="w") for op in ("softmax", "exp", "sum")]
    for run in runs:
        gems.finish(run)
    report = bundle(gems, "w", "--target", "cuda,hip:gfx942,xpu,opencl", target="cpu:aarch64")
    targets = ["cpu:aarch64", "cuda:sm_75", "hip:gfx942", "level_zero:xe", "opencl:simd1"]
    assert report["targets"] == targets
    for target in targets:
        kernels = [each for each in report["kernels"] if each["target"] == target]
        assert names({"kernels": kernels}) == {"softmax", "exp", "sum"}

    def route(vendor, arch):
        story = gems.json("explain", *SOFTMAX, "--vendor", vendor, "--arch", arch, **BARE)
        assert story["bundles"] == [str(gems.folder / "app.gems")] * (story["route"] == "generic")
        return story["route"]

    served = [("nvidia", "sm_120"), ("amd", "gfx942"), ("intel", "pvc"), ("opencl", "simd16")]
    assert {route(*device) for device in served} == {"generic"}
    assert route("amd", "gfx90a") == route("cpu", "x86-64-v4") == "none"
    message = gems.error(1, "run", "softmax", "x.npy", **BARE)
    listed = message.partition("(the bundles are for ")[2]
    assert all(target in listed for target in targets), message


def test_lower_arch_serves_a_better_one_although_its_tiles_differ(gems, sample):
    a = sample("a.npy", 70000)
    bundle(gems, "abs", "f32[5000]", target="cpu:x86-64")
    assert_array_equal(gems.result("abs", "a.npy", **BARE), abs(a))
    own = bundle(gems, "abs", "f32[5000]", target="cpu:x86-64-v3", output="own.gems")
    low = gems.json("bundle", "--show", "app.gems")
    assert own["kernels"][0]["key"] != low["kernels"][0]["key"]

    def source(arch):
        env = BARE | {"GEMS_BUNDLE": "app.gems:own.gems"}
        [file] = gems.json("explain", "abs", "f32[5000]", "--arch", arch, **env)["bundles"]
        return Path(file).name

    archs = ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"]
    assert [*map(source, archs)] == ["app.gems", "app.gems", "own.gems", "own.gems"]
    higher = BARE | {"GEMS_BUNDLE": "own.gems", "GEMS_CPU_ARCH": "x86-64-v2"}
    assert "the bundles are for cpu:x86-64-v3" in gems.error(1, "run", "abs", "a.npy", **higher)


@pytest.mark.parametrize("recorded", [4096, 4095])
def test_a_product_for_a_gpu_serves_round_and_odd_sizes_alike(gems, recorded):
    bundle(gems, "matmul", f"f16[4096,{recorded}]", f"f16[{recorded},4096]", target="cuda:sm_80")
    for k, n in [(4096, 4096), (4095, 4096), (4104, 4096), (4096, 4095)]:
        call = ["matmul", f"f16[4096,{k}]", f"f16[{k},{n}]", "--vendor", "nvidia", "--arch=sm_80"]
        assert gems.json("explain", *call, **BARE)["route"] == "generic", (k, n)


def test_it_outlives_a_change_of_the_default_tiles(gems, sample):
    folder = gems.vendor("acme", driver="cpu")
    gems.env["GEMS_VENDOR"] = "acme"
    (folder / "tuning.toml").write_text("[abs]\ntile = 256")
    bundle(gems, "abs", "f32[70000]", target="acme")
    (folder / "tuning.toml").write_text("[abs]\ntile = 2048")
    a = sample("a.npy", 70000)
    assert_array_equal(gems.result("abs", "a.npy", **BARE), abs(a))


@pytest.mark.parametrize("is_recorded", [False, True])
def test_tuned_sizes_travel_with_it(gems, sample, is_recorded):
    sample("a.npy", 70000)
    [call] = gems.json("tune", "abs", "a.npy", "--time-limit", 0)["calls"]
    stored = json.loads(Path(call["file"]).read_text())
    Path(call["file"]).write_text(json.dumps(stored | {"knobs": {"tile": 256}}))
    if is_recorded:
        gems.result("abs", "a.npy", GEMS_RECORD="w.jsonl")
        report = bundle(gems, "w.jsonl", GEMS_CACHE_DIR="elsewhere")
    else:
        report = bundle(gems, "abs", "a.npy")
    assert report["tuned_plans"] == 1
    usual = bundle(gems, "abs", "a.npy", output="usual.gems", GEMS_CACHE_DIR="elsewhere")
    [tuned] = [each["key"] for each in report["kernels"] if each not in usual["kernels"]]
    _, log = gems.finish(gems.start("run", "abs", "a.npy", "-o", "y.npy", GEMS_LOG="info", **BARE))
    assert tuned in log


def test_check_passes_from_a_bundle(gems):
    ops = ["softmax", "index_select", "var", "copy", "--quick"]
    bundle(gems, "--check", *ops, target="cpu:x86-64-v2")
    report, usual = gems.json("check", *ops, **BARE), gems.json("check", *ops)
    assert (report["failed"], report["skipped"]) == (0, usual["skipped"])
    assert report["passed"] == usual["passed"] > 20


def test_plug_in_device(gems, mock, x):
    report = bundle(gems, "exp", "f32[4,8]", target="mock")
    assert names(report) == {"exp"}
    assert_allclose(gems.result("exp", "x.npy", **BARE), np.exp(x), rtol=1e-6)


def test_calls_file_kernel_file_and_what_a_target_cannot_run(gems):
    Path("calls.txt").write_bytes(b"\xef\xbb\xbfexp 'f64[8]' # wide\r\nneg f32[8]\r\n")
    kernel = gems.root / "tests/ttir/softmax.ttir"
    report = bundle(gems, kernel, "--calls", "calls.txt", GEMS_DISABLE_TYPES="fp64")
    assert len(names(report)) == 2
    assert "neg" in names(report)
    [cause] = report["left_out"]
    assert cause.startswith("exp(f64[8]) on cpu:")
    assert "has no float64" in cause


def test_the_same_order_gives_the_same_bytes(gems):
    made = bundle(gems, *SOFTMAX, GEMS_BUNDLE="app.gems")  # Which does not exist yet.
    bundle(gems, *SOFTMAX, "--target", "cpu", output="again.gems", GEMS_CACHE_DIR="cold")
    assert Path("again.gems").read_bytes() == Path("app.gems").read_bytes()
    assert gems.json("bundle", "--show", "app.gems") | {"left_out": []} == made
    assert "softmax (1)" in gems.text("bundle", "--show", "app.gems")


def test_doctor_and_explain_name_it(gems):
    bundle(gems, *SOFTMAX)
    bundle(gems, *SOFTMAX, target="cuda:sm_90", output="gpu.gems")
    report = gems.json("doctor", **BARE | {"GEMS_BUNDLE": "app.gems:gpu.gems"})
    assert [each["devices"] for each in report["bundles"]] == [["cpu:0"], []]
    [cpu] = [vendor for vendor in report["vendors"] if vendor["vendor"] == "cpu"]
    assert cpu["devices"][0]["limit"] is None  # A kernel ran.
    assert "serves cpu:0" in " ".join(gems.text("doctor", **BARE).split())
    assert "app.gems" in gems.text("explain", *SOFTMAX, GEMS_BUNDLE="app.gems")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-100], "is cut short"),
        (lambda data: b"", "is cut short"),
        (lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:], "checksum is wrong"),
        (lambda data: data.replace(b"\r\n", b"\n"), "is not a bundle"),
        (None, "No such file"),
    ],
)
def test_bad_bundle_is_an_error_also_where_the_kernel_could_be_compiled(gems, x, damage, cause):
    if damage:
        bundle(gems, *SOFTMAX)
        Path("app.gems").write_bytes(damage(Path("app.gems").read_bytes()))
    for words in (["run", "softmax", "x.npy"], ["explain", *SOFTMAX]):
        assert cause in gems.error(1, *words, GEMS_BUNDLE="app.gems")
    assert cause in gems.error(1, "bundle", "--show", "app.gems")
    report, message = gems.failed("doctor", "--json", GEMS_BUNDLE="app.gems")
    assert cause in message
    assert cause in report["bundles"][0]["failure"]


def test_a_line_of_a_workload_has_a_limit_for_nesting(gems, x):
    gems.text("run", "neg", "x.npy", GEMS_RECORD="w.jsonl")
    line = Path("w.jsonl").read_text()
    for depth in (32, 33):
        more = "[" * (depth - 1) + "]" * (depth - 1)
        Path(f"{depth}.jsonl").write_text(line.replace("{", f'{{"more":{more},', 1))
    assert names(bundle(gems, "32.jsonl")) == {"neg"}
    message = gems.error(1, "bundle", "33.jsonl", "--target", "cpu", "-o", "app.gems")
    assert "it nests more than 32 deep" in message


def test_a_pipe_is_no_bundle(gems):
    os.mkfifo("pipe.gems")
    assert "is not a regular file" in gems.error(1, "bundle", "--show", "pipe.gems")


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ([], 2, "needs a recorded workload"),
        (["--show", "app.gems"], 2, "takes nothing else"),
        (["sofmax", "f32[4]"], 2, "Did you mean 'softmax'"),
        ([*SOFTMAX, "--target", "hip"], 2, "write hip:ARCH"),
        ([*SOFTMAX, "--target", "cpu:pentium"], 2, "has no arch 'pentium'"),
        ([*SOFTMAX, "--quick"], 2, "only with --check"),
        (["softmax", "f32[0]"], 1, "launches no kernel"),
        (["--calls", "calls.txt"], 1, "'calls.txt' at line 2: [add]"),
        (["empty.jsonl"], 1, "no kernel to bundle"),
        (["cut.jsonl"], 1, "'cut.jsonl' is refused at line 2: it is not an object in JSON"),
        (["later.jsonl"], 1, "it has the format 2"),
        (["bad.ttir"], 1, "'bad.ttir' does not compile for cpu:"),
        (["app.gems"], 1, "it is one of the sources"),
    ],
)
def test_refusal_leaves_the_old_file(gems, words, status, cause):
    files = {"empty.jsonl": "", "cut.jsonl": '\n{"form', "later.jsonl": '{"format": 2}'}
    files["calls.txt"] = "neg f32[2]\nadd f32[2] f32[3]"
    for name, text in (files | {"bad.ttir": "tt.fun", "app.gems": "old"}).items():
        Path(name).write_text(text)
    assert cause in gems.error(status, "bundle", *words, "--target", "cpu", "-o", "app.gems")
    assert Path("app.gems").read_text() == "old"


def test_the_first_releases_bundle_still_runs(gems, sample):
    """Never make this file again: it stands for those that users have."""
    env = BARE | {"GEMS_BUNDLE": gems.root / "tests/bundles/format-1.gems"}
    a, b = sample("a.npy", 20, 70), sample("b.npy", 70, 30)
    long = sample("long.npy", 300000)
    np.save("rows.npy", np.arange(300) % 20)
    for words, right in [
        (["softmax", "a.npy"], softmax(a)),
        (["pow", "a.npy", 2], a * a),
        (["matmul", "a.npy", "b.npy"], a @ b),
        (["mean", "long.npy"], long.mean()),
        (["index_select", "a.npy", 0, "rows.npy"], a[np.arange(300) % 20]),
    ]:
        assert_allclose(gems.result(*words, **env), right, rtol=1e-4, atol=1e-4)

    # Its code for checking indices reports through the buffer as this release expects.
    np.save("rows.npy", np.arange(300))
    run = gems.start("run", "index_select", "a.npy", 0, "rows.npy", GEMS_LOG="info", **env)
    _, log = gems.finish(run, 1)
    assert "[bundle] verify/assert_range/" in log
    assert "index[20] is 20, but must be" in log


def test_libgems_is_under_6_mb_stripped_with_every_driver(gems):
    for vendor in ("nvidia", "amd", "intel", "opencl"):
        out, _ = gems.start("doctor", GEMS_VENDOR=vendor).communicate()
        assert "this build of Gems has no" not in " ".join(out.split())
    subprocess.run(["strip", "-o", "stripped.so", gems.library], check=True)
    assert Path("stripped.so").stat().st_size < 6_000_000


def test_libgems_and_the_command_ask_nothing_of_gcc_12s_library(gems):
    for file in (gems.library, gems.program):
        versions = subprocess.check_output(["readelf", "--version-info", file], text=True)
        assert "GLIBCXX_3.4.2" in versions
        assert "GLIBCXX_3.4.30" not in versions
