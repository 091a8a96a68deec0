"""Arithmetic on integers, and their bits."""

import triton
import triton.language as tl

from gems.triton.libdevice._compiled import popc
from gems.triton.libdevice._define import INTEGER, takes


@takes(INTEGER)
@triton.jit
def ffs(x: tl.tensor) -> tl.tensor:
    return tl.where(x == 0, 0, popc(x ^ tl.sub(x, 1, sanitize_overflow=False)))


@takes(tl.uint32, tl.uint32, tl.uint32)
@triton.jit
def byte_perm(low: tl.tensor, high: tl.tensor, choices: tl.tensor) -> tl.tensor:
    both = high.to(tl.uint64) << 32 | low.to(tl.uint64)
    result = tl.zeros_like(low)
    for place in tl.static_range(4):
        choice = (choices >> 4 * place & 7).to(tl.uint64)
        result |= (both >> 8 * choice & 0xFF).to(tl.uint32) << 8 * place
    return result.to(tl.int32)


@takes(INTEGER, INTEGER)
@triton.jit
def mulhi(x: tl.tensor, y: tl.tensor) -> tl.tensor:
    bits: tl.constexpr = tl.uint64 if x.dtype.primitive_bitwidth == 64 else tl.uint32
    high = tl.umulhi(x.to(bits), y.to(bits))
    # Read without its sign, a negative factor is 2^n too large. That adds the other to `high`.
    high = tl.sub(high, tl.where(x < 0, y, 0).to(bits), sanitize_overflow=False)
    high = tl.sub(high, tl.where(y < 0, x, 0).to(bits), sanitize_overflow=False)
    return high.to(x.dtype)


@takes(INTEGER, INTEGER)
@triton.jit
def mul24(x: tl.tensor, y: tl.tensor) -> tl.tensor:
    return tl.mul(x << 8 >> 8, y << 8 >> 8, sanitize_overflow=False)


@takes(INTEGER, INTEGER, tl.uint32)
@triton.jit
def sad(x: tl.tensor, y: tl.tensor, addend: tl.tensor) -> tl.tensor:
    distance = tl.sub(tl.maximum(x, y), tl.minimum(x, y), sanitize_overflow=False)
    return tl.add(distance, addend.to(x.dtype), sanitize_overflow=False)


@takes(INTEGER, INTEGER)
@triton.jit
def hadd(x: tl.tensor, y: tl.tensor) -> tl.tensor:
    return (x & y) + ((x ^ y) >> 1)


@takes(INTEGER, INTEGER)
@triton.jit
def rhadd(x: tl.tensor, y: tl.tensor) -> tl.tensor:
    return (x | y) - ((x ^ y) >> 1)
