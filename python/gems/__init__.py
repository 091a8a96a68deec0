"""Finds the machine's accelerator, and routes each tensor operator to its best implementation."""

import importlib as _importlib
import typing as _typing

from gems import ops
from gems._bundles import load_bundle, record_workload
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
from gems._explain import explain, trace
from gems._native import (
    Device,
    Kernel,
    Tensor,
    __version__,
    compile,
    configure,
    default_device,
    detect,
    devices,
    empty,
    empty_cache,
    finish_compiling,
    from_dlpack,
    manual_seed,
    memory_stats,
    operators,
    options,
    placement,
    resolve,
    set_default_device,
    stats,
    synchronize,
    training_device,
    training_options,
    vendors,
)
from gems._options import configured
from gems._tuning import compile_ahead, tune

__all__ = [
    "CompileError",
    "Device",
    "Error",
    "FileError",
    "InternalError",
    "InvalidArgumentError",
    "Kernel",
    "KernelError",
    "NoRouteError",
    "OutOfMemoryError",
    "SettingError",
    "Tensor",
    "UnavailableError",
    "UsageError",
    "__version__",
    "compile",
    "compile_ahead",
    "configure",
    "configured",
    "default_device",
    "detect",
    "devices",
    "empty",
    "empty_cache",
    "explain",
    "finish_compiling",
    "from_dlpack",
    "load_bundle",
    "manual_seed",
    "memory_stats",
    "operators",
    "ops",
    "options",
    "placement",
    "record_workload",
    "resolve",
    "set_default_device",
    "stats",
    "synchronize",
    "trace",
    "training_device",
    "training_options",
    "tune",
    "vendors",
]

if _typing.TYPE_CHECKING:
    from gems import torch as torch
    from gems import triton as triton
else:

    def __getattr__(name: str) -> object:
        # These import PyTorch and Triton, which take seconds.
        if name in ("torch", "triton"):
            return _importlib.import_module(f"gems.{name}")
        raise AttributeError(f"module 'gems' has no attribute {name!r}")
