"""`gems check`: that right implementations pass it, and that wrong ones do not."""

import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def shared_cache(gems, tmp_path_factory):
    gems.env["GEMS_CACHE_DIR"] = tmp_path_factory.getbasetemp() / "check-cache"


def results(report):
    return {each["implementation"]: each["result"] for each in report["implementations"]}


def reasons(report, implementation, result):
    """By call."""
    return {
        case["call"]: case["reason"]
        for case in report["cases"]
        if (case["implementation"], case["result"]) == (implementation, result)
    }


def check_each(gems, *options, **env):
    """The report on all operators, from a process for each."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        first, *rest = pool.map(
            lambda op: gems.json("check", op["name"], *options, **env), gems.json("ops")
        )
    for report in rest:
        for key in ("passed", "failed", "skipped", "implementations", "cases"):
            first[key] += report[key]
    return first


def test_every_implementation_on_the_cpu_passes(gems):
    report = check_each(gems, GEMS_FALLBACK="error")
    names = [name for op in gems.json("ops") for name in op["implementations"]]
    never_bf16 = re.compile(r"(bitwise_\w+|int_mm)\.emulated|.*\.reference")
    assert results(report) == {name: "passed" for name in names if not never_bf16.fullmatch(name)}
    counts = Counter(case["result"] for case in report["cases"])
    assert counts == {"passed": report["passed"], "skipped": report["skipped"]}
    assert (report["device"], report["failed"]) == ("cpu:0", 0)
    assert report["cases"][0] == {
        "op": "abs",
        "implementation": "abs.generic",
        "route": "generic",
        "case": 1,
        "call": "abs(u8[5,67])",
        "result": "passed",
        "reason": None,
    }
    assert (
        reasons(report, "copy.cpu", "skipped")["copy(f32[5,67], dtype=f16)"] == "it does not cast"
    )


def test_quick_takes_each_type_of_an_operator_once(gems):
    def types(*options):
        report = gems.json("check", "add", "softmax", *options)
        calls = [case["call"] for case in report["cases"] if case["route"] == "generic"]
        return Counter(re.match(r"(\w+)\(.*?(\w+)\[", call).groups() for call in calls)

    assert types("--quick") == dict.fromkeys(types(), 1)


def test_the_parts_make_the_whole(gems):
    def cases(*options):
        report = gems.json("check", "neg", "int_mm", "--implementation", "neg.generic", *options)
        return [case["case"] for case in report["cases"]]

    assert sorted(case for part in "123" for case in cases("--part", f"{part}/3")) == cases()
    assert len(cases("--quick", "--part", "77/99")) == 1
    for words in (
        ["--part", "0/3"],
        ["--part", "2"],
        ["--case", "999"],
        ["--implementation", "neg.fast"],
    ):
        assert "[check]" in gems.error(2, "check", "neg", *words)


def test_progress(gems):
    _, progress = gems.finish(gems.start("check", "neg", "abs", "--quick", "--progress"))
    assert progress == "[1/2] neg\n[2/2] abs\n"


def test_one_line_repeats_a_failure(gems, mock):
    report, _ = gems.failed("check", "silu", "--json", MOCK="faulty")
    failure = next(
        case
        for case in report["cases"]
        if case["implementation"] == "silu.nan" and "repeat" in case
    )
    program, *words = failure["repeat"].split()
    assert program == "gems"
    assert gems.failed(*words, "--json", MOCK="faulty")[0]["cases"] == [failure]
    assert f"To repeat it: {failure['repeat']}\n" in gems.failed("check", "silu", MOCK="faulty")[0]


@pytest.fixture
def skips(gems, mock):
    return next(Path(gems.env["GEMS_VENDOR_PATH"]).rglob("vendor.toml")).with_name("skips.toml")


def test_a_vendor_skips_cases_with_a_reason(gems, skips):
    skips.write_text(
        """
        format = 1
        [[skip]]
        implementation = "silu.n*"
        call = "f32[8,67] with NaN"
        reason = "The unit flushes NaN."
        [[skip]]
        implementation = "*"
        arch = "another"
        reason = "It is not this chip."
        """
    )
    report, _ = gems.failed("check", "silu", "--json", MOCK="faulty")
    call = "silu(f32[8,67] with NaN and inf)"
    assert reasons(report, "silu.nan", "skipped")[call] == "skips.toml: The unit flushes NaN."
    assert call in reasons(report, "silu.generic", "passed")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[skip]]\nimplementation = "silu.nan"', "line 1: a skip needs its 'reason'"),
        ('[[skip]]\nreson = "x"', "line 2: a skip has no key 'reson'. Did you mean 'reason'?"),
        ("[[skip]]\ncall = 3", "'call' must be a text"),
        ("[skip]", "[[skip]] tables"),
        ("format = 2", "Upgrade Gems"),
        ("[[skip", "not valid TOML"),
    ],
)
def test_a_bad_list_of_skips(gems, skips, text, cause):
    skips.write_text(text)
    assert cause in gems.error(1, "check", "silu")


def test_every_kernel_stays_in_bounds(gems):
    report = check_each(gems, "--part", "1/4", GEMS_FALLBACK="error", GEMS_CHECK_BOUNDS="1")
    assert report["passed"] > 0
    assert report["failed"] == 0


@pytest.mark.parametrize("policy", ["warn", "error"])
def test_plain_float_passes_on_an_accelerator(gems, mock, policy):
    ops = ["silu", "sum", "softmax", "layer_norm", "matmul"]
    report = gems.json("check", *ops, "--device", "npu:1", MOCK="plain", GEMS_FALLBACK=policy)
    routes = ["plain", "generic", "emulated", "host"]
    passing = [f"{op}.{route}" for op in ops for route in routes] + ["silu.forward"]
    assert results(report) == dict.fromkeys(passing, "passed") | {"silu.shy": "skipped"}
    in_f64 = [f"silu(f64[5,67]{fill})" for fill in ("", " of edge values", " of extreme values")]
    assert reasons(report, "silu.generic", "skipped") == dict.fromkeys(
        in_f64, "npu:1 has no float64"
    )
    assert "silu(f64[5,67])" in reasons(report, "silu.host", "passed")


def test_each_fault_is_found(gems, mock):
    words = ["check", "silu", "sum", "softmax", "layer_norm", "--json"]
    report, message = gems.failed(*words, MOCK="faulty")
    plain = "silu(f32[5,67])"
    faults = {
        "silu.value": (plain, r"element \[0,\d+\] is \S+, not \S+; \d+ of 335 are wrong"),
        "silu.strides": ("silu(f32[5,67] transposed)", "element .*"),
        "silu.overrun": (plain, "it writes outside the result, at offset 335"),
        "silu.short": (plain, r"element \[4,66\] is [^;]*"),
        "silu.scratch": (plain, "it writes to 'input', at offset 0"),
        "silu.in_place": (f"{plain}, out=input", "element .*"),
        "silu.nan": ("silu(f32[8,67] with NaN and inf)", r"element \[1,66\] is 0, not -?nan.*"),
        "silu.error": (plain, ".*the unit overheated.*"),
        "sum.short": ("sum(f32[70001])", r"element \[\] .*"),
        "softmax.overflow": ("softmax(f32[5,67] near 1000)", "element .*"),
        "layer_norm.one_pass": ("layer_norm(f32[5,67] near 1000, [67])", "element .*"),
    }
    assert {name for name, result in results(report).items() if result != "passed"} == set(faults)
    for name, (call, reason) in faults.items():
        assert re.fullmatch(reason, reasons(report, name, "failed")[call])
        assert name in message
    for name in ["silu.in_place", "sum.short", "softmax.overflow"]:
        assert list(reasons(report, name, "failed")) == [faults[name][0]]
    with_nan = [faults["silu.nan"][0], "silu(f32[5,67] of edge values)"]
    assert list(reasons(report, "silu.nan", "failed")) == with_nan
    stray = reasons(report, "silu.strides", "failed")[f"{plain}, out stepped"]
    assert stray == "it writes outside the result, at offset 1"
    assert report["failed"] == sum(case["result"] == "failed" for case in report["cases"])
    assert gems.failed(*words, MOCK="faulty")[0] == report


def test_text(gems, mock):
    text, _ = gems.failed("check", "silu", MOCK="plain faulty")
    for line in [
        r"IMPLEMENTATION +ROUTE +PASSED +FAILED +SKIPPED +RESULT",
        r"silu.plain +vendor +[1-9]\d* +0 +\d+ +ok",
        r"silu.nan +vendor +\d+ +2 +\d+ +FAILED",
        r"silu.shy +vendor +0 +0 +\d+ +NOT CHECKED",
        r"silu.generic +3 +npu:0 has no float64",
        r"silu.short failed:\n  silu\(f32\[5,67\]\)\n    element \[4,66\] is .*",
        r"  and \d+ more, which --json lists",
        r"npu:0: \d+ passed, \d+ failed, \d+ skipped; 1 of 14 implementations not checked",
    ]:
        assert re.search(f"^{line}$", text, re.MULTILINE), line


@pytest.mark.parametrize(("fault", "reason"), [("idle", "element"), ("trap", "the kernel trapped")])
def test_a_broken_driver_fails_only_its_kernels(gems, mock, fault, reason):
    report, _ = gems.failed("check", "silu", "--json", MOCK=fault)
    assert list(results(report).values()) == ["failed", "failed", "passed"]
    assert reason in reasons(report, "silu.generic", "failed")["silu(f32[5,67])"]


@pytest.mark.parametrize("policy", ["warn", "error"])
def test_what_an_implementation_passes_on_may_fall_back(gems, mock, policy):
    report = gems.json("check", "silu", MOCK="plain native", GEMS_FALLBACK=policy)
    assert results(report)["silu.forward"] == "passed"
    assert results(report)["silu.generic"] == "skipped"


def test_operator_from_outside(gems, mock):
    report, _ = gems.failed("check", "scale", "--json", MOCK="outside")
    assert results(report) == {
        "scale.default": "failed",
        "scale.plain": "passed",
        "scale.host": "passed",
    }
    assert all("factor=" in call for call in reasons(report, "scale.default", "failed"))
    calls = reasons(report, "scale.host", "passed")
    assert "scale(f32[5,67] transposed, factor=0.75)" in calls
    assert all(re.match(r"scale\(f32\[\d+,\d+\]", call) for call in calls)


def test_a_reference_that_fails(gems, mock):
    report, message = gems.failed("check", "baseless", "--json", MOCK="outside")
    assert "baseless.reference" in message
    assert reasons(report, "baseless.plain", "skipped") == {None: "the reference fails"}


@pytest.mark.parametrize(
    ("line", "env", "reason"),
    [
        ("unproven", {}, "the operator has no reference"),
        ("fussy", {}, "the operator refuses every such call"),
        ("scale --device cpu", {}, "cpu:0 has no other implementation"),
        ("silu --device cpu", {"GEMS_JIT": "off", "GEMS_CACHE_DIR": "empty"}, "GEMS_JIT=off"),
        ("silu --device cpu", {"GEMS_EXCLUDE_OPS": "silu"}, "filter leaves silu out"),
    ],
)
def test_to_check_nothing_is_no_pass(gems, mock, line, env, reason):
    report, message = gems.failed("check", *line.split(), "--json", MOCK="outside", **env)
    assert "nothing was checked" in message
    assert set(results(report).values()) == {"skipped"}
    assert all(reason in case["reason"] for case in report["cases"])


def test_missing_device(gems):
    assert "no usable device mlu:0" in gems.error(1, "check", GEMS_VENDOR="cambricon")
