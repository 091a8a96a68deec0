"""Finds the machine's accelerator, and routes each tensor operator to its best implementation."""

import importlib
from types import ModuleType

from gems._errors import (
    CompileError,
    Error,
    FileError,
    InternalError,
    InvalidArgumentError,
    KernelError,
    NoRouteError,
    OutOfMemoryError,
    SettingError,
    UnavailableError,
    UsageError,
)
from gems._native import __version__

__all__ = [
    "CompileError",
    "Error",
    "FileError",
    "InternalError",
    "InvalidArgumentError",
    "KernelError",
    "NoRouteError",
    "OutOfMemoryError",
    "SettingError",
    "UnavailableError",
    "UsageError",
    "__version__",
]


def __getattr__(name: str) -> ModuleType:
    # These import PyTorch and Triton, which take seconds.
    if name in ("torch", "triton"):
        return importlib.import_module(f"gems.{name}")
    raise AttributeError(f"module 'gems' has no attribute {name!r}")
