"""Matrix products and convolutions against oneDNN, and attention against PyTorch."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor

import gems
from bench.python import limits, onednn
from bench.python.contest import GEMS, Case, Run, Wanted, race, settings, thread_counts
from bench.python.work import TYPES, Work, label

# M, N and K; the types; and for each factor whether it is transposed. "linear" is "nt" with a bias.
_ALL = ("nn", "nt", "tn", "tt")
PRODUCTS = (
    ((1, 3072, 768), ("f32", "bf16"), ("nn", "linear")),
    ((4, 3072, 768), ("f32",), ("nn", "linear")),
    ((16, 3072, 768), ("f32", "bf16"), ("nn", "linear")),
    ((128, 3072, 768), ("f32", "bf16"), ("nn", "linear")),
    ((128, 768, 3072), ("f32",), _ALL),
    ((256, 256, 256), ("f32",), ("nn", "nt")),
    ((1000, 777, 555), ("f32",), _ALL),
    ((1024, 1024, 1024), ("f32", "bf16"), _ALL),
    ((2048, 768, 768), ("f32", "bf16"), ("nn", "linear")),
)
# The channels in and out, the side of the image, that of the filter, and the stride.
RESNET_18 = (
    (3, 64, 224, 7, 2),
    (64, 64, 56, 3, 1),
    *(
        layer
        for channels, side in ((128, 28), (256, 14), (512, 7))
        for layer in (
            (channels // 2, channels, 2 * side, 3, 2),
            (channels // 2, channels, 2 * side, 1, 2),
            (channels, channels, side, 3, 1),
        )
    ),
)


def _in_f32(a: Tensor, b: Tensor, bias: Tensor | None) -> Run:
    """For a processor on which oneDNN has no bf16. The conversions are off the clock."""
    out = torch.empty(len(a), b.shape[1])
    multiply = onednn.matmul(a.float(), b.float(), out, None if bias is None else bias.float())
    return lambda: multiply() or out


def product(m: int, n: int, k: int, dtype: torch.dtype, form: str) -> Work:
    def factor(rows: int, columns: int, is_transposed: bool) -> Tensor:
        x = torch.randn(rows * columns, dtype=dtype)
        return x.view(columns, rows).t() if is_transposed else x.view(rows, columns)

    a, b = factor(m, k, form[0] == "t"), factor(k, n, form in ("nt", "tt", "linear"))
    bias = torch.randn(n, dtype=dtype) if form == "linear" else None
    work = Work("matmul", (a, b)) if bias is None else Work("linear", (a, b.t(), bias))
    work.add_onednn(partial(onednn.matmul, a, b, bias=bias))
    if "onednn" not in work.entrants:
        work.entrants["onednn in f32"] = _in_f32(a, b, bias)
    if m >= 128 and dtype == torch.float32:  # In bf16, other instructions may set the limit.
        work.entrants |= limits.arithmetic(2 * m * n * k)
    return work


def convolution(batch: int, channels: int, filters: int, side: int, size: int, stride: int) -> Work:
    x, weight = torch.randn(batch, channels, side, side), torch.randn(filters, channels, size, size)
    work = Work("conv2d", (x, weight, None, stride, size // 2))
    work.add_onednn(partial(onednn.convolution, x, weight, stride, size // 2))
    work.entrants |= limits.arithmetic(2 * work.out.numel() * weight[0].numel())
    return work


def attention(tokens: int, dtype: torch.dtype) -> Work:
    shape = (1, 12, tokens, 64)
    operands = tuple(torch.randn(shape, dtype=dtype) for _ in "qkv")
    work = Work("scaled_dot_product_attention", operands, {"is_causal": True})
    work.add_torch()
    work.entrants |= limits.arithmetic(2 * math.prod(shape) * (tokens + 1))
    return work


def scaling(name: str, work: Work) -> Case:
    def on(threads: int) -> None:
        with gems.configured(threads=threads):
            work.entrants[GEMS]()

    return race(name, {GEMS: partial(on, 2), "one thread": partial(on, 1)}, "Two threads")


def cases(wanted: Wanted) -> Iterator[Case]:
    for threads in thread_counts():
        for shape, dtypes, forms in PRODUCTS:
            for dtype, form in ((dtype, form) for dtype in dtypes for form in forms):
                if wanted(name := f"matmul/{form}/{dtype}/{label(shape)}/threads:{threads}"):
                    yield product(*shape, TYPES[dtype], form).race(name, "matmul and linear")
        for batch, layer in ((batch, layer) for batch in (1, 8) for layer in RESNET_18):
            form = "{}to{}/{}px/{}by{}".format(*layer)
            if wanted(name := f"conv2d/{form}/batch:{batch}/threads:{threads}"):
                yield convolution(batch, *layer).race(name, "conv2d")
        for dtype, tokens in ((dtype, tokens) for dtype in TYPES for tokens in (512, 2048)):
            if wanted(name := f"attention/{dtype}/12x{tokens}x64/threads:{threads}"):
                yield attention(tokens, TYPES[dtype]).race(name, f"Attention in {dtype}")
    large: dict[str, Callable[[], Work]] = {
        "matmul": partial(product, 1024, 1024, 1024, torch.float32, "nn"),
        "conv2d": partial(convolution, 8, 128, 128, 28, 3, 1),
        "attention": partial(attention, 2048, torch.float32),
    }
    for kind, make in large.items():
        if max(settings.threads) > 1 and wanted(name := f"scaling/{kind}"):
            yield scaling(name, make())
