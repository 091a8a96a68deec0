"""The files that `gems run` reads and writes."""

import io
import json
import os
import resource
import struct
from pathlib import Path

import numpy as np
import pytest
from numpy.lib import format as npy
from numpy.testing import assert_array_equal
from safetensors import deserialize
from safetensors.numpy import load_file, save, save_file


def npy_bytes(array, version=None):
    stream = io.BytesIO()
    npy.write_array(stream, array, version)
    return stream.getvalue()


def npy_header(shape):
    stream = io.BytesIO()
    npy.write_array_header_1_0(stream, {"descr": "<f4", "fortran_order": False, "shape": shape})
    return stream.getvalue()


BLOCK = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize(
    "array",
    [BLOCK, np.asfortranarray(BLOCK), BLOCK.astype(">f4"), np.array(7, "f4"), BLOCK[:, :0]],
    ids=["plain", "fortran", "big-endian", "0-dim", "empty"],
)
def test_npy_layouts(gems, version, array):
    Path("a.npy").write_bytes(npy_bytes(array, version))
    assert_array_equal(gems.result("add", "a.npy", 1), (array + 1).astype("f4"), strict=True)


@pytest.mark.parametrize("code", ["?", "u1", "i1", "i2", "i4", "i8", "f2", "f4", "f8"])
def test_npy_types(gems, code):
    np.save("a.npy", BLOCK.astype(">" + code))
    assert_array_equal(gems.result("copy", "a.npy"), BLOCK.astype(code), strict=True)


def test_safetensors_output_keeps_the_other_tensors(gems):
    save_file({"a.weight": BLOCK, "b": BLOCK[0]}, "m.safetensors")
    gems.text("run", "mul", "m.safetensors:a.weight", "m.safetensors:b", "-o", "m.safetensors:c")
    tensors = load_file("m.safetensors")
    assert set(tensors) == {"a.weight", "b", "c"}
    assert_array_equal(tensors["a.weight"], BLOCK)
    assert_array_equal(tensors["c"], BLOCK * BLOCK[0])


def bf16_bytes(array):
    return (array.view(np.uint32) >> 16).astype(np.uint16).tobytes()


def test_bf16_in_safetensors(gems):
    entry = {"dtype": "BF16", "shape": BLOCK.shape, "data_offsets": [0, 2 * BLOCK.size]}
    header = json.dumps({"w": entry}).encode()
    Path("m.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + bf16_bytes(BLOCK))

    gems.text("run", "mul", "m.safetensors:w", "-0.5", "-o", "y.safetensors:y")
    [(name, saved)] = deserialize(Path("y.safetensors").read_bytes())
    assert (name, saved["dtype"], saved["shape"]) == ("y", "BF16", [2, 3, 4])
    assert saved["data"] == bf16_bytes(BLOCK * -0.5)


BAD_FILES = {
    "absent.npy": (None, "No such file or directory"),
    "nothing.npy": (b"", "it is empty"),
    "text.npy": (b"1,2,3\n4,5,6\n", "it is not a .npy file"),
    "cut-header.npy": (npy_bytes(BLOCK)[:40], "it is cut short"),
    "cut-data.npy": (npy_bytes(BLOCK)[:-1], "takes 96 bytes, and 95 are left"),
    "long.npy": (npy_bytes(BLOCK) + b"??", "2 bytes follow"),
    "terabytes.npy": (npy_header((10**6, 10**6)), "takes 4000000000000 bytes, and 0 are left"),
    "overflow.npy": (npy_header((2**40, 2**40)), "has too many elements"),
    "complex.npy": (npy_bytes(BLOCK.astype("c8")), "Convert them with astype()"),
    "pickled.npy": (npy_bytes(BLOCK.astype(object)), "Convert them with astype()"),
    "archive.npz": (b"PK\3\4" + bytes(40), "it is a zip archive"),
    "cut.safetensors:w": (save({"w": BLOCK})[:-1], "it is cut short"),
    "u16.safetensors:w": (save({"w": BLOCK.astype("u2")}), "has the element type U16"),
    "m.safetensors:wieght": (save({"weight": BLOCK}), "Did you mean 'weight'?"),
    "two.safetensors": (save({"a": BLOCK, "b": BLOCK}), "Choose one with FILE:NAME"),
}


@pytest.mark.parametrize("spec", BAD_FILES)
def test_bad_input_leaves_the_output_whole(gems, spec):
    contents, cause = BAD_FILES[spec]
    path = Path(spec.partition(":")[0])
    if contents is not None:
        path.write_bytes(contents)
    Path("y.npy").write_text("precious")

    message = gems.error(1, "run", "silu", spec, "-o", "y.npy")
    assert f"Cannot read '{path}'" in message
    assert cause in message
    assert Path("y.npy").read_text() == "precious"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-o y.txt", "its extension is unknown"),
        ("-o absent/y.npy", "there is no folder 'absent'"),
        ("-o y.npy dtype=bf16", ".npy has no bf16. Give a .safetensors file"),
    ],
)
def test_bad_output_is_refused_before_any_work(gems, x, words, cause):
    assert cause in gems.error(1, "run", "softmax", "x.npy", *words.split())
    assert [path.name for path in gems.folder.iterdir()] == ["x.npy"]  # No kernel was cached.


def test_failed_write_leaves_the_output_whole(gems, x):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    Path("y.npy").write_text("precious")
    message = gems.error(1, "run", "copy", "x.npy", "-o", "y.npy", preexec_fn=limit_file_size)
    assert "Cannot write 'y.npy': File too large." in message
    assert Path("y.npy").read_text() == "precious"
    assert {path.name for path in gems.folder.iterdir()} == {"x.npy", "y.npy"}


def test_output_can_replace_the_input(gems, x):
    gems.text("run", "mul", "x.npy", 2, "-o", "x.npy")
    assert_array_equal(np.load("x.npy"), 2 * x)


def test_name_that_is_not_utf8(gems, x):
    name = os.fsdecode(b"caf\xe9.npy")
    report = gems.json("run", "copy", "x.npy", "-o", name)
    assert report["outputs"][0]["path"] == "caf\ufffd.npy"
    assert_array_equal(np.load(name), x)
