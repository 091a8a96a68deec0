"""Reductions, scans, sorting and histograms."""

import numpy as np
import pytest
import torch
import triton
import triton.language as tl

from tests.triton.support import INF, NAN, REALS, SIGNED, check, sample, usual

AXES = usual([0, 1, 2], 0, 2)


@pytest.mark.parametrize("axis", AXES)
@pytest.mark.parametrize("dtype", usual(REALS + SIGNED, torch.float32, torch.int8))
def test_reductions(dtype, axis):
    x = sample((4, 8, 32), torch.int8, -3, 3).to(dtype)  # Sums are exact, and there are ties.
    expected = {
        f"tl.sum(x, {axis}).to(x.dtype)": x.sum(axis).to(dtype),
        f"tl.max(x, {axis}, keep_dims=True).to(x.dtype)": x.amax(axis, keepdim=True),
        f"tl.min(x, {axis}).to(x.dtype)": x.amin(axis),
        f"tl.argmax(x, {axis})": x.argmax(axis).int(),
        f"tl.argmin(x, {axis})": x.argmin(axis).int(),
        f"tl.max(x, {axis}, return_indices=True)[0].to(x.dtype)": x.amax(axis),
        "tl.max(x).to(x.dtype)": x.max(),
    }
    check(expected, x=x)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_long_sums_of_halves_do_not_stall(dtype):
    x = sample((16384, 2), torch.int8, 1, 3).to(dtype)  # Every sum is exact in float32.
    row = x[:, 0].contiguous()
    expected = {
        "tl.sum(row, 0)": row.double().sum(),
        "tl.sum(x, 0)": x.double().sum(0),
        "tl.cumsum(row, 0).to(x.dtype)": row.double().cumsum(0),
    }
    check({expression: value.to(dtype) for expression, value in expected.items()}, x=x, row=row)


def test_a_long_product_of_halves_is_rounded_once():
    x = torch.full((4096,), 1 + 2**-10, dtype=torch.float16)
    check({"tl.cumprod(x, 0)": x.double().cumprod(0).half()}, x=x, rtol=2**-10)


def test_reductions_of_bits():
    x, flags = sample((8, 16), torch.uint32), sample((8, 4), torch.bool)
    expected = {
        "tl.xor_sum(x, 1)": np.bitwise_xor.reduce(x.numpy(), 1),
        "tl.reduce_or(x >> 20, 0)": np.bitwise_or.reduce(x.numpy() >> 20, 0),
        "tl.max(x, 1)": x.numpy().max(1),
        "tl.reduce_or(flags, 1)": flags.any(1),
        "tl.sum(flags, 0).to(tl.int64)": flags.sum(0),
    }
    check(expected, x=x, flags=flags)


def test_max_passes_over_nan():
    x = torch.tensor([[1, NAN, 3, -INF], [-INF] * 4])
    check({"tl.max(x, 1)": torch.tensor([3, -INF])}, x=x)


def test_softmax():
    x = sample((8, 32))
    expected = {"tl.softmax(x, 0)": x.softmax(0), "tl.softmax(row, 0)": x[0].softmax(0)}
    check(expected, x=x, row=x[0], rtol=1e-6)


@triton.jit
def merge_moments(count_a, mean_a, spread_a, count_b, mean_b, spread_b):
    count = count_a + count_b
    step = mean_b - mean_a
    spread = spread_a + spread_b + step * step * count_a * count_b / count
    return count, mean_a + step * count_b / count, spread


@pytest.mark.parametrize("axis", [0, 1])
def test_reduction_of_several_operands(axis):
    x = sample((16, 64))
    moments = f"tl.reduce((tl.full(x.shape, 1, tl.int32), x, x * 0), {axis}, merge)"
    expected = {
        f"{moments}[1]": x.mean(axis),
        f"{moments}[2] / {x.shape[axis]}": x.var(axis, correction=0),
    }
    check(expected, x=x, merge=merge_moments, atol=2e-6)


@triton.jit
def larger_in_size(a, b):
    if tl.abs(a) > tl.abs(b):
        return a
    return b


def test_combiner_with_branches():
    x = sample((4, 32))
    largest = x.gather(1, x.abs().cummax(1).indices)
    expected = {"tl.reduce(x, 1, f)": largest[:, -1], "tl.associative_scan(x, 1, f)": largest}
    check(expected, x=x, f=larger_in_size)


@pytest.mark.parametrize("axis", AXES)
@pytest.mark.parametrize("dtype", usual([torch.float32, torch.float64, torch.int64], torch.float32))
def test_scans(dtype, axis):
    x = sample((4, 8, 32), torch.int8, -2, 2).to(dtype)
    expected = {
        f"tl.cumsum(x, {axis})": x.cumsum(axis),
        f"tl.cumsum(x, {axis}, reverse=True)": x.flip(axis).cumsum(axis).flip(axis),
        f"tl.cumprod(x, {axis})": x.cumprod(axis),
    }
    check(expected, x=x)


@triton.jit
def then(scale_a, shift_a, scale_b, shift_b):
    return scale_a * scale_b, shift_a * scale_b + shift_b


@pytest.mark.parametrize("reverse", [False, True])
def test_scan_that_does_not_commute(reverse):
    scale, shift = sample((4, 64), torch.int32), sample((4, 64), torch.int32, seed=1)
    state, states = torch.zeros(4, dtype=torch.int32), torch.empty_like(scale)
    for step in reversed(range(64)) if reverse else range(64):
        state = states[:, step] = state * scale[:, step] + shift[:, step]
    expected = {
        f"tl.associative_scan((a, b), 1, then, {reverse})[1]": states,
        f"tl.associative_scan((a.T, b.T), 0, then, {reverse})[1]": states.T,
    }
    check(expected, a=scale, b=shift, then=then)


@pytest.mark.parametrize("dtype", usual([torch.float32, torch.int32, torch.float16], torch.float32))
def test_sorting(dtype):
    x = sample((4, 16), dtype)
    rising = x.sort().values
    hill = torch.cat([rising[:, 0::2], rising[:, 1::2].flip(1)], 1)
    expected = {
        "tl.sort(x)": rising,
        "tl.sort(x, descending=True)": rising.flip(1),
        "tl.topk(x, 4).to(x.dtype)": x.topk(4).values,
        "tl.bitonic_merge(hill)": rising,
    }
    check(expected, x=x, hill=hill)


@pytest.mark.slow
def test_long_sort():
    x = sample(1024)
    check({"tl.sort(x)": x.sort().values}, x=x)


def test_histogram():
    x = sample(256, torch.int32, 0, 15)
    expected = {
        "tl.histogram(x, 16)": x.bincount(minlength=16).int(),
        "tl.histogram(x, 64, mask=x % 3 == 0)": x[x % 3 == 0].bincount(minlength=64).int(),
        "tl.histogram(x - 2, 4)": x.bincount()[2:6].int(),
    }
    check(expected, x=x)


@triton.jit
def common_divisor(a, b):
    while a != b:  # For ever, if just one of them is 0.
        a, b = tl.minimum(a, b), tl.abs(a - b)
    return a


@pytest.mark.parametrize("axis", [0, 1])
def test_a_combiner_that_loops_sees_only_the_tiles_values(axis):
    x = sample((4, 64), torch.int32, 1, 20) * 6
    expected = {
        f"tl.reduce(x, {axis}, gcd)": np.gcd.reduce(x.numpy(), axis),
        f"tl.associative_scan(x, {axis}, gcd)": np.gcd.accumulate(x.numpy(), axis),
    }
    check(expected, x=x, gcd=common_divisor)
