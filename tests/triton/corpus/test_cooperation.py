"""Programs that meet in memory: behind a lock, at a counter, and by atomic updates."""

import torch
import triton
import triton.language as tl

from tests.support.accuracy import assert_close, random
from tests.support.device import each_dtype


@triton.jit
def sum_under_locks(x_ptr, sums_ptr, locks, visits, width, groups, block: tl.constexpr):
    """Each row is added to one of a few partial sums, by plain loads and stores."""
    columns = tl.arange(0, block)
    inside = columns < width
    row = tl.load(x_ptr + tl.program_id(0) * width + columns, inside).to(sums_ptr.dtype.element_ty)
    group = tl.program_id(0) % groups
    while tl.atomic_cas(locks + group, 0, 1, sem="acquire") != 0:
        pass
    earlier = tl.load(visits + group)
    if earlier > 0:
        row += tl.load(sums_ptr + group * width + columns, inside)
    tl.store(sums_ptr + group * width + columns, row, inside)
    tl.store(visits + group, earlier + 1)
    tl.debug_barrier()
    tl.atomic_xchg(locks + group, 0, sem="release")


@each_dtype(torch.float32, slow=[torch.int32, torch.float64])
def test_a_reduction_under_spin_locks(dtype):
    """Whole numbers sum exactly, so one lost update shows."""
    height, width, groups = 6000, 333, 3
    x = torch.randint(1, 100, (height, width)).to(dtype)
    sums = torch.full((groups, width), -1, dtype=dtype)
    locks, visits = torch.zeros(2, groups, dtype=torch.int32)
    sum_under_locks[(height,)](x, sums, locks, visits, width, groups, 512)
    assert torch.equal(sums, x.view(-1, groups, width).sum(0, dtype=dtype))
    assert visits.tolist() == [height // groups] * groups
    assert not locks.any()


@triton.jit
def norm_in_one_launch(x_ptr, partial, arrivals, out_ptr, count, block: tl.constexpr):
    """The last program to arrive adds up the work of all."""
    at = tl.program_id(0) * block + tl.arange(0, block)
    x = tl.load(x_ptr + at, at < count, other=0.0).to(tl.float32)
    tl.store(partial + tl.program_id(0), tl.sum(x * x))
    tl.debug_barrier()
    if tl.atomic_add(arrivals, 1) == tl.num_programs(0) - 1:
        each = tl.arange(0, block)
        parts = tl.load(partial + each, each < tl.num_programs(0), other=0.0, volatile=True)
        tl.store(out_ptr, tl.sqrt(tl.sum(parts)))


@each_dtype(torch.float32, slow=[torch.float16, torch.bfloat16])
def test_the_last_program_finishes_a_norm(dtype):
    x = random(300_001, dtype=dtype)
    programs = triton.cdiv(len(x), 1024)
    partial, out = torch.full((programs,), torch.nan), torch.empty(())
    norm_in_one_launch[(programs,)](
        x, partial, torch.zeros(1, dtype=torch.int32), out, len(x), 1024
    )
    assert_close(out, x.double().norm())


@triton.jit
def running_sum(x_ptr, y_ptr, tickets, totals, ready, count, block: tl.constexpr):
    """A program takes the next block when it starts, so the one that it waits for is running."""
    turn = tl.atomic_add(tickets, 1)
    at = turn * block + tl.arange(0, block)
    x = tl.load(x_ptr + at, at < count, other=0)
    before = 0
    if turn > 0:
        while tl.atomic_add(ready + turn - 1, 0, sem="acquire") == 0:
            pass
        before = tl.load(totals + turn - 1)
    tl.store(totals + turn, before + tl.sum(x))
    tl.debug_barrier()
    tl.atomic_xchg(ready + turn, 1, sem="release")
    tl.store(y_ptr + at, before + tl.cumsum(x, 0), at < count)


def test_a_scan_that_is_chained_across_programs():
    x = torch.randint(-1000, 1000, (100_003,), dtype=torch.int32)
    y, programs = torch.empty_like(x), triton.cdiv(len(x), 1024)
    tickets, totals, ready = torch.zeros(3, programs, dtype=torch.int32)
    running_sum[(programs,)](x, y, tickets, totals, ready, len(x), 1024)
    assert torch.equal(y, x.cumsum(0, dtype=torch.int32))


@triton.jit
def embedding_gradient(dy_ptr, ids, dtable, tokens, width, rows: tl.constexpr, block: tl.constexpr):
    token = tl.program_id(0) * rows + tl.arange(0, rows)[:, None]
    column = tl.program_id(1) * block + tl.arange(0, block)[None, :]
    entry = tl.load(ids + token, token < tokens, other=-1)
    inside = (entry >= 0) & (column < width)
    dy = tl.load(dy_ptr + token * width + column, inside)
    tl.atomic_add(dtable + entry * width + column, dy.to(tl.float32), inside)


@each_dtype(torch.float32, slow=[torch.float16, torch.bfloat16])
def test_the_gradient_of_an_embedding_with_repeated_tokens(dtype):
    tokens, entries, width = 1001, 13, 75
    dy, ids = random(tokens, width, dtype=dtype), torch.randint(entries, (tokens,)).int()
    dtable = torch.zeros(entries, width)
    embedding_gradient[triton.cdiv(tokens, 16), 2](dy, ids, dtable, tokens, width, 16, 64)
    assert_close(dtable, torch.zeros(entries, width).double().index_add(0, ids, dy.double()))
