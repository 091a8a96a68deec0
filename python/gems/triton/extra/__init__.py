"""`triton.language.extra.cpu`, which kernels written for a CPU back end import."""

import importlib
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    if name == "libdevice":
        return importlib.import_module("triton.language.extra.cpu.libdevice")
    raise AttributeError(f"module 'triton.language.extra.cpu' has no attribute {name!r}")
