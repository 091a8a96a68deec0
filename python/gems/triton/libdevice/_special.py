"""The error function's kin, and the modified Bessel functions. f32 needs no f64."""

import math

import triton
import triton.language as tl

from gems.triton.libdevice._compiled import copysign, erf, erfc, exp, fma, log, sqrt
from gems.triton.libdevice._define import REAL, takes

_PI = tl.constexpr(math.pi)
_ROOT_PI = tl.constexpr(math.sqrt(math.pi))
_ROOT_2 = tl.constexpr(math.sqrt(2))


@takes(REAL)
@triton.jit
def erfcx(x: tl.tensor) -> tl.tensor:
    limit: tl.constexpr = 8 if x.dtype.is_fp32() else 25  # Soon after, erfc underflows.
    near = tl.where(x < -30, -30.0, x)
    square = near * near
    product = exp(square) * (1 + fma(near, near, -square)) * erfc(near)

    ratio = -0.5 / square
    series = 1 + 15 * ratio
    for k in tl.static_range(7, 0, -1):
        series = 1 + (2 * k - 1) * ratio * series
    return tl.where(x > limit, series / _ROOT_PI / x, product)


@triton.jit
def _central_erfinv(y: tl.tensor) -> tl.tensor:
    """For |y| <= 1/2: three terms of its series, and then Halley's method."""
    z = y * (_ROOT_PI / 2)
    x = z * (1 + z * z * (1 / 3 + z * z * (7 / 30)))
    for _ in tl.static_range(1 if y.dtype.is_fp32() else 2):
        step = (erf(x) - y) * (_ROOT_PI / 2) * exp(x * x)
        x -= step / (1 + x * step)
    return x


@triton.jit
def _tail_erfcinv(q: tl.tensor) -> tl.tensor:
    """For q <= 1/2: Winitzki's estimate, and then Newton's method on log(erfc(x))."""
    log_q = log(q)
    log_both = log_q + log(2 - q)
    middle = 2 / (_PI * 0.147) + log_both / 2
    x = sqrt(sqrt(middle * middle - log_both / 0.147) - middle)
    for _ in range(2 if q.dtype.is_fp32() else 3):
        scaled = erfcx(x)
        x += (log(scaled) - x * x - log_q) * scaled * (_ROOT_PI / 2)
    return tl.where(q == 0, float("inf"), x)


@triton.jit
def _inverse(y: tl.tensor, q: tl.tensor) -> tl.tensor:
    """erfinv(y), given also q = 1 - |y| with all its digits."""
    return copysign(tl.where(q >= 0.5, _central_erfinv(y), _tail_erfcinv(q)), y)


@takes(REAL)
@triton.jit
def erfinv(y: tl.tensor) -> tl.tensor:
    return _inverse(y, 1 - tl.abs(y))


@takes(REAL)
@triton.jit
def erfcinv(q: tl.tensor) -> tl.tensor:
    return _inverse(1 - q, tl.where(q > 1, 2 - q, q))


@takes(REAL)
@triton.jit
def normcdf(x: tl.tensor) -> tl.tensor:
    # In the left tail, erfc would magnify the rounding of x / sqrt(2) by x^2.
    near = tl.where(x < -40, -40.0, x)
    square = near * near
    gaussian = exp(square * -0.5) * (1 - 0.5 * fma(near, near, -square))
    z = near * (-1 / _ROOT_2)
    return 0.5 * tl.where(x < -1, gaussian * erfcx(z), erfc(z))


@takes(REAL)
@triton.jit
def normcdfinv(p: tl.tensor) -> tl.tensor:
    return erfcinv(2 * p) * -_ROOT_2


@triton.jit
def _bessel_i(x: tl.tensor, order: tl.constexpr) -> tl.tensor:
    """The power series near 0, and the asymptotic one beyond."""
    is_single: tl.constexpr = x.dtype.is_fp32()
    size = tl.abs(x)
    size = tl.where(size > 1000, 1000.0, size)  # Infinity too must overflow.

    quarter_square = 0.25 * size * size
    near = tl.full(x.shape, 1, x.dtype)
    for k in tl.static_range(22 if is_single else 40, 0, -1):
        near = 1 + near * quarter_square * (1 / (k * (k + order)))
    if order == 1:
        near *= 0.5 * size

    inverse = 1 / size
    far = tl.full(x.shape, 1, x.dtype)
    for k in tl.static_range(10 if is_single else 30, 0, -1):
        far = 1 + far * inverse * (((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k))
    root = exp(0.5 * size)  # exp(size) overflows before the result does.
    far = root * (far * sqrt(inverse * (0.5 / _PI))) * root

    result = tl.where(size > (12 if is_single else 20), far, near)
    return copysign(result, x) if order == 1 else result


cyl_bessel_i0 = takes(REAL, order=0)(_bessel_i)
cyl_bessel_i1 = takes(REAL, order=1)(_bessel_i)
