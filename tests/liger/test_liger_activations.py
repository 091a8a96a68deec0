"""Liger's activations, and its layers that are built on them."""

import pytest
import torch
from liger_kernel import ops
from liger_kernel.ops import dyt, mlp, tiled_mlp
from liger_kernel.transformers import functional as liger
from torch.nn.functional import gelu, linear, relu, silu

from tests.liger.harness import assert_same_function, every_dtype
from tests.support.accuracy import assert_close, random
from tests.support.device import each_dtype, needs_int64

pytestmark = needs_int64


@every_dtype
def test_swiglu(dtype):
    inputs = random(2, 3, 7, 431, dtype=dtype)
    assert_same_function(liger.liger_swiglu, lambda a, b: silu(a) * b, *inputs)


@every_dtype
def test_swiglu_of_one_tensor(dtype):
    def formula(both):
        gate, up = both.chunk(2, -1)
        return silu(gate) * up

    operator = ops.LigerFusedGateUpSiLUMulFunction.apply
    assert_same_function(operator, formula, random(21, 2 * 431, dtype=dtype))


@every_dtype
def test_geglu(dtype):
    inputs = random(2, 3, 7, 431, dtype=dtype)
    assert_same_function(liger.liger_geglu, lambda a, b: gelu(a, approximate="tanh") * b, *inputs)


@every_dtype
def test_relu_squared(dtype):
    x = random(3, 7, 431, dtype=dtype)
    assert_same_function(liger.liger_relu_squared, lambda x: relu(x) ** 2, x)


@every_dtype
@pytest.mark.parametrize("width", [5, 1000, 40_000])
def test_softmax(dtype, width):
    x = random(6, width, dtype=dtype)
    assert_same_function(liger.liger_softmax, lambda x: x.softmax(-1), x)


def sparsemax(x):
    ordered = x.sort(descending=True).values
    thresholds = (ordered.cumsum(-1) - 1) / torch.arange(1, x.shape[-1] + 1)
    return relu(x - thresholds.amax(-1, keepdim=True))


@each_dtype(torch.float32)
def test_sparsemax(dtype):
    assert_same_function(liger.liger_sparsemax, sparsemax, random(3, 7, 431, dtype=dtype))


def dynamic_tanh(x, alpha, gamma, beta):
    return gamma * (alpha * x).tanh() + beta


def dynamic_tanh_inputs(dtype):
    return random(21, 777, dtype=dtype), torch.tensor([0.5]).to(dtype), *random(2, 777, dtype=dtype)


@every_dtype
def test_dynamic_tanh_forward(dtype):
    inputs = dynamic_tanh_inputs(dtype)
    assert_close(liger.liger_dyt(*inputs), dynamic_tanh(*(each.double() for each in inputs)))


def test_dynamic_tanh_backward_has_no_count_of_cores_for_a_cpu():
    inputs = [each.requires_grad_() for each in dynamic_tanh_inputs(torch.float32)]
    with pytest.raises(UnboundLocalError, match="NUM_SMS"):
        liger.liger_dyt(*inputs).sum().backward()


@every_dtype
def test_the_backward_kernel_of_dynamic_tanh(dtype, monkeypatch):
    """For an NPU, Liger asks Triton's driver for the count of cores, and has a default."""
    monkeypatch.setattr(dyt, "infer_device", lambda: "npu")
    assert_same_function(liger.liger_dyt, dynamic_tanh, *dynamic_tanh_inputs(dtype))


def gated_layer(x, gate, up, down):
    return linear(silu(linear(x, gate)) * linear(x, up), down)


def gated_layer_inputs(dtype):
    gate, up = random(2, 200, 72, dtype=dtype, scale=0.1)
    return random(2, 75, 72, dtype=dtype), gate, up, random(72, 200, dtype=dtype, scale=0.1)


def test_the_fused_mlp_insists_on_cuda_tensors():
    with pytest.raises(AssertionError):
        mlp.LigerMLPFunction.apply(*gated_layer_inputs(torch.float16))


@each_dtype(torch.bfloat16, torch.float16)
def test_the_kernels_of_the_fused_mlp(dtype, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "is_cuda", True)
    assert_same_function(mlp.LigerMLPFunction.apply, gated_layer, *gated_layer_inputs(dtype))


@every_dtype
def test_the_tiled_mlp(dtype):
    x, *weights = gated_layer_inputs(dtype)

    def layer(_module, x):
        return linear(liger.liger_swiglu(linear(x, weights[0]), linear(x, weights[1])), weights[2])

    assert_same_function(
        lambda x: tiled_mlp.apply_tiled_mlp(layer, torch.nn.Module(), x, num_shards=3),
        lambda x: gated_layer(x, *(weight.double() for weight in weights)),
        x,
    )
