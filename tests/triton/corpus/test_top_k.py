"""The largest values of each row: by rounds of argmax, by sorting, and by a radix search."""

import torch
import triton
import triton.language as tl

from tests.support.accuracy import assert_close, random
from tests.support.device import each_dtype


def stable_top(x, k):
    """Of equal values the first wins, which `torch.topk` does not promise."""
    values, indices = x.sort(dim=1, descending=True, stable=True)
    return values[:, :k], indices[:, :k].int()


@triton.jit
def route(
    logits, gates, choices, loads, tokens, experts,
    k: tl.constexpr, rows: tl.constexpr, block: tl.constexpr,
):  # fmt: skip
    """Sends each token to its best experts, and counts the tokens of each expert."""
    token = tl.program_id(0) * rows + tl.arange(0, rows)[:, None]
    expert = tl.arange(0, block)[None, :]
    inside = (token < tokens) & (expert < experts)
    x = tl.load(logits + token * experts + expert, inside, other=float("-inf")).to(tl.float32)
    rank = tl.arange(0, k)[None, :]
    best = tl.zeros([rows, k], tl.float32)
    chosen = tl.zeros([rows, k], tl.int32)
    for turn in tl.static_range(k):
        value, index = tl.max(x, 1, return_indices=True, keep_dims=True)
        best = tl.where(rank == turn, value, best)
        chosen = tl.where(rank == turn, index, chosen)
        x = tl.where(expert == index, float("-inf"), x)
    weights = tl.exp(best - tl.max(best, 1, keep_dims=True))
    tl.store(gates + token * k + rank, weights / tl.sum(weights, 1, keep_dims=True), token < tokens)
    tl.store(choices + token * k + rank, chosen, token < tokens)
    counted = tl.ravel(tl.broadcast_to(token < tokens, rows, k))
    counts = tl.histogram(tl.ravel(chosen), block, mask=counted)
    tl.atomic_add(loads + expert, counts[None, :], expert < experts)


@each_dtype(torch.bfloat16, slow=[torch.float32, torch.float16])
def test_routing_tokens_to_experts(dtype):
    tokens, experts, k = 101, 60, 4
    logits = random(tokens, experts, dtype=dtype)
    gates, choices = torch.empty(tokens, k), torch.empty(tokens, k, dtype=torch.int32)
    loads = torch.zeros(experts, dtype=torch.int32)
    route[(triton.cdiv(tokens, 16),)](logits, gates, choices, loads, tokens, experts, k, 16, 64)

    values, indices = stable_top(logits, k)
    assert torch.equal(choices, indices)
    assert_close(gates, values.double().softmax(1))
    assert torch.equal(loads, indices.flatten().bincount(minlength=experts).int())


@triton.jit
def ordered(bits, width: tl.constexpr):
    """Turns the bits of reals into signed integers in the same order, and back."""
    return bits ^ ((bits >> (width - 1)) & ((1 << (width - 1)) - 1))


@triton.jit
def top_by_sorting(x_ptr, values, indices, width, k: tl.constexpr, block: tl.constexpr):
    """A key holds a value of 16 bits above its index, so one sort orders both."""
    best = tl.full([k], -(2**31), tl.int32)
    for start in range(0, width, block):
        columns = start + tl.arange(0, block)
        x = tl.load(x_ptr + tl.program_id(0) * width + columns, columns < width, float("-inf"))
        keys = ordered(x.to(tl.int16, bitcast=True), 16).to(tl.int32) << 16 | (65535 - columns)
        best = tl.topk(tl.interleave(best, tl.topk(keys, k)), k)
    at = tl.program_id(0) * k + tl.arange(0, k)
    bits = ordered((best >> 16).to(tl.int16), 16)
    tl.store(values + at, bits.to(values.dtype.element_ty, bitcast=True))
    tl.store(indices + at, 65535 - (best & 65535))


@each_dtype(torch.float16, slow=[torch.bfloat16])
def test_top_k_by_sorting(dtype):
    x, k = random(7, 1000, dtype=dtype), 8
    values, indices = torch.empty(7, k, dtype=dtype), torch.empty(7, k, dtype=torch.int32)
    top_by_sorting[(7,)](x, values, indices, 1000, k, 64)
    expected_values, expected_indices = stable_top(x, k)
    assert torch.equal(values, expected_values)
    assert torch.equal(indices, expected_indices)


@triton.jit
def top_by_radix(x_ptr, indices, width, k, block: tl.constexpr):
    """Finds the k-th value a byte at a time, then packs the indices of the winners together."""
    columns = tl.arange(0, block)
    x = tl.load(x_ptr + tl.program_id(0) * width + columns, columns < width).to(tl.float32)
    keys = ordered(x.to(tl.int32, bitcast=True), 32).to(tl.uint32, bitcast=True) ^ 0x80000000
    undecided = columns < width
    winners = columns < 0
    wanted = k
    for byte in range(3, -1, -1):
        digits = (keys >> (8 * byte).to(tl.uint32) & 255).to(tl.int32)
        at_least = tl.cumsum(tl.histogram(digits, 256, mask=undecided), 0, reverse=True)
        digit = tl.sum((at_least >= wanted).to(tl.int32)) - 1
        winners |= undecided & (digits > digit)
        undecided &= digits == digit
        wanted = k - tl.sum(winners.to(tl.int32))
    winners |= undecided & (tl.cumsum(undecided.to(tl.int32), 0) <= wanted)
    place = tl.cumsum(winners.to(tl.int32), 0) - 1
    tl.store(indices + tl.program_id(0) * k + place, columns, winners)


@each_dtype(torch.float32, slow=[torch.bfloat16])
def test_top_k_by_a_radix_search(dtype):
    x, k = random(6, 1777, dtype=dtype), 50
    x[1] = x[1].round() + 0.0
    indices = torch.empty(6, k, dtype=torch.int32)
    top_by_radix[(6,)](x, indices, 1777, k, 2048)
    assert torch.equal(indices, stable_top(x, k)[1].sort().values)
