"""Matrix products: split along K, quantised, and as a convolution."""

import pytest
import torch
import triton
import triton.language as tl

from tests.support.accuracy import assert_close, random
from tests.support.device import each_dtype


@triton.autotune(
    [triton.Config({"block_k": 32, "splits": 4}), triton.Config({"block_k": 16, "splits": 3})],
    key=["m", "n", "k"],
    reset_to_zero=["c_ptr"],
)
@triton.heuristics({"whole": lambda args: args["k"] % (args["block_k"] * args["splits"]) == 0})
@triton.jit
def split_k(
    a_ptr, b_ptr, c_ptr, m, n, k, a_row, a_term, b_term, b_column,
    block: tl.constexpr, block_k: tl.constexpr, splits: tl.constexpr, whole: tl.constexpr,
):  # fmt: skip
    """Rows and columns past the edge wrap round, so that only K needs a mask."""
    down, across = tl.cdiv(m, block), tl.cdiv(n, block)
    i, j = tl.swizzle2d(tl.program_id(0) // across, tl.program_id(0) % across, down, across, 2)
    rows, columns = i * block + tl.arange(0, block), j * block + tl.arange(0, block)
    terms = tl.program_id(1) * block_k + tl.arange(0, block_k)
    a_ptrs = a_ptr + (rows % m)[:, None] * a_row + terms[None, :] * a_term
    b_ptrs = b_ptr + terms[:, None] * b_term + (columns % n)[None, :] * b_column
    c = tl.zeros([block, block], tl.float32)
    for done in range(0, k, block_k * splits):
        if whole:
            a, b = tl.load(a_ptrs), tl.load(b_ptrs)
        else:
            a = tl.load(a_ptrs, terms[None, :] < k - done, other=0.0)
            b = tl.load(b_ptrs, terms[:, None] < k - done, other=0.0)
        c = tl.dot(a, b, c)
        a_ptrs += block_k * splits * a_term
        b_ptrs += block_k * splits * b_term
    inside = (rows[:, None] < m) & (columns[None, :] < n)
    tl.atomic_add(c_ptr + rows[:, None] * n + columns[None, :], c, inside, sem="relaxed")


@each_dtype(torch.float16, slow=[torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    ("k", "transposed"), [(333, True), pytest.param(384, False, marks=pytest.mark.slow)]
)
def test_split_k(dtype, k, transposed):
    m, n = 75, 41
    a = random(m, k, dtype=dtype)
    b = random(n, k, dtype=dtype).T if transposed else random(k, n, dtype=dtype)
    c = torch.zeros(m, n)
    tiles = triton.cdiv(m, 32) * triton.cdiv(n, 32)
    split_k[lambda args: (tiles, args["splits"])](a, b, c, m, n, k, *a.stride(), *b.stride(), 32)
    assert_close(c, a.double() @ b.double())


@triton.jit
def quantize_rows(x_ptr, q_ptr, scale_ptr, width, largest, block: tl.constexpr):
    at = tl.program_id(0) * width + tl.arange(0, block)
    inside = tl.arange(0, block) < width
    x = tl.load(x_ptr + at, inside, other=0.0)
    scale = tl.div_rn(tl.max(tl.abs(x)), largest)
    q = tl.clamp(tl.div_rn(x, scale), -largest, largest)
    if q_ptr.dtype.element_ty == tl.int8:
        q = tl.floor(q + 0.5)
    tl.store(q_ptr + at, q.to(q_ptr.dtype.element_ty), inside)
    tl.store(scale_ptr + tl.program_id(0), scale)


@triton.jit
def scaled_product(a_ptr, a_scales, b_ptr, b_scales, c_ptr, m, n, k, block: tl.constexpr):
    """Multiplies by the transpose of b. Each row of both has a scale."""
    rows = tl.program_id(0) * block + tl.arange(0, block)[:, None]
    columns = tl.program_id(1) * block + tl.arange(0, block)[None, :]
    c = tl.zeros([block, block], tl.int32 if a_ptr.dtype.element_ty == tl.int8 else tl.float32)
    for start in range(0, k, 64):
        terms = start + tl.arange(0, 64)
        a = tl.load(a_ptr + rows * k + terms[None, :], (rows < m) & (terms[None, :] < k), 0.0)
        b = tl.load(b_ptr + columns * k + terms[:, None], (columns < n) & (terms[:, None] < k), 0.0)
        c = tl.dot(a, b, c, out_dtype=c.dtype)
    scales = tl.load(a_scales + rows, rows < m) * tl.load(b_scales + columns, columns < n)
    tl.store(c_ptr + rows * n + columns, c * scales, (rows < m) & (columns < n))


def quantized(x, dtype):
    largest = 127.0 if dtype == torch.int8 else torch.finfo(dtype).max
    q, scales = torch.empty(x.shape, dtype=dtype), torch.empty(len(x), 1)
    quantize_rows[(len(x),)](x, q, scales, x.shape[1], largest, triton.next_power_of_2(x.shape[1]))

    assert torch.equal(scales, x.abs().amax(1, keepdim=True) / torch.tensor([largest]))
    expected = (x / scales).clamp(-largest, largest)
    expected = (expected + 0.5).floor() if dtype == torch.int8 else expected
    assert torch.equal(q.float(), expected.to(dtype).float())
    return q, scales


@each_dtype(torch.int8, torch.float8_e4m3fn, slow=[torch.float8_e5m2])
def test_a_product_of_quantised_rows(dtype):
    m, n, k = 45, 70, 211
    (a, a_scales), (b, b_scales) = quantized(random(m, k), dtype), quantized(random(n, k), dtype)
    c = torch.empty(m, n)
    scaled_product[triton.cdiv(m, 32), triton.cdiv(n, 32)](a, a_scales, b, b_scales, c, m, n, k, 32)
    assert_close(c, (a.double() * a_scales) @ (b.double() * b_scales).T)


@triton.jit
def product_with_nibbles(
    x_ptr, packed_ptr, scales_ptr, y_ptr, m, n, k, group: tl.constexpr, block: tl.constexpr
):
    """Eight weights of 4 bits fill a word along K, and each group of them has a scale."""
    rows = tl.program_id(0) * block + tl.arange(0, block)[:, None]
    columns = tl.program_id(1) * block + tl.arange(0, block)[None, :]
    y = tl.zeros([block, block], tl.float32)
    for start in range(0, k, group):
        terms = start + tl.arange(0, group)
        x = tl.load(x_ptr + rows * k + terms[None, :], rows < m, other=0.0)
        words = tl.load(packed_ptr + terms[:, None] // 8 * n + columns, columns < n, other=0)
        levels = (words >> (terms[:, None] % 8 * 4) & 15) - 8
        scales = tl.load(scales_ptr + start // group * n + columns, columns < n, other=0.0)
        y += tl.dot(x, levels.to(x.dtype)) * scales
    tl.store(y_ptr + rows * n + columns, y, (rows < m) & (columns < n))


@each_dtype(torch.float16, slow=[torch.float32, torch.bfloat16])
def test_a_product_with_weights_of_four_bits(dtype):
    m, n, k, group = 19, 50, 160, 32
    x, scales = random(m, k, dtype=dtype), random(k // group, n)
    nibbles = torch.randint(16, (k, n))
    packed = (nibbles.view(-1, 8, n) << torch.arange(0, 32, 4)[:, None]).sum(1).int()
    y = torch.empty(m, n, dtype=dtype)
    product_with_nibbles[1, 2](x, packed, scales, y, m, n, k, group, 32)
    assert_close(y, x.double() @ ((nibbles - 8) * scales.double().repeat_interleave(group, 0)))


@triton.jit
def convolve(
    x_ptr, w_ptr, y_ptr, images, channels, height, width, filters, out_height, out_width,
    size: tl.constexpr, stride: tl.constexpr, padding: tl.constexpr, block: tl.constexpr,
):  # fmt: skip
    """A matrix product whose left operand is gathered from the image as it is needed."""
    pixels = tl.program_id(0) * block + tl.arange(0, block)[:, None]
    image, place = pixels // (out_height * out_width), pixels % (out_height * out_width)
    outputs = tl.program_id(1) * block + tl.arange(0, block)[None, :]
    depth = channels * size * size
    y = tl.zeros([block, block], tl.float32)
    for start in range(0, depth, block):
        terms = start + tl.arange(0, block)
        channel = (terms // (size * size))[None, :]
        row = place // out_width * stride - padding + (terms // size % size)[None, :]
        column = place % out_width * stride - padding + (terms % size)[None, :]
        inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        at = ((image * channels + channel) * height + row) * width + column
        x = tl.load(x_ptr + at, inside & (image < images) & (channel < channels), other=0.0)
        exists = (terms[:, None] < depth) & (outputs < filters)
        y += tl.dot(x, tl.load(w_ptr + outputs * depth + terms[:, None], exists, other=0.0))
    at = (image * filters + outputs) * out_height * out_width + place
    tl.store(y_ptr + at, y, (image < images) & (outputs < filters))


@each_dtype(torch.float32, slow=[torch.float16, torch.bfloat16])
def test_a_convolution(dtype):
    x, w = random(2, 5, 13, 18, dtype=dtype), random(37, 5, 3, 3, dtype=dtype)
    expected = torch.nn.functional.conv2d(x.double(), w.double(), stride=2, padding=1)
    y = torch.empty(expected.shape, dtype=dtype)
    grid = (triton.cdiv(y[:, 0].numel(), 32), 2)
    convolve[grid](x, w, y, *x.shape, *y.shape[1:], size=3, stride=2, padding=1, block=32)
    assert_close(y, expected)
