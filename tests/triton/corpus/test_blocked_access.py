"""Kernels that leave addresses and edges to tensor descriptors, or to block pointers."""

import contextvars
import inspect

import pytest
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

from tests.support.accuracy import assert_close, random
from tests.support.device import each_dtype

# Later releases keep the name, and raise an error.
HAS_BLOCK_POINTERS = "have been removed" not in inspect.getdoc(tl.make_block_ptr)


@triton.jit
def product_of_descriptors(a, b, c, m, n, k):
    """Multiplies by the transpose of b. A few programs take all the tiles in turn."""
    block_m: tl.constexpr = c.block_shape[0]
    block_n: tl.constexpr = c.block_shape[1]
    across = tl.cdiv(n, block_n)
    for tile in tl.range(tl.program_id(0), tl.cdiv(m, block_m) * across, tl.num_programs(0)):
        row, column = tile // across * block_m, tile % across * block_n
        total = tl.zeros([block_m, block_n], tl.float32)
        for term in range(0, k, a.block_shape[1]):
            total = tl.dot(a.load([row, term]), b.load([column, term]).T, total)
        c.store([row, column], total.to(c.dtype))


@triton.jit
def product_with_own_descriptors(a_ptr, b_ptr, c_ptr, m, n, k, c_stride):
    a = tl.make_tensor_descriptor(a_ptr, [m, k], [k, 1], [32, 16])
    b = tl.make_tensor_descriptor(b_ptr, [n, k], [k, 1], [64, 16])
    c = tl.make_tensor_descriptor(c_ptr, [m, n], [c_stride, 1], [32, 64])
    product_of_descriptors(a, b, c, m, n, k)


@triton.jit
def product_of_block_pointers(a_ptr, b_ptr, c_ptr, m, n, k, c_stride):
    row, column = tl.program_id(0) * 32, tl.program_id(1) * 64
    a = tl.make_block_ptr(a_ptr, (m, k), (k, 1), (row, 0), (32, 16), (1, 0))
    b = tl.make_block_ptr(b_ptr, (k, n), (1, k), (0, column), (16, 64), (0, 1))
    c = tl.make_block_ptr(c_ptr, (m, n), (c_stride, 1), (row, column), (32, 64), (1, 0))
    total = tl.zeros([32, 64], tl.float32)
    for _ in range(0, k, 16):
        left = tl.load(a, boundary_check=(0, 1), padding_option="zero")
        total += tl.dot(left, tl.load(b, boundary_check=(0, 1), padding_option="zero"))
        a, b = tl.advance(a, (0, 16)), tl.advance(b, (16, 0))
    tl.store(c, total.to(c_ptr.dtype.element_ty), boundary_check=(0, 1))


def with_descriptors_from_the_host(a, b, c, *sizes):
    blocks = ([32, 16], [64, 16], [32, 64])
    product_of_descriptors[(3,)](*map(TensorDescriptor.from_tensor, (a, b, c), blocks), *sizes)


def with_descriptors_from_the_kernel(a, b, c, *sizes):
    def launch():
        triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8))
        product_with_own_descriptors[(3,)](a, b, c, *sizes, c.stride(0))

    contextvars.copy_context().run(launch)


def with_block_pointers(a, b, c, m, n, k):
    grid = (triton.cdiv(m, 32), triton.cdiv(n, 64))
    product_of_block_pointers[grid](a, b, c, m, n, k, c.stride(0))


WAYS = [with_descriptors_from_the_host, with_descriptors_from_the_kernel]


@each_dtype(torch.float16, slow=[torch.float32, torch.bfloat16])
@pytest.mark.parametrize("multiply", WAYS + [with_block_pointers] * HAS_BLOCK_POINTERS)
def test_a_product_stays_within_its_edges(dtype, multiply):
    m, n, k = 75, 100, 56
    a, b = random(m, k, dtype=dtype), random(n, k, dtype=dtype)
    surroundings = torch.zeros(m + 40, n + 28, dtype=dtype)
    multiply(a, b, surroundings[:m, :n], m, n, k)
    assert_close(surroundings[:m, :n], a.double() @ b.double().T)
    assert not surroundings[m:].any()
    assert not surroundings[:, n:].any()


@triton.jit
def swap_last_axes(source, target):
    batch, row, column = tl.program_id(0) * 2, tl.program_id(1) * 16, tl.program_id(2) * 32
    target.store([batch, column, row], source.load([batch, row, column]).permute(0, 2, 1))


@each_dtype(torch.float32, slow=[torch.int8, torch.bfloat16, torch.float64])
def test_a_batched_transpose(dtype):
    x = random(3, 48, 80, dtype=dtype, scale=20)[:, :41, :70]
    y = torch.zeros(3, 70, 48, dtype=dtype)[..., :41]
    source = TensorDescriptor.from_tensor(x, [2, 16, 32])
    swap_last_axes[2, 3, 3](source, TensorDescriptor.from_tensor(y, [2, 32, 16]))
    assert torch.equal(y, x.mT)
