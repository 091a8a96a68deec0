"""Compiles a kernel with Triton's own compiler, and runs its PTX in the simulator."""

import numpy as np
import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from tests.gpu.ptx.simulator import launch

POINTEES = {"i": "i", "u": "u", "f": "fp"}


def type_of(argument):
    if isinstance(argument, torch.Tensor):
        return "*bf16" if argument.dtype == torch.bfloat16 else type_of(argument.numpy())
    if isinstance(argument, np.ndarray):
        return f"*{POINTEES[argument.dtype.kind]}{8 * argument.itemsize}"
    return "fp32" if isinstance(argument, float) else "i32"


def raw(argument):
    return argument.view(torch.uint8).numpy() if isinstance(argument, torch.Tensor) else argument


def run_triton(arch, kernel, grid, *arguments, edit=str, options=None, **constants):
    """Gives the PTX."""
    signature = dict.fromkeys(kernel.arg_names, "constexpr")
    signature.update(zip(kernel.arg_names, map(type_of, arguments), strict=False))
    aligned = {
        (i,): [["tt.divisibility", 16]]
        for i, argument in enumerate(arguments)
        if not isinstance(argument, int | float) or argument % 16 == 0
    }
    source = ASTSource(kernel, signature, constants, aligned)
    options = {"enable_fp_fusion": True, **(options or {})}
    compiled = triton.compile(source, target=GPUTarget("cuda", arch, 32), options=options)
    facts, ptx = compiled.metadata, edit(compiled.asm["ptx"])
    unused_scratch = (0, 0)
    threads = 32 * facts.num_warps
    launch(
        ptx, facts.name, grid, threads, *map(raw, arguments), *unused_scratch, shared=facts.shared
    )
    return ptx
