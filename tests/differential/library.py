"""Functions that random programs call. A program gets a copy of the text of those that it needs."""

import triton
import triton.language as tl


@triton.jit
def small(x):
    return tl.where((x > -8.0) & (x < 8.0), x, 3.0).to(tl.int32).to(x.dtype)


@triton.jit
def copy(x):
    """Triton's front end confuses two variables that hold one value when a loop swaps them."""
    return x


@triton.jit
def coarse_exp(x):
    return tl.floor(8 * tl.exp(tl.where(x < 4.0, x, 4.0)) + 0.3125)


# Associative and commutative, on integers.


@triton.jit
def wrapping_sum(a, b):
    return a + b


@triton.jit
def product(a, b):
    return a * b


@triton.jit
def either(a, b):
    return a | b


@triton.jit
def both(a, b):
    return a & b


@triton.jit
def differing(a, b):
    return a ^ b


@triton.jit
def larger(a, b):
    return tl.where(a > b, a, b)


@triton.jit
def sum_and_least(a, x, b, y):
    return a + b, tl.where(x < y, x, y)


@triton.jit
def best_pair(a, x, b, y):
    first = (a > b) | ((a == b) & (x < y))
    return tl.where(first, a, b), tl.where(first, x, y)


@triton.jit
def best_with_totals(a, x, p, b, y, q):
    return (
        tl.where(a > b, a, b),
        tl.where(a == b, x + y, tl.where(a > b, x, y)),
        p ^ q,
    )


# Only associative, so for scans.


@triton.jit
def latest_nonzero(a, b):
    return tl.where(b != 0, b, a)


@triton.jit
def recurrence(a, x, b, y):
    return a * b, x * b + y


@triton.jit
def segmented_sum(a, x, b, y):
    return tl.where((y & 3) == 0, b, a + b), tl.where((y & 3) == 0, y, x)
