"""Cross entropy over a vocabulary of many blocks, with the gradient written over the logits."""

import pytest
import torch
import triton
import triton.language as tl

from tests.support.accuracy import assert_close, exact, random
from tests.support.device import each_dtype


@triton.jit
def cross_entropy(
    logits, labels, losses, stride, classes, ignored, smoothing: tl.constexpr, block: tl.constexpr
):
    row = tl.program_id(0)
    logits += row * stride
    label = tl.load(labels + row)
    if label == ignored:
        tl.store(losses + row, 0.0)
        for start in range(0, classes, block):
            columns = start + tl.arange(0, block)
            tl.store(logits + columns, 0.0, columns < classes)
        return

    peak = float("-inf")
    total = 0.0
    plain_sum = 0.0
    for start in range(0, classes, block):
        columns = start + tl.arange(0, block)
        x = tl.load(logits + columns, columns < classes, other=float("-inf")).to(tl.float32)
        new_peak = tl.maximum(peak, tl.max(x))
        if new_peak > float("-inf"):
            total = total * tl.exp(peak - new_peak) + tl.sum(tl.exp(x - new_peak))
        peak = new_peak
        if smoothing > 0:
            plain_sum += tl.sum(tl.where(columns < classes, x, 0.0))
    log_total = peak + tl.log(total)
    right = tl.load(logits + label).to(tl.float32)
    tl.store(losses + row, log_total - (1 - smoothing) * right - smoothing * plain_sum / classes)

    tl.debug_barrier()
    for start in range(0, classes, block):
        columns = start + tl.arange(0, block)
        x = tl.load(logits + columns, columns < classes).to(tl.float32)
        wanted = tl.where(columns == label, 1 - smoothing, 0.0) + smoothing / classes
        tl.store(logits + columns, tl.exp(x - log_total) - wanted, columns < classes)


@each_dtype(torch.float32, slow=[torch.float16, torch.bfloat16])
@pytest.mark.parametrize("smoothing", [0.0, pytest.param(0.125, marks=pytest.mark.slow)])
def test_cross_entropy_and_its_gradient(dtype, smoothing):
    rows, classes = 9, 5003
    padded = random(rows, classes + 5, dtype=dtype, scale=3)
    logits, padding = padded[:, :classes], padded[:, classes:].clone()
    labels = torch.tensor([0, 5002, -100, 4000, 1024, 1023, -100, 77, 3333], dtype=torch.int32)
    if not smoothing:
        logits[3, :2100] = -torch.inf
    (source,) = exact(logits)
    losses = torch.empty(rows)
    cross_entropy[(rows,)](logits, labels, losses, padded.stride(0), classes, -100, smoothing, 1024)

    expected = torch.nn.functional.cross_entropy(
        source, labels.long(), reduction="none", label_smoothing=smoothing
    )
    assert_close(losses, expected)
    assert_close(logits, *torch.autograd.grad(expected.sum(), source))
    assert torch.equal(padded[:, classes:], padding)
