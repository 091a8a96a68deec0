"""Attention with an online softmax, grouped key heads and a causal mask, and its gradients."""

import pytest
import torch
import triton
import triton.language as tl

from tests.support.accuracy import assert_close, exact, random
from tests.support.device import each_dtype

LOG2_E = tl.constexpr(1.4426950408889634)


@triton.jit
def load_rows(head, rows, count, width: tl.constexpr, block_d: tl.constexpr):
    columns = tl.arange(0, block_d)[None, :]
    inside = (rows[:, None] < count) & (columns < width)
    return tl.load(head + rows[:, None] * width + columns, inside, other=0.0)


@triton.jit
def store_rows(head, rows, count, tile, width: tl.constexpr):
    columns = tl.arange(0, tile.shape[1])[None, :]
    inside = (rows[:, None] < count) & (columns < width)
    tl.store(head + rows[:, None] * width + columns, tile, inside)


@triton.jit
def visible(rows, columns, queries, keys, causal: tl.constexpr):
    """The last query sees the last key, as when decoding with a cache."""
    seen = columns < keys
    if causal:
        seen &= columns <= rows + (keys - queries)
    return seen


@triton.jit
def attend(
    q_ptr, k_ptr, v_ptr, out_ptr, lse_ptr, queries, keys, scale,
    group: tl.constexpr, width: tl.constexpr, causal: tl.constexpr,
    block_m: tl.constexpr, block_n: tl.constexpr, block_d: tl.constexpr,
):  # fmt: skip
    head = tl.program_id(1)
    first_row = tl.program_id(0) * block_m
    rows = first_row + tl.arange(0, block_m)
    k_ptr += head // group * keys * width
    v_ptr += head // group * keys * width
    q = load_rows(q_ptr + head * queries * width, rows, queries, width, block_d)

    peak = tl.full([block_m], float("-inf"), tl.float32)
    total = tl.zeros([block_m], tl.float32)
    out = tl.zeros([block_m, block_d], tl.float32)
    end = keys
    if causal:
        end = tl.minimum(keys, first_row + block_m + keys - queries)
    for start in range(0, end, block_n):
        columns = tl.multiple_of(start, block_n) + tl.arange(0, block_n)
        k = load_rows(k_ptr, columns, keys, width, block_d)
        scores = tl.dot(q, tl.trans(k)) * (scale * LOG2_E)
        seen = visible(rows[:, None], columns[None, :], queries, keys, causal)
        scores = tl.where(seen, scores, float("-inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp2(scores - new_peak[:, None])
        fade = tl.exp2(peak - new_peak)
        total = total * fade + tl.sum(weights, 1)
        v = load_rows(v_ptr, columns, keys, width, block_d)
        out = tl.dot(weights.to(v.dtype), v, out * fade[:, None])
        peak = new_peak
    store_rows(out_ptr + head * queries * width, rows, queries, out / total[:, None], width)
    tl.store(lse_ptr + head * queries + rows, peak + tl.log2(total), rows < queries)


@triton.jit
def query_gradient(
    q_ptr, k_ptr, v_ptr, out_ptr, dout_ptr, lse_ptr, delta_ptr, dq_ptr, queries, keys, scale,
    group: tl.constexpr, width: tl.constexpr, causal: tl.constexpr,
    block_m: tl.constexpr, block_n: tl.constexpr, block_d: tl.constexpr,
):  # fmt: skip
    head = tl.program_id(1)
    rows = tl.program_id(0) * block_m + tl.arange(0, block_m)
    at = head * queries * width
    q = load_rows(q_ptr + at, rows, queries, width, block_d)
    dout = load_rows(dout_ptr + at, rows, queries, width, block_d)
    out = load_rows(out_ptr + at, rows, queries, width, block_d)
    delta = tl.sum(out.to(tl.float32) * dout.to(tl.float32), 1)
    tl.store(delta_ptr + head * queries + rows, delta, rows < queries)
    lse = tl.load(lse_ptr + head * queries + rows, rows < queries, other=0.0)

    dq = tl.zeros([block_m, block_d], tl.float32)
    for start in range(0, keys, block_n):
        columns = start + tl.arange(0, block_n)
        k = load_rows(k_ptr + head // group * keys * width, columns, keys, width, block_d)
        v = load_rows(v_ptr + head // group * keys * width, columns, keys, width, block_d)
        weights = tl.exp2(tl.dot(q, tl.trans(k)) * (scale * LOG2_E) - lse[:, None])
        weights = tl.where(
            visible(rows[:, None], columns[None, :], queries, keys, causal), weights, 0.0
        )
        dscores = weights * (tl.dot(dout, tl.trans(v)) - delta[:, None])
        dq += tl.dot(dscores.to(k.dtype), k)
    store_rows(dq_ptr + at, rows, queries, dq * scale, width)


@triton.jit
def key_gradients(
    q_ptr, k_ptr, v_ptr, dout_ptr, lse_ptr, delta_ptr, dk_ptr, dv_ptr, queries, keys, scale,
    group: tl.constexpr, width: tl.constexpr, causal: tl.constexpr,
    block_m: tl.constexpr, block_n: tl.constexpr, block_d: tl.constexpr,
):  # fmt: skip
    """Works on the transpose of the scores, a block of keys to a program."""
    first_key = tl.program_id(0) * block_n
    columns = first_key + tl.arange(0, block_n)
    at = tl.program_id(1) * keys * width
    k = load_rows(k_ptr + at, columns, keys, width, block_d)
    v = load_rows(v_ptr + at, columns, keys, width, block_d)
    dk = tl.zeros([block_n, block_d], tl.float32)
    dv = tl.zeros([block_n, block_d], tl.float32)
    first_row = 0
    if causal:
        first_row = tl.maximum(first_key - (keys - queries), 0) // block_m * block_m
    for member in range(group):
        head = tl.program_id(1) * group + member
        for start in range(first_row, queries, block_m):
            rows = start + tl.arange(0, block_m)
            q = load_rows(q_ptr + head * queries * width, rows, queries, width, block_d)
            dout = load_rows(dout_ptr + head * queries * width, rows, queries, width, block_d)
            lse = tl.load(lse_ptr + head * queries + rows, rows < queries, other=float("inf"))
            delta = tl.load(delta_ptr + head * queries + rows, rows < queries, other=0.0)
            weights = tl.exp2(tl.dot(k, tl.trans(q)) * (scale * LOG2_E) - lse[None, :])
            weights = tl.where(
                visible(rows[None, :], columns[:, None], queries, keys, causal), weights, 0.0
            )
            dv = tl.dot(weights.to(dout.dtype), dout, dv)
            dscores = weights * (tl.dot(v, tl.trans(dout)) - delta[None, :])
            dk = tl.dot(dscores.to(q.dtype), q, dk)
    store_rows(dk_ptr + at, columns, keys, dk * scale, width)
    store_rows(dv_ptr + at, columns, keys, dv, width)


def attention_and_gradients(q, k, v, dout, causal):
    (heads, queries, width), (key_heads, keys, _) = q.shape, k.shape
    out, dq, dk, dv = (torch.full_like(like, torch.nan) for like in (q, q, k, v))
    lse, delta = torch.empty(2, heads, queries)
    blocks = {"block_m": 64, "block_n": 32, "block_d": triton.next_power_of_2(width)}
    sizes = (queries, keys, width**-0.5, heads // key_heads, width, causal)
    by_queries = (triton.cdiv(queries, blocks["block_m"]), heads)
    by_keys = (triton.cdiv(keys, blocks["block_n"]), key_heads)
    attend[by_queries](q, k, v, out, lse, *sizes, **blocks, num_warps=4, num_stages=2)
    query_gradient[by_queries](q, k, v, out, dout, lse, delta, dq, *sizes, **blocks)
    key_gradients[by_keys](q, k, v, dout, lse, delta, dk, dv, *sizes, **blocks)
    return out, dq, dk, dv


@each_dtype(torch.float16, slow=[torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    ("queries", "keys", "width", "causal"),
    [
        (77, 141, 40, True),
        pytest.param(130, 45, 64, False, marks=pytest.mark.slow),
        pytest.param(128, 128, 32, True, marks=pytest.mark.slow),
        pytest.param(1, 203, 128, True, marks=pytest.mark.slow),
    ],
)
def test_attention_and_its_gradients(dtype, queries, keys, width, causal):
    q, dout = random(2, 4, queries, width, dtype=dtype)
    k, v = random(2, 2, keys, width, dtype=dtype)
    found = attention_and_gradients(q, k, v, dout, causal)

    inputs = exact(q, k, v)
    seen = torch.ones(queries, keys, dtype=torch.bool).tril(keys - queries) if causal else None
    out = torch.nn.functional.scaled_dot_product_attention(*inputs, seen, enable_gqa=True)
    expected = (out, *torch.autograd.grad(out, inputs, dout.double()))
    for result, reference in zip(found, expected, strict=True):
        assert_close(result, reference)


@triton.jit
def decode_from_pages(
    q_ptr, k_pages, v_pages, page_table, lengths, out_ptr, most_pages, scale,
    page: tl.constexpr, width: tl.constexpr, block: tl.constexpr,
):  # fmt: skip
    """One query for each sequence, whose keys lie in pages anywhere in a pool."""
    sequence = tl.program_id(0)
    features = tl.arange(0, width)
    q = tl.load(q_ptr + sequence * width + features).to(tl.float32) * scale
    length = tl.load(lengths + sequence)
    peak = float("-inf")
    total = 0.0
    out = tl.zeros([width], tl.float32)
    for start in range(0, length, block):
        tokens = start + tl.arange(0, block)
        inside = tokens < length
        pages = tl.load(page_table + sequence * most_pages + tokens // page, inside, other=0)
        at = (pages * page + tokens % page)[:, None] * width + features[None, :]
        k = tl.load(k_pages + at, inside[:, None], other=0.0)
        scores = tl.where(inside, tl.sum(k * q[None, :], 1), float("-inf"))
        new_peak = tl.maximum(peak, tl.max(scores))
        weights, fade = tl.exp(scores - new_peak), tl.exp(peak - new_peak)
        v = tl.load(v_pages + at, inside[:, None], other=0.0)
        out = out * fade + tl.sum(weights[:, None] * v, 0)
        total = total * fade + tl.sum(weights)
        peak = new_peak
    tl.store(out_ptr + sequence * width + features, out / total)


@each_dtype(torch.bfloat16, slow=[torch.float32, torch.float16])
def test_decoding_from_a_paged_cache(dtype):
    lengths, page, width = [1, 12, 95, 64], 12, 64
    q = random(4, width, dtype=dtype)
    k, v = random(2, 32, page, width, dtype=dtype)
    table = torch.randperm(32, dtype=torch.int32).view(4, 8)
    out = torch.empty_like(q)
    counts = torch.tensor(lengths, dtype=torch.int32)
    decode_from_pages[(4,)](q, k, v, table, counts, out, 8, 0.125, page, width, 32)

    for index, length in enumerate(lengths):
        keys, values = (pool[table[index]].flatten(0, 1)[:length].double() for pool in (k, v))
        assert_close(out[index], (keys @ q[index].double() * 0.125).softmax(0) @ values)
