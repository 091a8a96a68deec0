"""Layer norm and its gradients, and Welford's variance."""

import pytest
import torch
import triton
import triton.language as tl

from tests.support.accuracy import assert_close, exact, random
from tests.support.device import each_dtype


@triton.jit
def merge_moments(count_a, mean_a, squares_a, count_b, mean_b, squares_b):
    count = count_a + count_b
    share = tl.where(count == 0, 0.0, count_b / count)
    gap = mean_b - mean_a
    return count, mean_a + gap * share, squares_a + squares_b + gap * gap * count_a * share


@triton.jit
def layer_norm(
    x_ptr, weight_ptr, bias_ptr, y_ptr, mean_ptr, rstd_ptr, stride, width, eps, block: tl.constexpr
):
    """A row may be longer than a block."""
    row = tl.program_id(0)
    x_ptr += row * stride
    counts = tl.zeros([block], tl.float32)
    means = tl.zeros([block], tl.float32)
    squares = tl.zeros([block], tl.float32)
    for start in range(0, width, block):
        columns = start + tl.arange(0, block)
        inside = columns < width
        x = tl.load(x_ptr + columns, inside, other=0.0, eviction_policy="evict_last")
        counts, means, squares = merge_moments(
            counts, means, squares, inside.to(tl.float32), x.to(tl.float32), 0.0
        )
    _, mean, spread = tl.reduce((counts, means, squares), 0, merge_moments)
    rstd = tl.rsqrt(spread / width + eps)
    tl.store(mean_ptr + row, mean)
    tl.store(rstd_ptr + row, rstd)
    for start in range(0, width, block):
        columns = start + tl.arange(0, block)
        inside = columns < width
        x = tl.load(x_ptr + columns, inside, eviction_policy="evict_first").to(tl.float32)
        y = (x - mean) * rstd * tl.load(weight_ptr + columns, inside)
        tl.store(y_ptr + row * width + columns, y + tl.load(bias_ptr + columns, inside), inside)


@triton.jit
def layer_norm_backward(
    x_ptr, weight_ptr, dy_ptr, mean_ptr, rstd_ptr, dx_ptr, partial_ptr, stride, height, width,
    block_rows: tl.constexpr, block: tl.constexpr,
):  # fmt: skip
    """A few programs stride over the rows. Each leaves its own sums for the weight and the bias."""
    columns = tl.arange(0, block)
    weight = tl.load(weight_ptr + columns, columns < width, other=0.0).to(tl.float32)
    dweight = tl.zeros([block], tl.float32)
    dbias = tl.zeros([block], tl.float32)
    for start in range(tl.program_id(0) * block_rows, height, tl.num_programs(0) * block_rows):
        rows = start + tl.arange(0, block_rows)[:, None]
        inside = (rows < height) & (columns < width)
        x = tl.load(x_ptr + rows * stride + columns, inside, other=0.0).to(tl.float32)
        dy = tl.load(dy_ptr + rows * width + columns, inside, other=0.0).to(tl.float32)
        rstd = tl.load(rstd_ptr + rows, rows < height, other=0.0)
        unit = tl.where(inside, (x - tl.load(mean_ptr + rows, rows < height)) * rstd, 0.0)
        dunit = dy * weight
        along = tl.sum(dunit * unit, 1, keep_dims=True)
        shift = tl.sum(dunit, 1, keep_dims=True)
        dx = (dunit - (unit * along + shift) / width) * rstd
        tl.store(dx_ptr + rows * width + columns, dx, inside)
        dweight += tl.sum(dy * unit, 0)
        dbias += tl.sum(dy, 0)
    partial_ptr += tl.program_id(0) * 2 * width
    tl.store(partial_ptr + columns, dweight, columns < width)
    tl.store(partial_ptr + width + columns, dbias, columns < width)


@triton.jit
def sum_columns(x_ptr, out_ptr, height, width, block_rows: tl.constexpr, block: tl.constexpr):
    columns = tl.program_id(0) * block + tl.arange(0, block)
    sums = tl.zeros([block_rows, block], tl.float32)
    for start in range(0, height, block_rows):
        rows = start + tl.arange(0, block_rows)[:, None]
        sums += tl.load(x_ptr + rows * width + columns, (rows < height) & (columns < width), 0.0)
    tl.store(out_ptr + columns, tl.sum(sums, 0), columns < width)


@each_dtype(torch.float32, slow=[torch.float16, torch.bfloat16])
@pytest.mark.parametrize(
    ("height", "width"),
    [
        (53, 781),
        pytest.param(1, 5, marks=pytest.mark.slow),
        pytest.param(64, 1024, marks=pytest.mark.slow),
    ],
)
def test_layer_norm_and_its_gradients(dtype, height, width):
    x = (random(height, width + 3, dtype=dtype) + 2)[:, :width]
    weight, bias = random(2, width, dtype=dtype)
    dy = random(height, width, dtype=dtype)
    y, dx = torch.empty(2, height, width, dtype=dtype)
    mean, rstd = torch.empty(2, height)
    partial, sums = torch.empty(5, 2, width), torch.empty(2, width, dtype=dtype)
    whole_row = triton.next_power_of_2(width)

    layer_norm[(height,)](x, weight, bias, y, mean, rstd, x.stride(0), width, 1e-5, block=256)
    layer_norm_backward[(5,)](
        x, weight, dy, mean, rstd, dx, partial, x.stride(0), height, width, 4, whole_row
    )
    sum_columns[(triton.cdiv(2 * width, 128),)](partial, sums, 5, 2 * width, 4, 128)

    inputs = exact(x, weight, bias)
    out = torch.nn.functional.layer_norm(inputs[0], (width,), *inputs[1:])
    expected = (out, *torch.autograd.grad(out, inputs, dy.double()))
    for result, reference in zip((y, dx, *sums), expected, strict=True):
        assert_close(result, reference)
