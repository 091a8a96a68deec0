"""Tiles, pointers and memory in NumPy.

Every result is the one that all correct compilers give, to the bit but for a NaN's sign and
payload. Whatever is left open, such as a division by zero or a sum whose order shows, raises
`UndefinedError`. Types are never promoted: that is the work of Triton's front end.
"""

import operator
from dataclasses import dataclass, field, replace

import numpy as np

from tests.differential.dtypes import int1


class UndefinedError(Exception):
    """The program has no single right result."""


def require(condition, what):
    if not np.all(condition):
        raise UndefinedError(what)


def finite(values):
    return np.where(np.isfinite(values), values, 0)


def quantum(values):
    """The largest power of two that divides every finite value."""
    fraction, exponent = np.frexp(values[np.isfinite(values) & (values != 0)])
    digits = np.ldexp(fraction, 53).astype(np.int64)
    return np.ldexp((digits & -digits).astype(float), exponent - 53).min(initial=2.0**60)


@dataclass
class Terms:
    """Bounds on the terms of a sum of reals that may be taken in any order."""

    total: np.ndarray
    unit: float

    def plus(self, values):
        return Terms(self.total + np.abs(finite(values)), min(self.unit, quantum(values)))

    def require_exact(self, dtype):
        most = min(self.unit * 2.0**dtype.precision, dtype.largest)
        require(self.unit >= 2.0**dtype.least_exponent, "a sum of subnormal terms")
        require(self.total <= most, "a sum that depends on its order")


def constant(value, dtype):
    require(value is not None, "what an atomic update gave, which depends on the order of lanes")
    if isinstance(value, Tile):
        if value.dtype != dtype:
            raise TypeError(f"{value.dtype} where {dtype} is needed")
        return value
    if not dtype.is_real and (
        isinstance(value, float) or not dtype.limits[0] <= value <= dtype.limits[1]
    ):
        raise TypeError(f"{value} is not a {dtype}")
    return Tile(dtype.nearest(value), dtype)


def _both_ways(method):
    """An operator and its reflection, each of which takes a literal too."""
    return (
        lambda self, other: method(self, constant(other, self.dtype)),
        lambda self, other: method(constant(other, self.dtype), self),
    )


def _arithmetic(function):
    return _both_ways(lambda a, b: a.like(function(a.data, b.data)))


def _comparison(function):
    return lambda a, b: Tile(function(a.data, constant(b, a.dtype).data), int1)


def _shift(function):
    def shift(a, b):
        require((b.data >= 0) & (b.data < a.dtype.bits), "a shift by the width or more")
        return a.like(function(a.data, b.data))

    return _both_ways(shift)


def _add(a, b):
    # Triton makes `dot(x, y) + z` into `dot(x, y, z)`.
    for product, other in ((a, b), (b, a)):
        if product.terms:
            product.terms.plus(other.data).require_exact(a.dtype)
            require((product.data != 0) | ~is_minus_zero(other.data), "the sign of a zero")
    return a.like(a.data + b.data)


def _remainder(a, b):
    require(b.data != 0, "a division by zero")
    if a.dtype.is_real:
        raise TypeError("a remainder of reals")
    if a.dtype.limits[0] < 0:
        require((a.data != a.dtype.limits[0]) | (b.data != -1), "a quotient that overflows")
    return a.like(np.fmod(a.data, b.data))


def _quotient(a, b):
    return a.like((a - _remainder(a, b)).data // b.data)


def is_minus_zero(values):
    return (values == 0) & np.signbit(values)


class Tile:
    """A scalar is a tile of rank 0."""

    def __init__(self, data, dtype, terms=None):
        self.data = np.asarray(data)
        self.dtype = dtype
        self.terms = terms

    @property
    def shape(self):
        return self.data.shape

    def like(self, values):
        return Tile(self.dtype.nearest(values), self.dtype)

    def rearranged(self, function):
        return Tile(function(self.data), self.dtype)

    def to(self, dtype, bitcast=False):
        if dtype == self.dtype:
            return self
        if bitcast:
            result = Tile(dtype.decode(self.dtype.encode(self.data).view(dtype.storage)), dtype)
            require((self == self).data & (result == result).data, "the bits of a NaN")
            return result
        source = self
        if self.dtype.is_real and not dtype.is_real and dtype != int1:
            source = self.rearranged(np.trunc)
            low, high = dtype.limits
            require((source.data >= low) & (source.data < high + 1), "a real out of range")
        if dtype.is_fp8:
            require(np.abs(self.data) <= dtype.largest, "a real out of range")
        return Tile(dtype.nearest(source.data), dtype)

    def __bool__(self):
        if self.shape:
            raise TypeError("a tile as a condition")
        return bool(self.data)

    def __getitem__(self, axes):
        return self.rearranged(lambda data: data[axes])

    def __neg__(self):
        return self.like(-self.data)

    def __invert__(self):
        return self.like(~self.data)

    __add__, __radd__ = _both_ways(_add)
    __sub__, __rsub__ = _arithmetic(np.subtract)
    __mul__, __rmul__ = _arithmetic(np.multiply)
    __truediv__, __rtruediv__ = _arithmetic(np.divide)
    __floordiv__, __rfloordiv__ = _both_ways(_quotient)
    __mod__, __rmod__ = _both_ways(_remainder)
    __and__, __rand__ = _arithmetic(np.bitwise_and)
    __or__, __ror__ = _arithmetic(np.bitwise_or)
    __xor__, __rxor__ = _arithmetic(np.bitwise_xor)
    __lshift__, __rlshift__ = _shift(np.left_shift)
    __rshift__, __rrshift__ = _shift(np.right_shift)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)
    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __hash__ = None


@dataclass
class Window:
    """The bytes of one storage that a program may touch."""

    storage: np.ndarray
    start: int
    stop: int
    shared: bool = False
    # Each write appends (array, indices, old contents), so that it can be taken back.
    journal: list = field(default_factory=list)


@dataclass
class Pointers:
    window: Window
    dtype: object
    addresses: np.ndarray

    @property
    def shape(self):
        return self.addresses.shape

    def rearranged(self, function):
        return replace(self, addresses=np.asarray(function(self.addresses)))

    def to(self, element):
        return replace(self, dtype=element)

    def __add__(self, offsets):
        if isinstance(offsets, Tile) and offsets.dtype.is_real:
            raise TypeError("a real as an offset")
        steps = np.int64(offsets.data if isinstance(offsets, Tile) else offsets)
        return self.rearranged(lambda addresses: addresses + steps * self.dtype.storage.itemsize)

    def __sub__(self, offsets):
        return self + -offsets

    def __getitem__(self, axes):
        return self.rearranged(lambda addresses: addresses[axes])

    def cells(self, mask):
        """The storage as an array of this type, and the index in it of each live lane."""
        size = self.dtype.storage.itemsize
        live = self.addresses[mask]
        require((live >= self.window.start) & (live + size <= self.window.stop), "out of bounds")
        require(live % size == 0, "a misaligned access")
        return self.window.storage.view(self.dtype.storage), live // size

    def read(self, mask):
        array, indices = self.cells(mask)
        return self.dtype.decode(array[indices])

    def write(self, mask, values):
        array, indices = self.cells(mask)
        self.window.journal.append((array, indices, array[indices]))
        array[indices] = self.dtype.encode(values)

    def collide(self, mask):
        live = np.sort(self.addresses[mask])
        return np.any(live[1:] == live[:-1])
