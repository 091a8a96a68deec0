"""Arithmetic on reals, and their classes."""

import triton
import triton.language as tl

from gems.triton.libdevice._compiled import cbrt, hypot, ilogb
from gems.triton.libdevice._define import REAL, takes

abs = tl.abs


@takes(REAL, REAL)
@triton.jit
def add_rn(x: tl.tensor, y: tl.tensor) -> tl.tensor:
    return x + y


@takes(REAL, REAL)
@triton.jit
def sub_rn(x: tl.tensor, y: tl.tensor) -> tl.tensor:
    return x - y


@takes(REAL, REAL)
@triton.jit
def mul_rn(x: tl.tensor, y: tl.tensor) -> tl.tensor:
    return x * y


@takes(REAL, REAL)
@triton.jit
def div_rn(x: tl.tensor, y: tl.tensor) -> tl.tensor:
    return tl.div_rn(x, y) if x.dtype.is_fp32() else x / y


@takes(REAL, REAL)
@triton.jit
def fast_dividef(x: tl.tensor, y: tl.tensor) -> tl.tensor:
    return x / y


@takes(REAL)
@triton.jit
def rcp_rn(x: tl.tensor) -> tl.tensor:
    return div_rn(1.0, x)


@takes(REAL)
@triton.jit
def saturatef(x: tl.tensor) -> tl.tensor:
    return tl.where(x > 0, tl.minimum(x, 1.0), 0.0)


@takes(REAL, REAL)
@triton.jit
def fdim(x: tl.tensor, y: tl.tensor) -> tl.tensor:
    return tl.where(x <= y, 0.0, x - y)


@takes(REAL)
@triton.jit
def isnan(x: tl.tensor) -> tl.tensor:
    return x != x


@takes(REAL)
@triton.jit
def isinf(x: tl.tensor) -> tl.tensor:
    return tl.abs(x) == float("inf")


@takes(REAL)
@triton.jit
def finitef(x: tl.tensor) -> tl.tensor:
    return tl.abs(x) < float("inf")


isfinited = finitef


@takes(REAL)
@triton.jit
def signbit(x: tl.tensor) -> tl.tensor:
    bits = x.to(tl.int32 if x.dtype.is_fp32() else tl.int64, bitcast=True)
    return (bits < 0).to(tl.int32)


@takes(REAL)
@triton.jit
def logb(x: tl.tensor) -> tl.tensor:
    exponent = tl.where(x == 0, float("-inf"), ilogb(x).to(x.dtype))
    return tl.where(finitef(x), exponent, tl.abs(x))


@takes(REAL)
@triton.jit
def rcbrt(x: tl.tensor) -> tl.tensor:
    return 1 / cbrt(x)


@takes(REAL, REAL)
@triton.jit
def rhypot(x: tl.tensor, y: tl.tensor) -> tl.tensor:
    return 1 / hypot(x, y)


@takes(REAL, REAL, REAL)
@triton.jit
def norm3d(x: tl.tensor, y: tl.tensor, z: tl.tensor) -> tl.tensor:
    return hypot(hypot(x, y), z)


@takes(REAL, REAL, REAL)
@triton.jit
def rnorm3d(x: tl.tensor, y: tl.tensor, z: tl.tensor) -> tl.tensor:
    return 1 / norm3d(x, y, z)


@takes(REAL, REAL, REAL, REAL)
@triton.jit
def norm4d(x: tl.tensor, y: tl.tensor, z: tl.tensor, w: tl.tensor) -> tl.tensor:
    return hypot(hypot(x, y), hypot(z, w))


@takes(REAL, REAL, REAL, REAL)
@triton.jit
def rnorm4d(x: tl.tensor, y: tl.tensor, z: tl.tensor, w: tl.tensor) -> tl.tensor:
    return 1 / norm4d(x, y, z, w)
