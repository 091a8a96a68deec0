"""`gems explain`, and that `gems run` does what it says."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose


def test_explain_json(gems):
    assert gems.json("explain", "copy", "f32[4,8]", "dtype=f16") == {
        "op": "copy",
        "vendor": "cpu",
        "dispatch_key": gems.json("detect")["dispatch_key"],
        "route": "generic",
        "implementation": "copy.generic",
        "runnable": True,
        "obstacle": None,
        "rejected": [{"implementation": "copy.cpu", "reason": "it does not cast"}],
        "bundles": [],
        "outputs": [{"dtype": "f16", "shape": [4, 8]}],
    }


def test_explain_as_text(gems):
    assert gems.text("explain", "softmax", "f64[4,8]", GEMS_VENDOR="cambricon") == (
        "softmax(f64[4,8]) -> f64[4,8]\n"
        "\n"
        "vendor          cambricon (dispatch key PrivateUse1)\n"
        "rejected        softmax.generic: mlu:0 has no float64\n"
        "route           host: the tensors are copied to the CPU, and the result back\n"
        "implementation  softmax.generic, on the CPU\n"
        "runnable        no: cambricon has no usable device mlu:0 here: it needs a plug-in that "
        "brings its\n"
        "                driver, and none is loaded.\n"
    )


@pytest.mark.parametrize(
    ("vendor", "line", "route"),
    [
        ("nvidia", "softmax f64[4,8]", "generic"),
        ("cambricon", "softmax f32[4,8]", "generic"),
        ("aipu", "softmax bf16[4,8]", "emulated"),
        ("enflame", "argmax f32[4,8]", "host"),
        ("enflame", "argmax x.npy", "host"),
    ],
)
def test_explain_needs_no_device(gems, x, vendor, line, route):
    report = gems.json("explain", *line.split(), "--vendor", vendor)
    assert (report["vendor"], report["route"], report["runnable"]) == (vendor, route, False)
    assert report == gems.json("explain", *line.split(), GEMS_VENDOR=vendor)


@pytest.mark.parametrize(("arch", "route"), [("sm_75", "emulated"), ("sm_80", "generic")])
def test_an_arch_can_lack_bf16(gems, arch, route):
    report = gems.json("explain", "softmax", "bf16[4,8]", "--vendor", "nvidia", "--arch", arch)
    assert (report["route"], report["implementation"]) == (route, f"softmax.{route}")


def test_explain_another_arch(gems):
    words = ["explain", "silu", "f32[4]", "--arch"]
    assert gems.json(*words, "x86-64", GEMS_CPU_ARCH="x86-64")["runnable"]
    assert "not x86-64-v3" in gems.json(*words, "x86-64-v3", GEMS_CPU_ARCH="x86-64")["obstacle"]


@pytest.mark.parametrize(
    ("line", "env", "route"),
    [
        ("copy x.npy", {}, "vendor"),
        ("copy fortran.npy", {}, "generic"),
        ("copy x.npy dtype=bf16", {"GEMS_DISABLE_TYPES": "bf16"}, "emulated"),
        ("silu x.npy", {"GEMS_DISABLE_TYPES": "fp64,bf16,int64"}, "generic"),
        ("sum x.npy dtype=f64", {"GEMS_DISABLE_TYPES": "fp64"}, "reference"),
        ("argmax x.npy", {"GEMS_DISABLE_TYPES": "int64"}, "reference"),
        ("silu x.npy", {"GEMS_JIT": "off"}, "reference"),
        ("silu x.npy", {"GEMS_COMPILER": "absent"}, "reference"),
        ("silu x.npy", {"GEMS_ONLY_OPS": "gelu, SILU"}, "generic"),
        ("silu x.npy", {"GEMS_ONLY_OPS": "gelu"}, "reference"),
        ("silu x.npy", {"GEMS_EXCLUDE_OPS": "gelu"}, "generic"),
        ("silu x.npy", {"GEMS_EXCLUDE_OPS": "gelu,silu"}, "reference"),
        ("silu x.npy", {"GEMS_ONLY_OPS": "silu", "GEMS_EXCLUDE_OPS": "silu"}, "reference"),
        ("copy x.npy", {"GEMS_EXCLUDE_OPS": "copy.cpu"}, "generic"),
    ],
)
def test_run_takes_the_explained_route(gems, x, line, env, route):
    np.save("fortran.npy", np.asfortranarray(x))
    assert gems.json("explain", *line.split(), **env)["route"] == route
    report = gems.json("run", *line.split(), GEMS_FALLBACK="allow", **env)
    assert report["route"] == route
    usual = gems.json("run", *line.split())
    assert_allclose(report["outputs"][0]["values"], usual["outputs"][0]["values"], rtol=1e-6)


def test_fallback_warns_by_default(gems, sample):
    sample("d.npy", 4, dtype=np.float64)
    report, warning = gems.warned("run", "softmax", "d.npy", GEMS_DISABLE_TYPES="fp64")
    assert (report["route"], report["kernels_compiled"]) == ("reference", 0)
    assert "[softmax] cpu:0 has no float64, so the call takes the slower route" in warning


def test_an_operator_that_is_left_out_says_so(gems, x):
    _, warning = gems.warned("run", "silu", "x.npy", GEMS_EXCLUDE_OPS="silu")
    assert "The operator filter leaves silu out" in warning


@pytest.mark.parametrize(
    ("variable", "typo", "name"),
    [
        ("GEMS_ONLY_OPS", "sofmax", "softmax"),
        ("GEMS_EXCLUDE_OPS", "sofmax", "softmax"),
        ("GEMS_EXCLUDE_OPS", "copy.cup", "copy.cpu"),
    ],
)
def test_a_typo_in_an_operator_list_warns(gems, x, variable, typo, name):
    env = {variable: f"copy,{typo}" if variable == "GEMS_ONLY_OPS" else typo}
    report, warning = gems.warned("run", "copy", "x.npy", **env)
    assert report["route"] == "vendor"
    assert f"{variable} names '{typo}'" in warning
    assert f"Did you mean '{name}'?" in warning


def test_fallback_can_be_forbidden(gems, sample):
    sample("d.npy", 4, dtype=np.float64)
    Path("y.npy").write_text("precious")
    env = {"GEMS_DISABLE_TYPES": "fp64", "GEMS_FALLBACK": "error"}
    refusal = (
        "[softmax] cpu:0 has no float64. Cast the input to float32, or set GEMS_FALLBACK=allow."
    )

    assert refusal in gems.error(1, "run", "softmax", "d.npy", "-o", "y.npy", **env)
    assert Path("y.npy").read_text() == "precious"
    report = gems.json("explain", "softmax", "d.npy", **env)
    assert (report["route"], report["implementation"], report["runnable"]) == ("none", None, False)
    assert report["obstacle"] == refusal
    assert "none: nothing may serve this call" in gems.text("explain", "softmax", "d.npy", **env)


@pytest.mark.parametrize("line", ["silu x.npy", "add 1 2"])
def test_named_vendor_with_no_device(gems, x, line):
    words = ["run", *line.split()]
    message = gems.error(1, *words, GEMS_VENDOR="cambricon")
    for part in ["mlu:0", "needs a plug-in", "`gems explain`", "--device cpu"]:
        assert part in message
    assert gems.json(*words, "--device", "cpu", GEMS_VENDOR="cambricon")["device"] == "cpu:0"
    assert gems.json(*words, GEMS_VENDOR="cambricon", GEMS_DEVICE="cpu")["device"] == "cpu:0"


def test_device_option_outranks_the_variable(gems, x):
    words = ["run", "copy", "x.npy", "--device"]
    assert gems.json(*words, "cpu", GEMS_DEVICE="mlu:0")["device"] == "cpu:0"
    assert "no usable device cpu:1" in gems.error(1, *words, "cpu:1", GEMS_DEVICE="cpu")


def test_cpu_stands_in_for_a_vendor_that_was_only_detected(gems, x):
    gems.script("cnmon", "echo 'Card 0: MLU370'")
    if gems.json("detect", GEMS_VENDOR=None)["source"] == "quick":
        pytest.skip("this machine's own accelerator is found before any probe runs")
    words = ["run", "silu", "x.npy"]

    report, warning = gems.warned(*words, GEMS_VENDOR=None)
    assert (report["device"], report["route"]) == ("cpu:0", "generic")
    assert "cambricon has no usable device" in warning
    assert "The CPU stands in." in warning
    assert gems.json(*words, GEMS_VENDOR=None, GEMS_FALLBACK="allow")["device"] == "cpu:0"
    assert "set GEMS_DEVICE=cpu" in gems.error(1, *words, GEMS_VENDOR=None, GEMS_FALLBACK="error")
