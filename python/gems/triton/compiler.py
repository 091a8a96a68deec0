"""The half of the back end that Triton compiles with.

Triton's cache keeps only TTIR. The machine code is in Gems' own caches, whose keys know the
compiler and the device, and each process asks those for it.
"""

import functools
import hashlib
import importlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from triton import knobs
from triton.backends.compiler import BaseBackend, GPUTarget, Language

import gems
from gems.triton import _ttir
from gems.triton._device import device
from gems.triton._options import Options

Stage = Callable[[Any, dict[str, Any]], Any]


class Backend(BaseBackend):
    def __init__(self, target: GPUTarget) -> None:
        from triton._utils import type_canonicalisation_dict

        super().__init__(target)
        # Triton must find a file of this kind. Asked to keep only a GPU's binary, it drops ours.
        self.binary_ext = "source" if knobs.compilation.store_binary_only else "gems"
        # A kernel may name it with no import, as it may Triton's own `tl.extra.cuda.libdevice`.
        importlib.import_module("triton.language.extra.cpu.libdevice")
        # Triton knows the other types of a `gems.Tensor` by the same names.
        for bits in (16, 32, 64):
            type_canonicalisation_dict.setdefault(f"f{bits}", f"fp{bits}")

    @staticmethod
    def supports_target(target: GPUTarget) -> bool:
        return bool(target.backend == "cpu")

    def hash(self) -> str:
        # It is in the keys of the TTIR, and of what `triton.autotune` has measured.
        place = (device().id, device().name, device().arch)
        return repr((_digest_of_sources(), place, gems.options()["deterministic"], self.binary_ext))

    def parse_options(self, options: dict[str, Any]) -> Options:
        return Options.parse(options)

    def add_stages(self, stages: dict[str, Stage], options: Options, language: Language) -> None:
        if language != Language.TRITON:
            raise NotImplementedError(
                "Gluon lays tiles out for one GPU, so Gems cannot run it. Use triton.jit."
            )
        stages["ttir"] = lambda module, metadata: _ttir.simplify(module, options)
        stages["gems"] = _compile

    def load_dialects(self, context: Any) -> None:
        """Triton's own are enough."""

    def pack_metadata(self, metadata: Any) -> tuple[()]:
        return ()

    def get_codegen_implementation(self, options: Options) -> dict[str, Callable[..., Any]]:
        from gems.triton._float8 import convert_e4b15

        return {"min_dot_size": lambda lhs, rhs: (1, 1, 1), "convert_custom_types": convert_e4b15}

    def get_module_map(self) -> dict[str, ModuleType]:
        from gems.triton import libdevice

        folders = ("extra", "extra.cpu", "extra.cuda", "extra.hip")
        return {f"triton.language.{folder}.libdevice": libdevice for folder in folders}


def _compile(module: Any, metadata: dict[str, Any]) -> bytes:
    """Compiles now, so that `warmup` and Inductor's workers do the work and meet the errors."""
    from gems.triton._errors import as_triton_errors

    text = _ttir.text_of(module)
    with as_triton_errors():
        gems.Kernel(text, device())
    # Hosts divide by `shared`, to see how many programs fit a GPU's core.
    metadata.update(name=module.get_entry_func_name(), shared=1, ttir=text)
    return b""


@functools.cache
def _digest_of_sources() -> str:
    digest = hashlib.sha256(gems.__version__.encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()
