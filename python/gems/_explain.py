"""What a call would do, without running it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gems import _native

if TYPE_CHECKING:
    from gems._native import _Explanation


def explain(
    op: str, /, *args: object, vendor: str | None = None, arch: str | None = None, **kwargs: object
) -> _Explanation:
    """How a call would be served. It needs no device.

    A type such as "f32[64,1024]" can stand for a tensor. `vendor` and `arch` default to those of
    the tensors, else of the default device.
    """
    return _native.explain(op, *with_placeholders(args, kwargs), vendor or "", arch or "")


def trace(op: str, /, *args: object, target: str = "cpu", **kwargs: object) -> list[str]:
    """The TTIR of the generic kernels that a call would launch. Arguments are as in `explain`."""
    return _native.trace(op, *with_placeholders(args, kwargs), target)


def with_placeholders(
    args: tuple[object, ...], kwargs: dict[str, object]
) -> tuple[list[object], dict[str, object]]:
    return [*map(_imagined, args)], {name: _imagined(value) for name, value in kwargs.items()}


def _imagined(value: object) -> object:
    if isinstance(value, list | tuple):
        return [*map(_imagined, value)]
    match = isinstance(value, str) and re.fullmatch(r"(\w+)\[ *(\d+ *(, *\d+ *)*)?\]", value)
    if not match:
        return value
    shape = [int(size) for size in match[2].split(",")] if match[2] else []
    return _native.placeholder(shape, match[1])
