"""Conversions of fp8e4b15, which TTIR keeps as i8 and leaves to the back end.

It is f16 with 4 bits of the exponent and 3 of the fraction, and has no infinity and no NaN.
"""

from typing import Any

import triton.language as tl

_LARGEST = 1.75  # That a conversion gives, as on NVIDIA's GPUs.
_SMALLEST_NORMAL = 2.0**-14


@tl.core.builtin
def convert_e4b15(value: Any, to: Any, rounding: Any = None, _semantic: Any = None) -> Any:
    if value.dtype.is_fp8e4b15():
        return _semantic.cast(_widen(value, _semantic), to.scalar)
    truncates = rounding is not None and rounding.name == "RTZ"
    return _narrow(_semantic.cast(value, tl.float32), truncates, _semantic)


def _widen(value: Any, do: Any) -> Any:
    def constant(bits: int) -> Any:
        return do.scalar_constant(bits, tl.uint16)

    byte = do.cast(do.bitcast(value, tl.uint8), tl.uint16)
    sign = do.shl(do.and_(byte, constant(0x80)), constant(8))
    magnitude = do.shl(do.and_(byte, constant(0x7F)), constant(7))
    return do.bitcast(do.or_(sign, magnitude), tl.float16)


def _narrow(value: Any, truncates: bool, do: Any) -> Any:
    def constant(bits: int) -> Any:
        return do.scalar_constant(bits, tl.uint32)

    def real(number: float) -> Any:
        return do.scalar_constant(number, tl.float32)

    sign = do.and_(do.lshr(do.bitcast(value, tl.uint32), constant(24)), constant(0x80))
    size = do.minimum(tl.abs(value, _semantic=do), real(_LARGEST), tl.PropagateNan.NONE)

    # The step between neighbours is a power of two. A number 2^23 times as large has that as its
    # last digit, so adding it rounds to nearest even.
    binade = do.maximum(size, real(_SMALLEST_NORMAL), tl.PropagateNan.NONE)
    binade = do.bitcast(do.and_(do.bitcast(binade, tl.uint32), constant(0x7F800000)), tl.float32)
    shifter = do.mul(binade, real(2.0**20), False)
    rounded = do.sub(do.add(size, shifter, False), shifter, False)

    half = do.cast(do.bitcast(do.cast(rounded, tl.float16), tl.uint16), tl.uint32)
    magnitude = do.lshr(half, constant(7))
    if truncates:
        magnitude = do.sub(magnitude, do.cast(do.greater_than(rounded, size), tl.uint32), False)
    return do.bitcast(do.cast(do.or_(sign, magnitude), tl.uint8), tl.float8e4b15)
