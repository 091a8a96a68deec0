"""Writes the TTIR samples beside this file. Needs Triton, and no GPU."""

# ruff: noqa: N803 (Triton spells constants in capitals.)
from pathlib import Path

import triton
import triton.language as tl
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@triton.jit
def softmax(x, out, n, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    offset = tl.program_id(0) * n + column
    row = tl.load(x + offset, column < n, -float("inf"))
    e = tl.exp(row - tl.max(row, 0))
    tl.store(out + offset, e / tl.sum(e, 0), column < n)


@triton.jit
def matmul(a, b, c, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    i = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    j = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    p = tl.arange(0, BK)
    a_tile = a + i * k + p[None, :]
    b_tile = b + p[:, None] * n + j
    total = tl.zeros((BM, BN), tl.float32)
    for done in range(0, k, BK):
        left = tl.load(a_tile, (i < m) & (p[None, :] < k - done), 0.0)
        right = tl.load(b_tile, (p[:, None] < k - done) & (j < n), 0.0)
        total = tl.dot(left, right, total, input_precision="ieee")
        a_tile += BK
        b_tile += BK * n
    tl.store(c + i * n + j, total, (i < m) & (j < n))


@triton.jit
def argmax_cumsum(x, index, sums, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    row = tl.load(x + i, i < n, -float("inf"))
    tl.store(index, tl.argmax(row, 0))
    tl.store(sums + i, tl.cumsum(row, 0), i < n)


@triton.jit
def count_values(x, counts, n, BLOCK: tl.constexpr):
    start = tl.program_id(0) * BLOCK
    if start >= n:
        return
    while start < n:
        i = start + tl.arange(0, BLOCK)
        tl.atomic_add(counts + tl.load(x + i, i < n, 0), 1, i < n)
        start += tl.num_programs(0) * BLOCK


SAMPLES = [
    (add, ["*fp32"] * 3 + ["i32"], {"BLOCK": 1024}),
    (softmax, ["*fp32"] * 2 + ["i32"], {"BLOCK": 1024}),
    (matmul, ["*fp32"] * 3 + ["i32"] * 3, {"BM": 64, "BN": 64, "BK": 32}),
    (argmax_cumsum, ["*fp32", "*i32", "*fp32", "i32"], {"BLOCK": 256}),
    (count_values, ["*i64", "*i32", "i32"], {"BLOCK": 256}),
]

here = Path(__file__).resolve().parent
for kernel, types, constants in SAMPLES:
    signature = dict(zip(kernel.arg_names, types + ["constexpr"] * len(constants), strict=True))
    aligned = {(i,): [["tt.divisibility", 16]] for i, t in enumerate(types) if t.startswith("*")}
    source = ASTSource(kernel, signature, constants, aligned)
    text = triton.compile(source, target=GPUTarget("cuda", 80, 32)).asm["ttir"]
    path = here / f"{kernel.__name__}.ttir"
    path.write_text(text.replace(f"{here}/", ""))
    if kernel is not add:  # One sample keeps its source locations.
        context = ir.context()
        ir.load_dialects(context)
        path.write_text(ir.parse_mlir_module(str(path), context).str_nodebug())
