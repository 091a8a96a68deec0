"""`device_print`, `device_assert` and the bounds check."""

import concurrent.futures
import contextlib
import io

import pytest
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import gems
from tests.triton.support import assert_same, line_of, sample


def test_device_print(capsys):
    @triton.jit
    def kernel(x):
        tl.device_print("value", tl.load(x + tl.arange(0, 2)))
        tl.device_print("bits", tl.full((), 0xABCDEF, tl.int32), hex=True)
        print("unsigned", tl.full((), 200, tl.uint8))

    kernel[(1,)](torch.tensor([1.5, -2.25]))
    lines = capsys.readouterr().out.splitlines()
    expected = [("value", "1.5"), ("value", "-2.25"), ("bits", "abcdef"), ("unsigned", "200")]
    for line, (prefix, value) in zip(lines, expected, strict=True):
        assert value in line.partition(prefix)[2]


def test_a_prefix_that_looks_like_ir_is_printed_as_it_is(capsys):
    prefix = '"\\ %x: !tt.ptr<f32> {tt.divisibility = 16 : i32} loc(%n)'

    @triton.jit
    def kernel(prefix: tl.constexpr):
        tl.device_print(prefix, tl.program_id(0))

    kernel[(1,)](prefix)
    assert prefix in capsys.readouterr().out


@triton.jit
def check_positive(x, n):
    i = tl.arange(0, 8)
    tl.device_assert(tl.load(x + i) > 0, "x must be positive", mask=i < n)


def test_device_assert():
    x = torch.tensor([1, 2, 3, 4, 5, -6, 7, 8])
    check_positive[(1,)](x, 8)
    check_positive[(1,)](x, 5, debug=True)
    with pytest.raises(gems.KernelError, match="x must be positive") as failure:
        check_positive[(4,)](x, 8, debug=True)
    assert line_of(check_positive, "device_assert") in str(failure.value)
    check_positive[(4,)](x.abs(), 8, debug=True)


def test_prints_come_before_the_fault_on_any_thread():
    @triton.jit(debug=True)
    def kernel(x):
        tl.device_print("last words")
        tl.device_assert(tl.load(x) > 0, "x must be positive")

    def printed():
        with contextlib.redirect_stdout(io.StringIO()) as text, pytest.raises(gems.KernelError):
            kernel[(1,)](torch.zeros(1))
        return text.getvalue()

    with concurrent.futures.ThreadPoolExecutor() as pool:
        assert "last words" in pool.submit(printed).result()


def test_debugging_for_every_kernel(monkeypatch):
    monkeypatch.setattr(triton.knobs.runtime, "debug", True)  # What TRITON_DEBUG=1 sets.
    with pytest.raises(gems.KernelError, match="x must be positive"):
        check_positive[(1,)](torch.zeros(8).long(), 8)


def test_overflow_is_found_when_debugging():
    @triton.jit(debug=True)
    def kernel(x):
        tl.store(x, tl.load(x) * 2)

    with pytest.raises(gems.KernelError, match="overflow"):
        kernel[(1,)](torch.tensor([2**30]).int())


@triton.jit
def gather_eight(x, out, stride):
    i = tl.arange(0, 8)
    value = tl.load(x + i * stride)
    tl.store(out + i, value)


def test_the_bounds_check_reaches_kernels_that_triton_has_cached():
    x, out = sample(64), torch.empty(8)
    gather_eight[(1,)](x[:28:4], out, 4)
    with gems.configured(check_bounds=True):
        gather_eight[(1,)](x[:32:4], out, 4)
        with pytest.raises(gems.KernelError, match=line_of(gather_eight, "tl.load")):
            gather_eight[(1,)](x[:28:4], out, 4)
        with pytest.raises(gems.KernelError, match=line_of(gather_eight, "tl.store")):
            gather_eight[(1,)](x, out[:7], 4)
    gather_eight[(1,)](x[:28:4], out, 4)
    assert_same(out, x[:32:4])


def test_bounds_of_reinterpreted_tensors():
    x, out = sample(15), torch.empty(8)
    with gems.configured(check_bounds=True):
        gather_eight[(1,)](triton.reinterpret(x.view(torch.uint8), tl.float32), out, 2)
        assert_same(out, x[::2])
        with pytest.raises(gems.KernelError):
            gather_eight[(1,)](triton.reinterpret(x[:14].view(torch.uint8), tl.float32), out, 2)


def test_bounds_of_descriptors():
    @triton.jit
    def kernel(target):
        target.store([0], tl.zeros((16,), tl.float32))

    x = torch.ones(16)
    with gems.configured(check_bounds=True):
        kernel[(1,)](TensorDescriptor.from_tensor(x[:12], [16]))
        with pytest.raises(gems.KernelError, match=line_of(kernel, "store")):
            kernel[(1,)](TensorDescriptor(x[:12], [13], [1], [16]))


def test_a_bare_address_has_no_bounds():
    x = sample(16)
    kernel = gather_eight.warmup(x, x, 2, grid=(1,))
    with gems.configured(check_bounds=True), pytest.raises(ValueError, match="only an address"):
        kernel[1, 1, 1](x.data_ptr(), x, 2)


def test_the_bounds_of_a_tensor_of_gems():
    x, out = torch.arange(16.0), gems.empty([8], device="cpu")
    with gems.configured(check_bounds=True):
        gather_eight[(1,)](gems.from_dlpack(x[::2]), out, 2)
        assert out.tolist() == x[::2].tolist()
        with pytest.raises(gems.KernelError, match="argument 'x'"):
            gather_eight[(1,)](gems.from_dlpack(x[:14:2]), out, 2)
