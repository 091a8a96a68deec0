"""Takes the fused kernels out of a compiled model, with their arguments, to run them alone.

The C++ back end makes one function of neighbouring loops, and the Triton back end several. Both
leave products and attention to ATen. So what compares is a stretch: all that runs between the same
two of those. Any other call of ATen in a stretch is left out, which favours the C++ back end: only
that one makes such a call, for cumsum.
"""

import ast
import copy
import dataclasses
import functools
import inspect
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch._inductor.codecache import PyCodeCache
from torch._inductor.utils import run_and_get_code
from torch.nn import Parameter

_SUBJECTS = ("attention", "layer_norm", "rsqrt", "tanh", "silu", "cat")


@dataclasses.dataclass
class Stretch:
    next_operator: str
    names: list[str] = dataclasses.field(default_factory=list)
    launches: list[functools.partial[object]] = dataclasses.field(default_factory=list)

    @property
    def subject(self) -> str:
        """The most telling operator in the kernels' names."""
        names = " ".join(self.names)
        return next((word for word in _SUBJECTS if word in names), "other")

    def run(self) -> None:
        for launch in self.launches:
            launch()

    def restorer(self) -> Callable[[], None]:
        """Undoes what kernels do in place, which would else drift to subnormals or infinity."""
        tensors = [a for launch in self.launches for a in launch.args if type(a) is torch.Tensor]
        memory = list({t.untyped_storage().data_ptr(): _bytes_of(t) for t in tensors}.values())
        first = [part.clone() for part in memory]
        self.run()
        second = [part.clone() for part in memory]
        self.run()
        drifting = [
            (part, start)
            for part, start, then in zip(memory, first, second, strict=True)
            if not torch.equal(part, then)
        ]

        def restore() -> None:
            for part, start in drifting:
                part.copy_(start)

        return restore


def record_stretches(forward: Callable[[], object]) -> list[Stretch]:
    """`forward` must be compiled by its first call, into one graph."""
    PyCodeCache.cache_clear()
    _, (source,) = run_and_get_code(forward)
    (module,) = {
        each for each in PyCodeCache.modules if source in Path(inspect.getfile(each)).read_text()
    }
    found = list(_read_stretches(source))
    # A stretch gets copies of its tensors, which overlap as the originals do.
    order = ((each, copies) for each in found for copies in [dict[int, Any]()] for _ in each.names)

    def recording(kernel: Callable[..., object]) -> Callable[..., None]:
        def launch(*arguments: object, **keywords: object) -> None:
            stretch, copies = next(order)
            kept = [a if isinstance(a, Parameter) else copy.deepcopy(a, copies) for a in arguments]
            stretch.launches.append(functools.partial(kernel, *kept, **keywords))
            kernel(*arguments, **keywords)

        return launch

    recorders: dict[str, Any] = {}
    for name in {name for stretch in found for name in stretch.names}:
        kernel = getattr(module, name)
        is_triton = name.startswith("triton_")
        recorders[name] = (
            types.SimpleNamespace(run=recording(kernel.run)) if is_triton else recording(kernel)
        )
    with mock.patch.dict(vars(module), recorders):
        forward()
    return found


def _read_stretches(source: str) -> Iterator[Stretch]:
    (function,) = (n for n in ast.walk(ast.parse(source)) if getattr(n, "name", "") == "call")
    calls = sorted(
        (n for n in ast.walk(function) if isinstance(n, ast.Call)), key=lambda n: n.lineno
    )
    names: list[str] = []
    for callee in (ast.unparse(call.func) for call in calls):
        if callee.startswith(("cpp_fused", "triton_")):
            names.append(callee.removesuffix(".run"))
        elif callee.startswith("extern_kernels.") or "attention" in callee:
            yield Stretch(callee, names)
            names = []
    yield Stretch("return", names)


def _bytes_of(tensor: torch.Tensor) -> torch.Tensor:
    return torch.empty(0, dtype=torch.uint8).set_(tensor.untyped_storage())
