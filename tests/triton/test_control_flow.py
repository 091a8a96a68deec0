"""The grid, loops, branches and calls."""

import itertools

import pytest
import torch
import triton
import triton.language as tl

from tests.triton.support import assert_same, sample


def test_the_grid():
    @triton.jit
    def kernel(out):
        x, y, z = tl.program_id(0), tl.program_id(1), tl.program_id(2)
        place = (x * tl.num_programs(1) + y) * tl.num_programs(2) + z
        tl.store(out + place, 1000 * tl.num_programs(0) + 100 * x + 10 * y + z)

    out = torch.empty(30).int()
    kernel[(2, 3, 5)](out)
    places = itertools.product(range(2), range(3), range(5))
    assert out.tolist() == [2000 + 100 * x + 10 * y + z for x, y, z in places]


@pytest.mark.parametrize(
    "bounds", [(0, 7, 2), (5, 5, 3), (9, 2, 2), (2**40, 2**40 + 9, 4)], ids=str
)
def test_counted_loops(bounds):
    @triton.jit(do_not_specialize=["start", "stop", "step"])
    def kernel(out, start, stop, step):
        tl.assume(step > 0)
        up, down = tl.zeros((4,), tl.int64), tl.zeros((4,), tl.int64)
        for k in tl.range(start, stop, step, num_stages=3, loop_unroll_factor=2, disable_licm=True):
            up = up * 3 + k
        for k in range(stop, start, -3):
            for j in tl.static_range(1, 3):
                down = down * j + k
        tl.store(out + tl.arange(0, 4), up)
        tl.store(out + tl.arange(4, 8), down)

    up = down = 0
    for k in range(*bounds):
        up = up * 3 + k
    for k in range(bounds[1], bounds[0], -3):
        down = (down + k) * 2 + k
    out = torch.empty(8).long()
    kernel[(1,)](out, *bounds)
    assert out.tolist() == [up] * 4 + [down] * 4


def test_carried_tiles_that_trade_places():
    @triton.jit
    def kernel(x, n):
        at = x + tl.arange(0, 32)
        a, b = tl.load(at), tl.zeros((32,), tl.int32)
        for _ in tl.range(n, flatten=True, warp_specialize=True, disallow_acc_multi_buffer=True):
            a, b = a + b, a
            at += 32
            tl.store(at, b)

    x = torch.arange(32).int().repeat(7, 1)
    kernel[(1,)](x, 6)
    assert_same(x, torch.tensor([1, 1, 1, 2, 3, 5, 8]).int()[:, None] * x[0])


def test_while_with_a_tile():
    @triton.jit
    def kernel(x):
        i = tl.arange(0, 8)
        n, steps = tl.load(x + i), tl.zeros((8,), tl.int32)
        while tl.condition(tl.max(n) > 1, disable_licm=True):
            steps += n > 1
            n = tl.where(n == 1, 1, tl.where(n % 2 == 0, n // 2, 3 * n + 1))
        tl.store(x + i, steps)

    x = torch.arange(1, 9).int()
    kernel[(1,)](x)
    assert x.tolist() == [0, 1, 7, 2, 5, 8, 16, 3]


def test_branches_and_early_returns():
    @triton.jit
    def kernel(a, b, out):
        row, i = tl.program_id(0), tl.arange(0, 8)
        if row == 4:
            return
        source = a if row % 2 == 0 else b
        value = tl.load(source + i)
        if row == 1 or row == 2:
            value = -value
        elif row > 2 and not row > 3:
            tl.store(out + 8 * row + i, value * 2)
            return
        tl.store(out + 8 * row + i, value)

    a, b, out = sample(8), sample(8, seed=1), torch.zeros(6, 8)
    kernel[(6,)](a, b, out)
    assert_same(out, torch.stack([a, -b, -a, 2 * b, 0 * a, b]))


@triton.jit
def limited(tile, limit):
    if limit < 0:
        return tile, 0
    return tl.minimum(tile, limit), 1


@triton.jit(noinline=True)
def count_to(counter, n):
    for _ in range(n):
        tl.store(counter, tl.load(counter) + 1)
    return n * 2


@triton.jit
def twice(function: tl.constexpr, operands):
    return function(function(*operands)[0] + 1, operands[1])


def test_calls():
    @triton.jit
    def kernel(x, counter):
        i = tl.arange(0, 8)
        tile = tl.load(x + i)
        for limit in range(-1, 2):
            operands: tl.tuple = (tile, limit * 3)
            tile, was_limited = twice(limited, operands)
            tile += count_to(counter, was_limited + 1)
        tl.store(x + i, tile)

    x, counter = torch.arange(-12, -4).int(), torch.zeros(1).int()
    expected = ((x + 4).clamp(max=0) + 5).clamp(max=3) + 4
    kernel[(1,)](x, counter)
    assert_same(x, expected)
    assert counter == 5
