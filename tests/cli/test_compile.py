"""`gems compile`."""

import ctypes
import struct
from pathlib import Path

import pytest

KERNEL = """\
module {
  tt.func public @twice(%x: !tt.ptr<f32>) {
    %lanes = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
    %base = tt.splat %x : !tt.ptr<f32> -> tensor<64x!tt.ptr<f32>>
    %at = tt.addptr %base, %lanes : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
    %old = tt.load %at : tensor<64x!tt.ptr<f32>>
    %new = arith.addf %old, %old : tensor<64xf32>
    tt.store %at, %new : tensor<64x!tt.ptr<f32>>
    tt.return
  }
}
"""
TO_CPU = ["--target", "cpu", "-o", "k.so"]


@pytest.fixture(autouse=True)
def kernel(gems):
    Path("k.ttir").write_text(KERNEL)


def exports(path, kernel):
    return hasattr(ctypes.CDLL(Path(path).resolve()), f"gems_kernel_{kernel}")


def test_file(gems):
    assert gems.json("compile", "k.ttir", *TO_CPU) == {
        "target": "cpu",
        "outputs": [{"path": "k.so", "bytes": Path("k.so").stat().st_size}],
    }
    assert exports("k.so", "twice")


def test_file_saved_on_windows(gems):
    Path("k.ttir").write_text(KERNEL, encoding="utf-8-sig", newline="\r\n")
    gems.text("compile", "k.ttir", *TO_CPU)
    assert exports("k.so", "twice")


def test_operator_with_an_absent_vendor(gems):
    text = gems.text(
        "compile", "softmax", "f64[64,1024]", "dim=0", *TO_CPU, GEMS_VENDOR="cambricon"
    )
    assert text == f"k.so: {Path('k.so').stat().st_size} bytes for cpu\n"
    assert exports("k.so", "softmax")


def test_the_arch_decides_the_code(gems):
    archs = ["x86-64", "x86-64-v3", "x86-64-v4"]
    for arch in archs:
        gems.text("compile", "k.ttir", "--target", f"cpu:{arch}", "-o", arch)
    assert len({Path(arch).read_bytes() for arch in archs}) == len(archs)


def test_aarch64_needs_none_of_its_libraries_here(gems):
    words = ["compile", "tan", "f32[1000]", "--target"]
    codes = set()
    for target in ("cpu:aarch64", "arm:aarch64", "arm"):
        gems.text(*words, target, "-o", "k.so")
        codes.add(Path("k.so").read_bytes())
    [code] = codes
    shared_object, aarch64 = 3, 183
    assert struct.unpack_from("<HH", code, 16) == (shared_object, aarch64)
    assert b"Sleef_tanf4_u10advsimd\0" in code
    assert b"libsleef.so.3\0" in code


@pytest.mark.parametrize(
    ("target", "mark"),
    [
        ("cuda", b".target sm_80"),
        ("cuda:sm_75", b".version 6.3\n.target sm_75"),
        ("cuda:sm_103", b".version 8.6\n.target sm_100"),
        ("hip", b"amdgcn-amd-amdhsa--gfx942"),
        ("hip:gfx1100", b"amdgcn-amd-amdhsa--gfx1100"),
        ("xpu", b"\x03\x02\x23\x07\x00\x03\x01\x00"),  # SPIR-V 1.3.
        ("opencl", b"\x03\x02\x23\x07\x00\x03\x01\x00"),
    ],
)
def test_gpus_need_no_device(gems, target, mark):
    gems.text(
        "compile", "softmax", "f32[64,1000]", "--target", target, "-o", "k", GEMS_VENDOR="amd"
    )
    assert mark in Path("k").read_bytes()


def test_call_with_two_kernels(gems):
    report = gems.json("compile", "sum", "f32[10000000]", *TO_CPU)
    assert [output["path"] for output in report["outputs"]] == ["k.so", "k.2.so"]
    assert exports("k.so", "sum")
    assert exports("k.2.so", "sum")
    assert Path("k.so").read_bytes() != Path("k.2.so").read_bytes()


def test_no_file_is_replaced_unless_all_can_be(gems):
    Path("k.so").write_text("precious")
    Path("k.2.so").mkdir()
    assert "'k.2.so': it is a folder" in gems.error(1, "compile", "sum", "f32[10000000]", *TO_CPU)
    assert Path("k.so").read_text() == "precious"
    assert not list(gems.folder.glob(".*"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("softmax f32[0,8] --target cpu", "softmax(f32[0,8]) launches no kernel"),
        ("absent.ttir --target cpu", "Cannot read 'absent.ttir'"),
        ("bad.ttir --target cpu", "arith.bogus"),
        ("k.ttir --target hip:gfx999", "hip has no arch 'gfx999'"),
        ("silu f32[8] --target mlu", "'mlu'. It has those for cpu, cuda, hip, opencl, xpu."),
    ],
)
def test_failure_leaves_the_output_whole(gems, line, message):
    Path("bad.ttir").write_text(KERNEL.replace("arith.addf", "arith.bogus"))
    Path("k.so").write_text("precious")
    assert message in gems.error(1, "compile", *line.split(), "-o", "k.so")
    assert Path("k.so").read_text() == "precious"


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("cuda:sm_70", "nvidia has no arch 'sm_70'. Its archs are: sm_75, sm_8?, sm_90, sm_1??."),
        ("cuda:sm90", "nvidia has no arch 'sm90'"),
        ("hip:gfx803", "amd has no arch 'gfx803'"),
        ("xpu:dg3", "intel has no arch 'dg3'. Its archs are: xe, dg2"),
        ("opencl:simd4", "opencl has no arch 'simd4'"),
    ],
)
def test_an_unknown_arch_is_wrong_usage(gems, target, message):
    assert message in gems.error(2, "compile", "k.ttir", "--target", target, "-o", "k.so")


def test_source_is_not_overwritten(gems):
    message = gems.error(1, "compile", "k.ttir", "--target", "cpu", "-o", "./k.ttir")
    assert "it is the kernel's source" in message
    assert Path("k.ttir").read_text() == KERNEL


def test_jit_off(gems):
    assert "GEMS_JIT=off" in gems.error(1, "compile", "k.ttir", *TO_CPU, GEMS_JIT="off")
