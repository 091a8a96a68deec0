"""Dropout that keeps no mask: the backward pass draws the same Philox numbers again."""

import numpy as np
import pytest
import torch
import triton
import triton.language as tl

from tests.support.accuracy import assert_close, exact, random
from tests.support.device import each_dtype, needs_int64

pytestmark = needs_int64  # Triton's Philox takes its seed apart as a 64-bit integer.


def philox(seed, counters):
    """The four words of Philox4x32-10 for each counter, after Salmon and others (2011)."""
    low = np.uint64(0xFFFFFFFF)
    words = [counters.astype(np.uint64), *np.zeros((3, len(counters)), np.uint64)]
    for turn in np.arange(10, dtype=np.uint64):
        keys = ((seed & low) + turn * 0x9E3779B9) & low, ((seed >> 32) + turn * 0xBB67AE85) & low
        first, second = words[0] * 0xD2511F53, words[2] * 0xCD9E8D57
        words = [
            (second >> 32) ^ words[1] ^ keys[0],
            second & low,
            (first >> 32) ^ words[3] ^ keys[1],
            first & low,
        ]
    return torch.from_numpy(np.stack(words, 1).astype(np.int64))


@triton.jit
def kept(seed, start, rate, block: tl.constexpr):
    """Each counter serves four neighbours."""
    a, b, c, d = tl.randint4x(seed, start // 4 + tl.arange(0, block // 4))
    words = tl.interleave(tl.interleave(a, c), tl.interleave(b, d))
    return (words.to(tl.uint32, bitcast=True) >> 8).to(tl.float32) >= rate * 16777216.0


@triton.jit
def dropout_and_add(x_ptr, residual_ptr, y_ptr, count, rate, seed, block: tl.constexpr):
    start = tl.program_id(0) * block
    at = start + tl.arange(0, block)
    y = tl.where(kept(seed, start, rate, block), tl.load(x_ptr + at, at < count) / (1 - rate), 0.0)
    if residual_ptr is not None:
        y += tl.load(residual_ptr + at, at < count)
    tl.store(y_ptr + at, y, at < count)


@each_dtype(torch.float32, slow=[torch.float16, torch.bfloat16])
@pytest.mark.parametrize("seed", [0x1234_5678_9ABC, pytest.param(7, marks=pytest.mark.slow)])
def test_dropout_and_its_gradient(dtype, seed):
    count, rate = 10_007, 0.25
    x, residual, dy = random(3, count, dtype=dtype)
    y, dx = torch.empty(2, count, dtype=dtype)
    dropout_and_add[(triton.cdiv(count, 1024),)](x, residual, y, count, rate, seed, 1024)
    dropout_and_add[(triton.cdiv(count, 256),)](dy, None, dx, count, rate, seed, 256)

    keep = philox(seed, np.arange(triton.cdiv(count, 4))).flatten()[:count] >= rate * 2**32
    assert keep.double().mean() == pytest.approx(1 - rate, abs=0.02)
    (source,) = exact(x)
    expected = source * keep / (1 - rate) + residual
    assert_close(y, expected)
    assert_close(dx, *torch.autograd.grad(expected, source, dy.double()))
