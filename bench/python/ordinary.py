"""Ordinary Triton kernels, against PyTorch's eager operators and oneDNN's product."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor

from bench.python import kernels, onednn
from bench.python.contest import GEMS, Case, Run, Wanted, race, thread_counts

Pair = tuple[Callable[[], Tensor], Callable[[], Tensor]]


def softmax(x: Tensor) -> Pair:
    return partial(kernels.softmax, x), partial(torch.softmax, x, -1)


def layer_norm(x: Tensor) -> Pair:
    weight, bias = torch.randn(x.shape[1]), torch.randn(x.shape[1])
    theirs = partial(torch.layer_norm, x, weight.shape, weight, bias)
    return partial(kernels.layer_norm, x, weight, bias), theirs


def add(x: Tensor) -> Pair:
    y = torch.randn_like(x)
    return partial(kernels.add, x, y), partial(torch.add, x, y)


def product(name: str, a: Tensor, b: Tensor) -> Case:
    c = torch.empty(a.shape[0], b.shape[1])
    runs: dict[str, Run] = {
        GEMS: partial(kernels.matmul, a, b, c),
        "onednn": onednn.matmul(a, b, c),
    }
    for run in runs.values():
        c.zero_()
        run()
        torch.testing.assert_close(c.double(), a.double() @ b.double(), atol=5e-4, rtol=0)
    return race(name, runs, "Ordinary Triton matmul")


def cases(wanted: Wanted) -> Iterator[Case]:
    for threads in thread_counts():
        for op in (softmax, layer_norm, add):
            for rows, columns in ((64, 1024), (4096, 1024), (1000, 777)):
                if wanted(name := f"triton/{op.__name__}/{rows}x{columns}/threads:{threads}"):
                    ours, theirs = op(torch.randn(rows, columns))
                    torch.testing.assert_close(ours(), theirs())
                    yield race(name, {GEMS: ours, "torch": theirs}, "Ordinary Triton kernels")
        kernels.multiply_tiles.cache.clear()  # The best tile depends on the threads.
        if wanted(name := f"triton/matmul/1024x1024x1024/threads:{threads}"):
            yield product(name, torch.randn(1024, 1024), torch.randn(1024, 1024))
        if wanted(name := f"triton/matmul_bt/128x3072x768/threads:{threads}"):
            yield product(name, torch.randn(128, 768), torch.randn(3072, 768).t())
