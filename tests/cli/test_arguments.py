"""The ways to write an operator's arguments."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import save_file


@pytest.mark.parametrize(
    ("line", "dtype", "shape"),
    [
        ("silu 'f32[]'", "f32", []),
        ("silu ' Float16 [ 2, 3 ] '", "f16", [2, 3]),
        ("silu torch.bfloat16[0,3]", "bf16", [0, 3]),
        ("silu x.npy", "f32", [4, 8]),
        ("silu input=f64[2]", "f64", [2]),
        ("sum f32[2,3,4] dim=0,2", "f32", [3]),
        ("sum f32[2,3,4] 'dim=[0, 2]' keepdim=TRUE", "f32", [1, 3, 1]),
        ("sum f32[2,3,4] 'dim=(1,)' keepdim=0", "f32", [2, 4]),
        ("sum f32[2,3,4] [0,2] 1", "f32", [1, 3, 1]),
        ("sum f32[2,3,4] -1,-2", "f32", [2]),
        ("sum f32[2,3,4] dim=[]", "f32", []),
        ("sum f32[2,3,4] None true dtype=f16", "f16", [1, 1, 1]),
        ("sum keepdim=true dim=1 f32[2,3,4]", "f32", [2, 1, 4]),
        ("softmax f16[2,3] -1 float32", "f32", [2, 3]),
        ("gelu f32[2] approximate=none", "f32", [2]),
        ("layer_norm f32[2,8] 8 weight=f32[8] bias=None eps=1e-3", "f32", [2, 8]),
        ("add i8[2] 1", "i8", [2]),
        ("add i8[2] 1.0", "f32", [2]),
        ("add bool[2] true", "bool", [2]),
    ],
)
def test_forms(gems, x, line, dtype, shape):
    report = gems.json("explain", *shlex.split(line))
    assert report["outputs"] == [{"dtype": dtype, "shape": shape}]


@pytest.mark.parametrize(
    "number", ["-1", "+2", "-2.5e3", "-.5", "inf", "-inf", "-Infinity", "-nan"]
)
def test_numbers_are_not_options(gems, x, number):
    assert_array_equal(gems.result("mul", number, "x.npy"), np.float32(number) * x)


def test_a_number_can_stand_for_a_tensor(gems):
    result = gems.result("silu", "-1.5")
    assert (result.dtype, result.shape) == (np.float32, ())
    assert_allclose(result, -1.5 / (1 + np.exp(1.5)), rtol=1e-6)


@pytest.mark.parametrize(
    "line",
    [
        "x.npy 8 w.npy b.npy",
        "x.npy w.npy b.npy normalized_shape=8",
        "x.npy [8] b.npy weight=w.npy",
        "bias=b.npy x.npy --device cpu 8 w.npy 1e-5",
    ],
)
def test_positional_words_fill_what_is_not_named(gems, sample, x, line):
    w, b = sample("w.npy", 8), sample("b.npy", 8)
    expected = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * w + b
    assert_allclose(gems.result("layer_norm", *line.split()), expected, atol=1e-5)


@pytest.mark.parametrize("name", ["lr=0.1.npy", "input=3.npy", "step=2/x.npy", "x[0].npy"])
def test_odd_file_names(gems, sample, name):
    Path(name).parent.mkdir(exist_ok=True)
    array = sample(name, 3)
    assert_array_equal(gems.result("copy", name), array)
    assert_array_equal(gems.result("copy", f"input={name}"), array)


def test_equals_signs_in_safetensors_names(gems, x):
    save_file({"k=v[0]": x}, "lr=1.safetensors")
    assert_array_equal(gems.result("copy", "lr=1.safetensors:k=v[0]"), x)


def test_after_two_dashes_nothing_is_an_option(gems, sample):
    array = sample("-x.npy", 3)
    assert_array_equal(gems.result("copy", "--", "-x.npy"), array)
