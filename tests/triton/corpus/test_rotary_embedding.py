"""Rotary position embedding, in place, in both layouts of its pairs."""

import pytest
import torch
import triton
import triton.language as tl

from tests.support.accuracy import assert_close, random
from tests.support.device import each_dtype


@triton.jit
def rotate(
    x_ptr, positions, frequencies, token_stride, head_stride, heads, pairs,
    interleaved: tl.constexpr, block_heads: tl.constexpr, block_pairs: tl.constexpr,
):  # fmt: skip
    """Turns the first `pairs` pairs of features of each head of one token."""
    pair = tl.arange(0, block_pairs)[None, :]
    head = tl.arange(0, block_heads)[:, None]
    angle = tl.load(positions + tl.program_id(0)) * tl.load(frequencies + pair, pair < pairs)
    cos, sin = tl.cos(angle), tl.sin(angle)
    starts = x_ptr + tl.program_id(0) * token_stride + head * head_stride
    if interleaved:
        feature = tl.arange(0, 2 * block_pairs)[None, :]
        inside = (head < heads) & (feature < 2 * pairs)
        a, b = tl.load(starts + feature, inside).reshape(block_heads, block_pairs, 2).split()
        tl.store(starts + feature, tl.interleave(a * cos - b * sin, a * sin + b * cos), inside)
    else:
        inside = (head < heads) & (pair < pairs)
        a, b = tl.load(starts + pair, inside), tl.load(starts + pairs + pair, inside)
        tl.store(starts + pair, a * cos - b * sin, inside)
        tl.store(starts + pairs + pair, a * sin + b * cos, inside)


@each_dtype(torch.bfloat16, slow=[torch.float32, torch.float16])
@pytest.mark.parametrize("interleaved", [False, True])
def test_rotating_the_queries_of_a_packed_projection(dtype, interleaved):
    tokens, heads, width, pairs = 23, 6, 56, 20
    packed = random(tokens, 3, heads, width, dtype=dtype)
    positions = torch.randint(30_000, (tokens,), dtype=torch.int32)
    frequencies = 10_000 ** -(torch.arange(pairs) / pairs)

    expected = packed.double()
    turned = expected[:, 1, :, : 2 * pairs]
    a, b = (turned[..., ::2], turned[..., 1::2]) if interleaved else turned.chunk(2, -1)
    angles = (positions[:, None, None] * frequencies).double()
    product = torch.complex(a, b) * torch.polar(torch.ones_like(angles), angles)
    a.copy_(product.real)
    b.copy_(product.imag)

    x = packed[:, 1]
    rotate[(tokens,)](x, positions, frequencies, *x.stride()[:2], heads, pairs, interleaved, 8, 32)
    assert_close(packed, expected)
