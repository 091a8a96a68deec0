"""Operators that do little for each element, against the faster of oneDNN and PyTorch."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor

from bench.python import limits, onednn
from bench.python.contest import Case, Wanted, thread_counts
from bench.python.work import TYPES, Work, label

GROUP = "Pointwise, reductions, softmax, norms"
IN_CACHE, ODD, OUT_OF_CACHE = (64, 1024), (1000, 777), (8192, 4096)
_EPS = 1e-5
_WITH_OUT: dict[str, Callable[..., Tensor]] = {
    "gelu": torch.nn.functional.gelu,
    "relu": partial(torch.clamp_min, min=0),  # What its own relu calls.
    "silu": torch.ops.aten.silu.out,
}


def unary(op: str, x: Tensor) -> Work:
    work = Work(op, (x,))
    work.add_torch(_WITH_OUT.get(op) or getattr(torch, op))
    work.add_onednn(partial(onednn.unary, op, x))
    return work


def binary(op: str, x: Tensor, y: Tensor) -> Work:
    work = Work(op, (x, y))
    work.add_torch(getattr(torch, op))
    work.add_onednn(partial(onednn.binary, op, x, y))
    return work


def reduction(op: str, dims: list[int], x: Tensor) -> Work:
    work = Work(op, (x, dims, True))
    work.add_torch(getattr(torch, op))
    work.add_onednn(partial(onednn.reduction, op, x))
    return work


def softmax(op: str, dim: int, x: Tensor) -> Work:
    work = Work(op, (x, dim))
    work.add_torch(getattr(torch, op))
    work.add_onednn(partial(onednn.softmax, op, x, dim))
    return work


def norm(op: str, x: Tensor) -> Work:
    weight, bias = torch.randn_like(x[0]), torch.randn_like(x[0]) if op == "layer_norm" else None
    work = Work(op, (x, weight.shape, weight, *([] if bias is None else [bias]), _EPS))
    work.add_torch()
    work.add_onednn(partial(onednn.norm, x, weight, bias, _EPS))
    return work


def max_pool(x: Tensor) -> Work:
    """ResNet's window, on images of up to 200 rows."""
    x = x.view(1, -1, math.gcd(len(x), 200), x.shape[1])
    work = Work("max_pool2d", (x, 3, 2, 1))
    work.add_torch()
    work.add_onednn(partial(onednn.max_pool, x, 3, 2, 1))
    return work


DENSE: dict[str, Callable[[Tensor], Work]] = {
    "add": lambda x: binary("add", x, torch.randn_like(x)),
    "mul_by_row": lambda x: binary("mul", x, torch.randn_like(x[:1])),
    **{op: partial(unary, op) for op in ("relu", "exp", "tanh", "gelu", "silu")},
    "sum_rows": partial(reduction, "sum", [1]),
    "sum_columns": partial(reduction, "sum", [0]),
    "mean_all": partial(reduction, "mean", [0, 1]),
    "amax_rows": partial(reduction, "amax", [1]),
    "softmax": partial(softmax, "softmax", 1),
    "log_softmax": partial(softmax, "log_softmax", 1),
    "layer_norm": partial(norm, "layer_norm"),
    "rms_norm": partial(norm, "rms_norm"),
}
STRIDED: dict[str, Callable[[Tensor], Work]] = {
    "add_transposed": lambda x: binary("add", x, torch.randn_like(x.t().contiguous()).t()),
    "exp_of_slice": lambda x: unary("exp", x[:, 3:-50]),
    "mul_every_other": lambda x: binary("mul", x[:, :-1:2], x[:, 1::2]),
    "max_pool": max_pool,
    "softmax_columns": partial(softmax, "softmax", 0),
}
_INPUTS = (("f32", IN_CACHE), ("f32", ODD), ("f32", OUT_OF_CACHE), ("bf16", ODD))


def cases(wanted: Wanted) -> Iterator[Case]:
    for threads in thread_counts():
        for kind, make in (DENSE | STRIDED).items():
            for dtype, shape in _INPUTS:
                if shape == OUT_OF_CACHE and kind in STRIDED:
                    continue
                if wanted(name := f"stream/{kind}/{dtype}/{label(shape)}/threads:{threads}"):
                    work = make(torch.randn(shape, dtype=TYPES[dtype]))
                    if shape == OUT_OF_CACHE:
                        work.entrants |= limits.memory(work.inputs, work.out)
                    yield work.race(name, GROUP)
