"""What `gems run` prints."""

import ast
import json
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose


def printed(gems, array):
    np.save("a.npy", array)
    text = gems.text("run", "copy", "a.npy")
    return text[text.index("\n\n") + 2 : text.index("\n\ndevice")]


def test_first_command_of_the_readme(gems):
    example = gems.root / "examples/logits.npy"
    call, values, facts = gems.text("run", "softmax", example).split("\n\n")
    assert call == "softmax(f32[4,8]) -> f32[4,8]"
    e = np.exp(np.load(example))
    assert_allclose(ast.literal_eval(values), e / e.sum(1, keepdims=True), atol=1e-6)
    assert re.fullmatch(
        r"device   cpu:0 \(\S+\)\n"
        r"route    generic\n"
        r"kernels  1 compiled, 0 from the cache\n"
        r"time     [\d.]+ ms, of which [\d.]+ ms compiling\n",
        facts,
    )
    assert "0 compiled, 1 from the cache" in gems.text("run", "softmax", example)


@pytest.mark.parametrize(
    ("array", "text"),
    [
        (2.5, "2.5"),
        (np.zeros((3, 0)), "[]"),
        ([True, False], "[ true, false]"),
        ([-(2**63), 1], "[-9223372036854775808,                    1]"),
        ([[1.5, -20.25], [0, np.nan]], "[[  1.50, -20.25],\n [  0.00,    nan]]"),
        ([np.inf, -np.inf, -0.0], "[ inf, -inf, -0.0]"),
        (np.float32([0.1, 1 / 3]), "[0.100000, 0.333333]"),
        ([1000, 0.001], "[1000.000,    0.001]"),
        ([1.25e-9, 3], "[1.25e-09, 3.00e+00]"),
        ([5e-324, 1.5e300], "[4.94066e-324, 1.50000e+300]"),
    ],
)
def test_elements(gems, array, text):
    assert printed(gems, array) == text


@pytest.mark.parametrize("shape", [(2, 2, 3), (1001,), (40, 40), (7, 2, 100), (2, 60)])
def test_nesting_and_elision_are_numpys(gems, shape):
    array = np.arange(np.prod(shape)).reshape(shape)
    assert printed(gems, array) == np.array2string(array, separator=", ", max_line_width=100)


def test_with_an_output_no_elements_are_printed(gems, x):
    _, facts = gems.text("run", "copy", "x.npy", "-o", "y.npy").split("\n\n")
    assert facts.startswith("device")
    assert facts.endswith("saved    y.npy\n")


def test_json(gems, x):
    report = gems.json("run", "sum", "x.npy", 0, "-o", "y.npy")
    assert report.pop("seconds") >= report.pop("compile_seconds") > 0
    assert report == {
        "op": "sum",
        "device": "cpu:0",
        "route": "generic",
        "kernels_compiled": 1,
        "bundle_hits": 0,
        "outputs": [{"dtype": "f32", "shape": [8], "path": "y.npy"}],
    }


@pytest.mark.parametrize(
    ("array", "values"),
    [
        (np.float32([[0.1], [-2]]), [[float(np.float32(0.1))], [-2.0]]),
        ([np.nan, np.inf, -np.inf], ["nan", "inf", "-inf"]),
        (2**63 - 1, 2**63 - 1),
        ([True, False], [True, False]),
        (np.zeros((10**12, 0)), []),
    ],
)
def test_json_values_are_exact(gems, array, values):
    np.save("a.npy", array)
    [output] = gems.json("run", "copy", "a.npy")["outputs"]
    assert output["path"] is None
    assert output["shape"] == list(np.shape(array))
    assert repr(output["values"]) == repr(values)  # Since True == 1 == 1.0.


def test_trace(gems, x):
    assert gems.text("run", "sum", "x.npy", 0, "--trace", "t.json").endswith("trace    t.json\n")
    [event] = json.loads(Path("t.json").read_text())["traceEvents"]
    assert (event["name"], event["ph"]) == ("sum", "X")
    assert event["dur"] > 0
    assert event["args"] == {
        "inputs": ["f32[4,8]"],
        "output": "f32[8]",
        "device": "cpu:0",
        "route": "generic",
        "implementation": "sum.generic",
    }


def test_a_bad_trace_file_is_refused_before_any_work(gems, x):
    words = ["run", "silu", "x.npy", "-o", "y.npy", "--trace", "absent/t.json"]
    assert "Cannot write 'absent/t.json'" in gems.error(1, *words)
    assert [path.name for path in gems.folder.iterdir()] == ["x.npy"]


@pytest.mark.parametrize(("dtype", "route"), [(np.float32, "generic"), (np.float64, "host")])
def test_device_with_its_own_memory_and_queue(gems, mock, x, dtype, route):
    np.save("a.npy", np.asfortranarray(x, dtype))
    report = gems.json("run", "mul", "a.npy", 2, "--device", "npu:1", GEMS_FALLBACK="allow")
    assert (report["device"], report["route"]) == ("npu:1", route)
    assert report["outputs"][0]["values"] == (2 * x).tolist()
    assert gems.result("mul", "a.npy", 2, GEMS_FALLBACK="allow").tolist() == (2 * x).tolist()


def test_time_includes_the_queued_work(gems, mock, x):
    """The mock's kernel sleeps for this long, and starts only when someone waits for it."""
    report = gems.json("run", "silu", "x.npy", MOCK="slow")
    assert report["seconds"] - report["compile_seconds"] >= 0.2


def test_failure_of_queued_work_leaves_no_file(gems, mock, x):
    words = ["run", "silu", "x.npy", "-o", "y.npy", "--trace", "t.json"]
    assert "the kernel trapped" in gems.error(1, *words, MOCK="trap")
    assert not Path("y.npy").exists()
    assert not Path("t.json").exists()
