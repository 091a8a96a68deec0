"""Philox, against the generator's definition in Python's integers."""

import math

import numpy as np
import pytest
import torch

from tests.triton.support import check

SEED = 0x0123_4567_89AB_CDEF
OFFSETS = torch.arange(100, 164, dtype=torch.int32)

# The two multipliers and the two steps of the key, by the width of a word.
CONSTANTS = {
    32: (0xD2511F53, 0xCD9E8D57, 0x9E3779B9, 0xBB67AE85),
    64: (0xD2E7470EE14C6C93, 0xCA5A826395121157, 0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B),
}


def philox(counter, key, bits=32, rounds=10):
    first, second, *steps = CONSTANTS[bits]
    for _ in range(rounds):
        high_a, low_a = divmod(first * counter[0], 2**bits)
        high_b, low_b = divmod(second * counter[2], 2**bits)
        counter = [high_b ^ counter[1] ^ key[0], low_b, high_a ^ counter[3] ^ key[1], low_a]
        key = [(word + step) % 2**bits for word, step in zip(key, steps, strict=True)]
    return counter


def words(bits=32, rounds=10):
    """Four rows, with a column for each offset."""
    key = [SEED % 2**bits, SEED >> bits]
    columns = [philox([offset, 0, 0, 0], key, bits, rounds) for offset in OFFSETS.tolist()]
    return np.array(columns, f"uint{bits}").T


def uniform(bits):
    signed = bits.view(np.int32)
    return torch.from_numpy(np.where(signed < 0, ~signed, signed)).float() * 4.6566127342e-10


def test_integers():
    expected = {
        "tl.randint(seed, i)": words()[0],
        "tl.randint4x(seed, i, 7)[3]": words(rounds=7)[3],
    }
    check(expected, seed=torch.tensor(SEED), i=OFFSETS)


@pytest.mark.slow
def test_counters_of_any_width():
    expected = {
        "tl.philox(seed, wide, wide * 0, wide * 0, wide * 0)[1]": words(64)[1],
        "tl.philox_impl(i, i * 0, i * 0, i * 0, key0, key1)[2]": words()[2],
    }
    keys = torch.tensor([SEED % 2**32, SEED >> 32]).to(torch.uint32)
    counters = {"i": OFFSETS.to(torch.uint32), "wide": OFFSETS.long()}
    check(expected, seed=torch.tensor(SEED), key0=keys[0], key1=keys[1], **counters)


def test_reals():
    u = [uniform(row) for row in words()]
    radius = [(-2 * each.log()).sqrt() for each in u]
    expected = {
        "tl.rand(seed, i)": u[0],
        "tl.rand4x(seed, i)[2]": u[2],
        "tl.uint_to_uniform_float(i * 2**20)": OFFSETS / 2**11,
        "tl.randn(seed, i)": radius[0] * (math.tau * u[1]).cos(),
        "tl.randn4x(seed, i)[3]": radius[2] * (math.tau * u[3]).sin(),
        "tl.pair_uniform_to_normal(a, b)[1]": radius[0] * (math.tau * u[1]).sin(),
    }
    check(expected, seed=torch.tensor(SEED), i=OFFSETS, a=u[0], b=u[1], rtol=1e-6, atol=1e-6)
