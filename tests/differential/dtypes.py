"""Triton's element types in NumPy. A real of any type is held as the float64 that equals it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Integer:
    name: str
    storage: np.dtype

    is_real = False
    is_fp8 = False

    @property
    def bits(self):
        return 8 * self.storage.itemsize

    @property
    def limits(self):
        if self.name == "int1":
            return 0, 1
        return np.iinfo(self.storage).min, np.iinfo(self.storage).max

    def nearest(self, values):
        return np.asarray(values).astype(self.storage)

    encode = decode = nearest

    def __str__(self):
        return f"tl.{self.name}"


@dataclass(frozen=True)
class Real:
    name: str
    storage: np.dtype
    precision: int
    least_exponent: int
    largest: float

    is_real = True

    @property
    def bits(self):
        return 8 * self.storage.itemsize

    @property
    def is_fp8(self):
        return self.bits == 8

    def nearest(self, values):
        """Rounds once, with ties to even."""
        values = np.asarray(values)
        if values.dtype.kind != "f":
            values = values.astype(np.longdouble if values.itemsize == 8 else np.float64)
        unit = np.maximum(np.frexp(values)[1], self.least_exponent + 1) - self.precision
        rounded = np.ldexp(np.rint(np.ldexp(values, -unit)), unit)
        overflows = np.abs(rounded) > self.largest
        return np.where(overflows, np.copysign(np.inf, values), rounded).astype(np.float64)

    def encode(self, values):
        if self.is_fp8:
            code = np.searchsorted(self._magnitudes, np.abs(values))
            code = np.where(np.isnan(values), 127, code)
            return np.asarray(code + 128 * np.signbit(values)).astype(np.uint8)
        if self.name == "bfloat16":
            return np.asarray(values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
        return values.astype(self.storage)

    def decode(self, stored):
        if self.is_fp8:
            return np.where(stored < 128, 1, -1) * self._magnitudes[stored & 127]
        if self.name == "bfloat16":
            stored = np.asarray(stored.astype(np.uint32) << 16).view(np.float32)
        return stored.astype(np.float64)

    @cached_property
    def _magnitudes(self):
        """What each 8-bit code without a sign stands for."""
        one = 1 << (self.precision - 1)
        exponent, fraction = np.divmod(np.arange(128), one)
        unit = np.maximum(exponent, 1) + self.least_exponent - self.precision
        values = np.ldexp(fraction + one * (exponent > 0), unit)
        special = np.where(fraction == 0, np.inf, np.nan)
        return np.where(values > self.largest, special, values)

    def __str__(self):
        return f"tl.{self.name}"


def _integer(name):
    return Integer(name, np.dtype(name))


def _ieee(name):
    info = np.finfo(name)
    return Real(name, np.dtype(name), info.nmant + 1, info.minexp, float(info.max))


int1 = Integer("int1", np.dtype(bool))
int8, int16, int32, int64 = (_integer(f"int{bits}") for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (_integer(f"uint{bits}") for bits in (8, 16, 32, 64))
float16, float32, float64 = (_ieee(f"float{bits}") for bits in (16, 32, 64))
bfloat16 = Real("bfloat16", np.dtype("uint16"), 8, -126, 255 * 2.0**120)
float8e4nv = Real("float8e4nv", np.dtype("uint8"), 4, -6, 448.0)
float8e5 = Real("float8e5", np.dtype("uint8"), 3, -14, 57344.0)

BY_NAME = {
    dtype.name: dtype
    for dtype in (
        *(int1, int8, int16, int32, int64, uint8, uint16, uint32, uint64),
        *(float8e4nv, float8e5, float16, bfloat16, float32, float64),
    )
}
