"""Liger's normalisations, and its ways of mixing residual streams."""

import pytest
from liger_kernel.transformers import functional as liger
from torch.nn.functional import group_norm, layer_norm

from tests.liger.harness import assert_same_function, every_dtype
from tests.support.accuracy import random
from tests.support.device import needs_int64

pytestmark = needs_int64

EPS = 1e-6


def unit(x):
    return x * (x.square().mean(-1, keepdim=True) + EPS).rsqrt()


@every_dtype
@pytest.mark.parametrize(
    ("rows", "width", "style", "offset"),
    [
        (21, 777, "llama", 0.0),
        (21, 777, "gemma", 1.0),
        (21, 777, "none", 0.0),
        # Very many short rows take kernels of their own.
        (32_771, 24, "gemma", 0.0),
    ],
)
def test_rms_norm(dtype, rows, width, style, offset):
    assert_same_function(
        lambda x, weight: liger.liger_rms_norm(x, weight, EPS, offset, style),
        lambda x, weight: unit(x) * (weight + offset),
        random(rows, width, dtype=dtype),
        random(width, dtype=dtype),
    )


@every_dtype
def test_rms_norm_of_a_sum(dtype):
    assert_same_function(
        lambda *inputs: liger.liger_fused_add_rms_norm(*inputs, EPS),
        lambda x, residual, weight: (unit(x + residual) * weight, x + residual),
        *random(2, 3, 7, 777, dtype=dtype),
        random(777, dtype=dtype),
    )


@every_dtype
def test_modulated_rms_norm(dtype):
    assert_same_function(
        liger.liger_modulated_rms_norm,
        lambda x, weight, scale, shift: unit(x) * weight * (1 + scale[:, None]) + shift[:, None],
        random(3, 7, 333, dtype=dtype),
        random(333, dtype=dtype),
        *random(2, 3, 333, dtype=dtype),
    )


@every_dtype
def test_layer_norm(dtype):
    assert_same_function(
        lambda *inputs: liger.liger_layer_norm(*inputs, EPS),
        lambda x, *affine: layer_norm(x, (777,), *affine, EPS),
        random(3, 7, 777, dtype=dtype),
        *random(2, 777, dtype=dtype),
    )


@every_dtype
def test_group_norm(dtype):
    assert_same_function(
        lambda *inputs: liger.liger_group_norm(*inputs, 12, 3, EPS),
        lambda x, *affine: group_norm(x, 3, *affine, EPS),
        random(5, 12, 77, dtype=dtype),
        *random(2, 12, dtype=dtype),
    )


@every_dtype
def test_poly_norm(dtype):
    assert_same_function(
        liger.liger_poly_norm,
        lambda x, w, b: w[0] * unit(x**3) + w[1] * unit(x**2) + w[2] * unit(x) + b,
        random(3, 7, 333, dtype=dtype),
        random(3, dtype=dtype),
        random(dtype=dtype),
    )


@every_dtype
def test_attention_residuals(dtype):
    def formula(blocks, query, weight):
        return ((unit(blocks) * weight @ query).softmax(0)[..., None] * blocks).sum(0)

    blocks = random(5, 2, 7, 100, dtype=dtype)
    assert_same_function(
        liger.liger_attn_res, formula, blocks, *random(2, 100, dtype=dtype, scale=0.3)
    )


@every_dtype
def test_the_coefficients_of_hyper_connections(dtype):
    streams, turns = 4, 5

    def formula(x, phi, bias, *gains):
        sizes = [streams, streams, streams**2]
        parts = zip(
            gains, (unit(x.flatten(-2)) @ phi).split(sizes, -1), bias.split(sizes), strict=True
        )
        before, after, mixing = (gain * part + shift for gain, part, shift in parts)
        mixing = mixing.unflatten(-1, (streams, streams)).softmax(-1) + EPS
        for axis in [-2] + [-1, -2] * (turns - 1):
            mixing = mixing / (mixing.sum(axis, keepdim=True) + EPS)
        return before.sigmoid(), 2 * after.sigmoid(), mixing

    assert_same_function(
        lambda *inputs: liger.liger_mhc_coeffs(*inputs, allow_fp32=True, tmax=turns),
        formula,
        random(2, 19, streams, 75, dtype=dtype),
        random(streams * 75, streams * (streams + 2), dtype=dtype, scale=0.05),
        random(streams * (streams + 2)),
        *random(3),
    )


@every_dtype
def test_applying_hyper_connections(dtype):
    def formula(x, update, before, after, mixing):
        return mixing @ x + after[..., None] * update[..., None, :], (before[..., None] * x).sum(-2)

    assert_same_function(
        lambda *inputs: liger.liger_mhc_apply(*inputs, return_x_in=True),
        formula,
        random(2, 19, 4, 150, dtype=dtype),
        random(2, 19, 150, dtype=dtype),
        *random(2, 2, 19, 4),
        random(2, 19, 4, 4),
    )
