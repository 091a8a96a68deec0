"""Options that hold for a block."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Unpack

from gems import _native

if TYPE_CHECKING:
    from gems._native import _Options


@contextmanager
def configured(**options: Unpack[_Options]) -> Iterator[None]:
    """Sets options, for every thread, and puts their earlier values back at the block's end."""
    before: dict[str, Any] = dict(_native.options())
    _native.configure(**options)
    # allow_tf32 is a coarser view of matmul_precision.
    changed = {"matmul_precision" if name == "allow_tf32" else name for name in options}
    try:
        yield
    finally:
        _native.configure(**{name: before[name] for name in changed})
