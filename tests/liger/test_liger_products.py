"""Liger's mixture of experts, its embedding, and its product with weights of two bits."""

import torch
from liger_kernel.ops.experimental import embedding, mm_int8int2
from liger_kernel.ops.fused_moe import LigerFusedMoEFunction
from torch.nn.functional import silu

from tests.liger.harness import assert_same_function, every_dtype
from tests.support.accuracy import random
from tests.support.device import needs_int64

pytestmark = needs_int64


@every_dtype
def test_a_mixture_of_experts(dtype):
    tokens, experts, width, inner = 75, 6, 72, 40
    choices = random(tokens, experts).topk(2).indices.int()

    def formula(x, gate_and_up, down, gates):
        gate, up = torch.einsum("th,tkih->tki", x, gate_and_up[choices]).chunk(2, -1)
        return torch.einsum("tki,tkhi,tk->th", silu(gate) * up, down[choices], gates)

    assert_same_function(
        lambda x, gate_and_up, down, gates: LigerFusedMoEFunction.apply(
            x, gate_and_up, down, choices, gates
        ),
        formula,
        random(tokens, width, dtype=dtype),
        random(experts, 2 * inner, width, dtype=dtype, scale=0.1),
        random(experts, width, inner, dtype=dtype, scale=0.1),
        random(tokens, 2, dtype=dtype).softmax(-1),
    )


@every_dtype
def test_an_embedding(dtype):
    ids = torch.randint(50, (3, 47))
    assert_same_function(
        lambda table: embedding.LigerEmbeddingFunction.apply(table, ids),
        lambda table: table[ids],
        random(50, 150, dtype=dtype),
    )


def test_a_product_with_weights_of_two_bits():
    x = torch.randint(-128, 128, (37, 512), dtype=torch.int8)
    weights = torch.randint(-1, 2, (512, 70), dtype=torch.int32)
    packed = mm_int8int2.pack_weights(weights.clone())
    assert torch.equal(mm_int8int2.matmul(x, packed), x.int() @ weights)
