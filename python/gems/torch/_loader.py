"""What the Python that Inductor generates calls to get a kernel.

Inductor's own way has three faults here. It leaves the CPU's driver active in Triton, which breaks
the program's kernels for GPUs. Its workers take longer to start than a model's kernels take to
compile. And its launch costs more than a small kernel does.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

import torch
import triton
from torch._inductor.codecache import PyCodeCache
from torch._inductor.runtime.triton_heuristics import CachingAutotuner, GridExpr
from triton.compiler import ASTSource

from gems._openmp import share_threads
from gems.triton._launcher import launcher_for
from gems.triton.driver import Driver

# After the grid, a launcher takes a stream, a function, two kinds of metadata and two hooks.
_RUN = """
def run({parameters}, stream):
    {prefix}
    if profiler._is_profiler_enabled:
        with profiler.record_function(name):
            return launch({grid}, stream, None, None, None, None, None, {arguments})
    launch({grid}, stream, None, None, None, None, None, {arguments})
"""


@dataclasses.dataclass(frozen=True, slots=True)
class LoadedKernel:
    run: Callable[..., None]


def load_kernel(name: str, source: str) -> LoadedKernel:
    """Compiles the kernel `name` in the module `source`."""
    kernel: CachingAutotuner = getattr(PyCodeCache.load(source), name)
    share_threads()
    blocks = kernel.configs[0].kwargs
    grid = GridExpr.from_meta(kernel.inductor_meta, blocks)
    names = kernel.fn.arg_names
    text = _RUN.format(
        parameters=", ".join(each for each in names if each not in blocks),
        prefix="; ".join(grid.prefix),
        grid=f"{grid.x_grid}, {grid.y_grid}, {grid.z_grid}",
        arguments=", ".join(str(blocks.get(each, each)) for each in names),
    )
    scope = {"name": name, "launch": _compile(kernel, blocks), "profiler": torch.autograd.profiler}
    exec(text, scope)
    return LoadedKernel(scope["run"])


def _compile(kernel: CachingAutotuner, blocks: dict[str, int]) -> Any:
    meta = kernel.triton_meta
    # Without Inductor's promises that pointers are aligned: it realigns inputs only on a GPU.
    source = ASTSource(kernel.fn, meta["signature"], meta["constants"] | blocks)
    # `debug` keeps the checks of indices.
    options = {"debug": True, "sanitize_overflow": False, "gems_inductor_lanewise": True}
    compiled = triton.compile(source, Driver().get_current_target(), options)
    return launcher_for(source, compiled.metadata).__call__
