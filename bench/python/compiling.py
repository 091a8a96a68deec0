"""The time from TTIR to PTX, against Triton's own compiler. Neither needs a GPU.

Both get the same text, without locations, and give PTX for sm_90 without line tables. Both are
warm, use no cache, and do not run ptxas. Gems' time is all of `gems.compile`, with the round trip
to its compiler's process. Triton's is its parser and its stages ttgir, llir and ptx, with its
default options. Its front end, its passes on TTIR and the making of its MLIR context are left out.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import triton
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget, Language
from triton.compiler import ASTSource, make_backend

import gems
from bench.python import kernels
from bench.python.contest import GEMS, Case, Wanted

REPETITIONS = 15
TARGET = GPUTarget("cuda", 90, 32)
# So that a product of f32 is the same work for both. For f16, only Triton uses tensor cores.
OPTIONS = {"default_dot_input_precision": "ieee"}


def product(dtype: str, m: int, n: int, k: int) -> tuple[Any, list[str], dict[str, int]]:
    constants = {"b_column_stride": 1, "BM": m, "BN": n, "BK": k}
    return kernels.multiply_tiles.fn, [f"*{dtype}"] * 3 + ["i32"] * 4, constants


KERNELS = {
    "softmax": (kernels.softmax_rows, ["*fp32"] * 2 + ["i32"] * 2, {"BLOCK": 1024}),
    "layer_norm": (kernels.normalize_rows, ["*fp32"] * 4 + ["i32", "fp32"], {"BLOCK": 1024}),
    "matmul_f32_64x64x32": product("fp32", 64, 64, 32),
    "matmul_f16_128x128x32": product("fp16", 128, 128, 32),
}


class TritonCompiler:
    """Runs the stages that `triton.compile` runs on a file of TTIR, but for the last."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.backend = make_backend(TARGET)
        self.options = self.backend.parse_options(OPTIONS)
        self.stages: dict[str, Any] = {}
        self.backend.add_stages(self.stages, self.options, Language.TRITON)

    def new_context(self) -> Any:
        context = ir.context()
        ir.load_dialects(context)
        self.backend.load_dialects(context)
        return context

    def parse(self, context: Any) -> Any:
        module = ir.parse_mlir_module(str(self.file), context)
        module.context = context
        return module

    def to_ptx(self, context: Any) -> str:
        code = self.parse(context)
        metadata = {"target": TARGET, **vars(self.options)}
        for stage in ("ttgir", "llir", "ptx"):
            code = self.stages[stage](code, metadata)
        return str(code)


def ttir_with_locations(name: str) -> str:
    """As for a launch in which 16 divides every address and size."""
    kernel, types, constants = KERNELS[name]
    signature = dict(zip(kernel.arg_names, types + ["constexpr"] * len(constants), strict=True))
    aligned = {(i,): [["tt.divisibility", 16]] for i, each in enumerate(types) if each != "fp32"}
    source = ASTSource(kernel, signature, constants, aligned)
    return str(triton.compile(source, target=TARGET, options=OPTIONS).asm["ttir"])


def measure(name: str, folder: Path) -> tuple[list[float], list[float]]:
    theirs = TritonCompiler(folder / "kernel.ttir")
    theirs.file.write_text(ttir_with_locations(name))
    ttir = theirs.parse(theirs.new_context()).str_nodebug()
    theirs.file.write_text(ttir)

    our_seconds, their_seconds = [], []
    for _ in range(1 + REPETITIONS):
        context = theirs.new_context()
        start = time.perf_counter()
        our_ptx = gems.compile(ttir, f"cuda:sm_{TARGET.arch}").decode()
        middle = time.perf_counter()
        their_ptx = theirs.to_ptx(context)
        their_seconds.append(time.perf_counter() - middle)
        our_seconds.append(middle - start)
        for ptx in (our_ptx, their_ptx):
            if ".entry" not in ptx or re.search(r"\.loc\s", ptx):
                raise RuntimeError(f"The PTX of {name} has no kernel, or has line tables.")
    if gems.stats()["kernels_compiled"] != len(our_seconds):
        raise RuntimeError(f"Gems took {name} from a cache.")
    return our_seconds[1:], their_seconds[1:]


def cases(wanted: Wanted) -> Iterator[Case]:
    for kernel in KERNELS:
        if not wanted(name := f"compile/ptx/{kernel}"):
            continue
        # In a process of its own, since these variables are read once.
        with tempfile.TemporaryDirectory() as folder:
            settings = {
                "GEMS_CACHE_DIR": folder,
                "GEMS_CACHE_MAX_MB": "0",
                "TRITON_CACHE_DIR": folder,
                "TRITON_DEFAULT_FP_FUSION": "1",  # The default, of which it otherwise warns.
                "TRITON_DISABLE_LINE_INFO": "1",
            }
            command = [sys.executable, "-m", __name__, kernel, folder]
            ours, theirs = json.loads(subprocess.check_output(command, env=os.environ | settings))
        yield Case(name, {GEMS: ours, "triton": theirs}, "TTIR to PTX")


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]))))
