"""Atomic operations, with many programs on few addresses."""

import numpy as np
import pytest
import torch
import triton
import triton.language as tl

from tests.triton.support import REALS, assert_same, jit_source, only_if, sample, usual

WORDS = [torch.int32, torch.uint32, torch.int64, torch.uint64]

ON_NUMBERS = {"tl.atomic_add": np.add, "tl.atomic_max": np.maximum, "tl.atomic_min": np.minimum}
ON_BITS = {
    "tl.atomic_and": np.bitwise_and,
    "tl.atomic_or": np.bitwise_or,
    "tl.atomic_xor": np.bitwise_xor,
}


@pytest.mark.parametrize("dtype", usual(WORDS + REALS, torch.uint32, torch.int64, torch.float32))
def test_updates(dtype):
    if not dtype.is_floating_point:
        updates, values, start = ON_NUMBERS | ON_BITS, sample(1024, dtype), sample(256, dtype)
    else:
        updates = ON_NUMBERS if dtype.itemsize > 2 else {"tl.atomic_add": np.add}
        values, start = (sample(n, torch.int8, -3, 3).to(dtype) for n in (1024, 256))
    places = sample(1024, torch.int32, 0, 255)
    source = """def kernel(out, places, values):
    i = tl.program_id(0) * 16 + tl.arange(0, 16)
    at, value = out + tl.load(places + i), tl.load(values + i)
"""
    source += "".join(f"    {f}(at + {256 * n}, value, i % 5 > 0)\n" for n, f in enumerate(updates))
    out = start.repeat(len(updates), 1)
    jit_source(source)[(64,)](out, places, values)

    exact = torch.float64 if dtype.is_floating_point else dtype
    live = np.arange(1024) % 5 > 0
    for found, update in zip(out, updates.values(), strict=True):
        expected = start.to(exact).numpy().copy()
        update.at(expected, places.numpy()[live], values.to(exact).numpy()[live])
        assert_same(found, torch.from_numpy(expected).to(dtype))


@pytest.mark.parametrize("order", usual(["relaxed", "acquire", "release", "acq_rel"], "acq_rel"))
def test_each_update_sees_another_value(order):
    @triton.jit
    def kernel(counter, last, tickets, previous, order: tl.constexpr):
        i = tl.program_id(0) * 4 + tl.arange(0, 4)
        tl.store(tickets + i, tl.atomic_add(counter + i * 0, 1, sem=order, scope="sys"))
        tl.store(previous + i, tl.atomic_xchg(last + i * 0, i, sem=order, scope="gpu"))

    counter, last = torch.zeros(1).int(), torch.tensor([-1]).int()
    tickets, previous = torch.empty(2, 4096).int()
    kernel[(1024,)](counter, last, tickets, previous, order)
    assert sorted(tickets.tolist()) == list(range(4096))
    assert sorted([*previous.tolist(), last.item()]) == list(range(-1, 4096))


@pytest.mark.parametrize(
    "dtype", usual([torch.int16, torch.int64, torch.float16, torch.float32], torch.float32)
)
def test_compare_and_swap(dtype):
    @triton.jit
    def kernel(x, old):
        i = tl.arange(0, 8)
        dtype: tl.constexpr = x.dtype.element_ty
        tl.store(old + i, tl.atomic_cas(x + i, tl.full((8,), 1, dtype), (i + 10).to(dtype)))

    start = (torch.arange(8) % 2).to(dtype)
    x, old = start.clone(), torch.empty_like(start)
    kernel[(1,)](x, old)
    assert_same(old, start)
    assert x.tolist() == [0, 11, 0, 13, 0, 15, 0, 17]


def test_a_lock():
    @triton.jit
    def kernel(lock, total):
        i = tl.arange(0, 64)
        while tl.atomic_cas(lock, 0, 1) == 1:
            pass
        tl.store(total + i, tl.load(total + i) + i)
        tl.debug_barrier()
        tl.atomic_xchg(lock, 0)

    total = torch.zeros(64).int()
    kernel[(2000,)](torch.zeros(1).int(), total)
    assert_same(total, 2000 * torch.arange(64).int())


def test_a_program_may_wait_for_an_earlier_one():
    @triton.jit
    def kernel(chain, patience):
        at = chain + tl.program_id(0)
        while (tl.atomic_add(at, 0, sem="acquire") == 0) & (patience > 0):
            patience -= 1
        tl.atomic_xchg(at + 1, tl.load(at, volatile=True) + 1, sem="release")

    chain = torch.zeros(20_001).int()
    chain[0] = 1
    kernel[(20_000,)](chain, 2**31)
    assert_same(chain, torch.arange(1, 20_002).int())


@only_if(hasattr(tl, "atomic_load"))
def test_atomic_loads_and_stores():
    @triton.jit
    def kernel(x, out):
        i = tl.arange(0, 8)
        tl.atomic_store(out + i, tl.atomic_load(x + i, i < 6) + tl.atomic_load(x), i < 6)

    x, out = sample(6), torch.zeros(8)
    kernel[(1,)](x, out)
    assert_same(out, torch.cat([x + x[0], torch.zeros(2)]))


@only_if(hasattr(tl, "atomic_poll"))
def test_polling():
    @triton.jit
    def kernel(flags, out):
        i = tl.arange(0, 4)
        tl.store(out + i, tl.atomic_poll(flags + i, 1, timeout_ns=1000))
        tl.store(out + 4, tl.atomic_poll(flags, 1))

    out = torch.empty(5, dtype=torch.bool)
    kernel[(1,)](torch.tensor([1, 0, 1, 2]).int(), out)
    assert out.tolist() == [True, False, True, False, True]
