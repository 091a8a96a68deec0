"""Liger's rotary embeddings and attention."""

import pytest
import torch
from liger_kernel import ops
from liger_kernel.transformers import functional as liger
from torch.nn.functional import conv2d, pad

from tests.liger.harness import assert_same_function, every_dtype
from tests.support.accuracy import random
from tests.support.device import needs_int64

pytestmark = needs_int64

BATCH, TOKENS, WIDTH = 2, 13, 48


def rotated(x, cos, sin):
    """Turns as many features as the tables have."""
    turned, rest = x[..., : cos.shape[-1]], x[..., cos.shape[-1] :]
    first, second = turned.chunk(2, -1)
    return torch.cat([turned * cos + torch.cat([-second, first], -1) * sin, rest], -1)


def tables(*shape, dtype):
    angles = random(*shape[:-1], shape[-1] // 2).tile(2)
    return angles.cos().to(dtype), angles.sin().to(dtype)


def queries_and_keys(dtype):
    return [random(BATCH, heads, TOKENS, WIDTH, dtype=dtype) for heads in (6, 3)]


@every_dtype
@pytest.mark.parametrize("turned", [WIDTH, 20])
def test_rope(dtype, turned):
    cos, sin = tables(BATCH, TOKENS, turned, dtype=dtype)
    assert_same_function(
        lambda q, k: liger.liger_rope(q, k, cos, sin),
        lambda *both: tuple(rotated(x, cos[:, None], sin[:, None]) for x in both),
        *queries_and_keys(dtype),
    )


@every_dtype
def test_rope_through_strides(dtype):
    cos, sin = tables(TOKENS, WIDTH, dtype=torch.float32)
    assert_same_function(
        lambda x: ops.LigerStridedRopeFunction.apply(x[:, :, :6], x[:, :, 6:], cos, sin),
        lambda x: rotated(x, cos[:, None, None], sin[:, None, None]).split([6, 3], 2),
        random(TOKENS, BATCH, 9, WIDTH, dtype=dtype),
    )


@every_dtype
def test_the_multimodal_rope_of_qwen(dtype):
    sections = [4, 9, 11]
    both = tables(3, BATCH, TOKENS, WIDTH, dtype=dtype)
    cos, sin = (
        torch.cat([part[i % 3] for i, part in enumerate(table.split(sections * 2, -1))], -1)
        for table in both
    )
    assert_same_function(
        lambda q, k: liger.liger_qwen2vl_mrope(q, k, *both, sections),
        lambda *inputs: tuple(rotated(x, cos[:, None], sin[:, None]) for x in inputs),
        *queries_and_keys(dtype),
    )


@every_dtype
def test_the_complex_rope_of_llama_4(dtype):
    turns = torch.polar(torch.ones(()), random(TOKENS, WIDTH // 2))

    def formula(x):
        pairs = torch.view_as_complex(x.unflatten(-1, (-1, 2)))
        return torch.view_as_real(pairs * turns[:, None]).flatten(-2)

    assert_same_function(
        lambda q, k: ops.LigerLlama4RopeFunction.apply(q, k, turns),
        lambda q, k: (formula(q), formula(k)),
        *(x.transpose(1, 2).contiguous() for x in queries_and_keys(dtype)),
    )


@every_dtype
@pytest.mark.parametrize("dilation", [1, 2])
def test_neighborhood_attention(dtype, dilation):
    distance = torch.arange(75)[:, None] - torch.arange(75)
    near = (distance.abs() <= 3 * dilation) & (distance % dilation == 0)
    assert_same_function(
        lambda *inputs: liger.liger_fused_neighborhood_attention(*inputs, 7, dilation),
        lambda *inputs: torch.nn.functional.scaled_dot_product_attention(*inputs, near),
        *random(3, 2, 3, 75, 40, dtype=dtype),
    )


class StoredSoftmax(torch.autograd.Function):
    """Liger leaves this gradient to PyTorch, in `dtype`, where the difference in it cancels."""

    @staticmethod
    def forward(context, scores, dtype):
        context.stored = scores.softmax(-1).to(dtype)
        return context.stored.double()

    @staticmethod
    def backward(context, gradient):
        shares, gradient = context.stored, gradient.to(context.stored.dtype)
        mean = (shares * gradient).sum(-1, keepdim=True)
        return (shares * (gradient - mean)).double(), None


@every_dtype
def test_multi_token_attention(dtype):
    def formula(scores, weight, bias):
        later = torch.ones(37, 37, dtype=torch.bool).triu(1)
        attention = StoredSoftmax.apply(scores.masked_fill(later, -torch.inf), dtype)
        # Liger leaves this to PyTorch too, whose gradient in float16 is coarse on some CPUs.
        operands = (each.to(dtype) for each in (pad(attention, (1, 1, 2, 0)), weight, bias))
        return conv2d(*operands).tril().double()

    assert_same_function(
        lambda *inputs: liger.liger_multi_token_attention(*inputs, padding=1),
        formula,
        random(2, 3, 37, 37, dtype=dtype),
        random(3, 3, 3, 3, dtype=dtype),
        random(3, dtype=dtype),
    )
