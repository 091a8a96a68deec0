"""Work on a call that can be done before it is made."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gems import _native
from gems._explain import with_placeholders

if TYPE_CHECKING:
    from gems._native import _TuneResult


def tune(
    op: str, /, *args: object, keep: bool = True, time_limit: float = 10.0, **kwargs: object
) -> _TuneResult:
    """Times a call with several tile sizes, and gives the default's time and the best one.

    It writes to none of the tensors, and a type such as "f32[64,1024]" can stand for one. With
    `keep`, later calls use the result, in this process and in others. No further candidates are
    started after `time_limit` seconds.
    """
    return _native.tune(op, *with_placeholders(args, kwargs), keep, time_limit)


def compile_ahead(op: str, /, *args: object, **kwargs: object) -> None:
    """Has a call's kernels compiled in the background. Arguments are as in `tune`."""
    _native.compile_ahead(op, *with_placeholders(args, kwargs))
