"""Kernels that are compiled ahead of time, in one file."""

import os

from gems import _native


def load_bundle(file: str | os.PathLike[str]) -> None:
    """Has later calls take kernels from this file, as if `GEMS_BUNDLE` ended with it."""
    _native.load_bundle(os.fsencode(file))


def record_workload(file: str | os.PathLike[str] | None) -> None:
    """From now on, adds what needs kernels to this file, for `gems bundle`. None ends that."""
    _native.record_workload(b"" if file is None else os.fsencode(file))
