"""Conversions, named FROM2TO_ROUNDING, and casts of bits."""

import triton
import triton.language as tl

from gems.triton.libdevice._compiled import ceil, floor, nextafter, rint, round, trunc
from gems.triton.libdevice._define import REAL, Builtin, takes

_REALS = {"float": tl.float32, "double": tl.float64}
_INTEGERS = {"int": tl.int32, "uint": tl.uint32, "ll": tl.int64, "ull": tl.uint64}
_ROUNDINGS = ("rn", "rz", "rd", "ru")


@triton.jit
def _to_integer(x: tl.tensor, to: tl.constexpr, rounding: tl.constexpr) -> tl.tensor:
    """Saturates, and gives 0 for NaN. Triton types the result as signed, whatever the range."""
    if rounding == "rn":
        whole = rint(x)
    elif rounding == "rz":
        whole = trunc(x)
    elif rounding == "rd":
        whole = floor(x)
    elif rounding == "ru":
        whole = ceil(x)
    else:
        whole = round(x)
    lowest: tl.constexpr = to.get_int_min_value()
    highest: tl.constexpr = to.get_int_max_value()
    is_too_large = whole >= highest + 1.0
    result = tl.where((whole >= lowest * 1.0) & ~is_too_large, whole, 0.0).to(to)
    result = tl.where(whole < lowest * 1.0, tl.full(x.shape, lowest, to), result)
    result = tl.where(is_too_large, tl.full(x.shape, highest, to), result)
    return result.to(tl.int32 if to.primitive_bitwidth == 32 else tl.int64)


@triton.jit
def _to_real(x: tl.tensor, to: tl.constexpr, rounding: tl.constexpr) -> tl.tensor:
    nearest = x.to(to)
    if rounding == "rn":
        result = nearest
    else:
        if x.dtype.is_int():
            is_past_all = nearest >= x.dtype.get_int_max_value() + 1.0
            back = tl.where(is_past_all, 0.0, nearest).to(x.dtype)
            is_above = is_past_all | (back > x)
            is_below = ~is_past_all & (back < x)
        else:
            is_above = nearest.to(x.dtype) > x
            is_below = nearest.to(x.dtype) < x
        down = tl.where(is_above, nextafter(nearest, float("-inf")), nearest)
        up = tl.where(is_below, nextafter(nearest, float("inf")), nearest)
        goes_up = x < 0 if rounding == "rz" else rounding == "ru"
        result = tl.where(goes_up, up, down)
    return result


@triton.jit
def _bits_as(x: tl.tensor, to: tl.constexpr) -> tl.tensor:
    return x.to(to, bitcast=True)


def _by_name() -> dict[str, Builtin]:
    pairs = [("double", "float")]
    pairs += [pair for real in _REALS for it in _INTEGERS for pair in [(real, it), (it, real)]]
    types = _REALS | _INTEGERS
    return {
        f"{source}2{to}_{rounding}": takes(types[source], to=types[to], rounding=rounding)(
            _to_real if to in _REALS else _to_integer
        )
        for source, to in pairs
        for rounding in _ROUNDINGS
    }


CONVERSIONS = _by_name()

llrint = takes(REAL, to=tl.int64, rounding="rn")(_to_integer)
llround = takes(REAL, to=tl.int64, rounding="away")(_to_integer)

double_as_longlong = takes(tl.float64, to=tl.int64)(_bits_as)
float_as_int = float_as_uint = takes(tl.float32, to=tl.int32)(_bits_as)
int_as_float = uint_as_float = takes(tl.int32, to=tl.float32)(_bits_as)
longlong_as_double = takes(tl.int64, to=tl.float64)(_bits_as)


@takes(tl.uint32, tl.uint32)
@triton.jit
def hiloint2double(high: tl.tensor, low: tl.tensor) -> tl.tensor:
    return (high.to(tl.uint64) << 32 | low.to(tl.uint64)).to(tl.float64, bitcast=True)


@takes(tl.float64)
@triton.jit
def double2hiint(x: tl.tensor) -> tl.tensor:
    return (x.to(tl.int64, bitcast=True) >> 32).to(tl.int32)


@takes(tl.float64)
@triton.jit
def double2loint(x: tl.tensor) -> tl.tensor:
    return x.to(tl.int64, bitcast=True).to(tl.int32)
