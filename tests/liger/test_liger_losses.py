"""Liger's losses, alone and fused with the last linear layer."""

import pytest
import torch
from liger_kernel import ops
from liger_kernel.ops.fused_ce_tvd import LigerFusedCETVDFunction
from liger_kernel.ops.grpo_loss import GrpoLossFunction, fused_selective_log_softmax
from liger_kernel.transformers import functional as liger
from torch.nn.functional import cross_entropy, kl_div, linear

from tests.liger.harness import assert_same_function, every_dtype, labels
from tests.support.accuracy import assert_close, random
from tests.support.device import each_dtype, needs_int64

pytestmark = needs_int64

TOKENS, WIDTH, CLASSES = 14, 40, 1003

# The gradients of these losses are mostly below the least normal float16.
wide_range_dtypes = each_dtype(torch.float32, torch.bfloat16)


def last_layer(dtype):
    return random(TOKENS, WIDTH, dtype=dtype), random(CLASSES, WIDTH, dtype=dtype, scale=0.15)


def picked(log_probabilities, ids):
    return log_probabilities.gather(-1, ids[..., None]).squeeze(-1)


@every_dtype
@pytest.mark.parametrize("classes", [CLASSES, 70_001])
@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_cross_entropy(dtype, classes, reduction):
    target = labels(TOKENS, classes=classes)
    assert_same_function(
        lambda x: liger.liger_cross_entropy(x, target, reduction=reduction),
        lambda x: cross_entropy(x, target, reduction=reduction),
        random(TOKENS, classes, dtype=dtype),
    )


@every_dtype
def test_cross_entropy_with_weights_smoothing_and_a_cap(dtype):
    target, weight = labels(TOKENS, classes=CLASSES), torch.rand(CLASSES) + 0.5
    assert_same_function(
        lambda x: liger.liger_cross_entropy(x, target, weight, label_smoothing=0.1, softcap=4.0),
        lambda x: cross_entropy(4 * (x / 4).tanh(), target, weight.double(), label_smoothing=0.1),
        random(TOKENS, CLASSES, dtype=dtype, scale=2),
    )


@every_dtype
def test_cross_entropy_predicts_tokens(dtype):
    x, target = random(TOKENS, CLASSES, dtype=dtype), labels(TOKENS, classes=CLASSES)
    found = liger.liger_cross_entropy(
        x.clone(), target, lse_square_scale=0.1, return_z_loss=True, return_predicted_tokens=True
    )
    counted = target >= 0
    assert torch.equal(found.predicted_tokens[counted], x.argmax(1)[counted])
    assert_close(found.z_loss, 0.1 * x.double().logsumexp(1)[counted].square().mean(), dtype)


@every_dtype
def test_cross_entropy_over_a_sharded_vocabulary(dtype):
    target = labels(7, 2, classes=CLASSES)
    assert_same_function(
        lambda x: ops.LigerVocabParallelCEFunction.apply(
            x, target, None, -100, 0.0, "pytorch", "global"
        ),
        lambda x: cross_entropy(x.mT, target, reduction="none"),
        random(7, 2, CLASSES, dtype=dtype),
    )


@every_dtype
def test_linear_cross_entropy(dtype):
    target = labels(TOKENS, classes=CLASSES)
    assert_same_function(
        lambda x, weight, bias: liger.liger_fused_linear_cross_entropy(x, weight, target, bias),
        lambda *layer: cross_entropy(linear(*layer), target),
        *last_layer(dtype),
        random(CLASSES, dtype=dtype),
    )


@every_dtype
def test_linear_cross_entropy_with_a_temperature(dtype):
    target = labels(TOKENS, classes=CLASSES)
    assert_same_function(
        lambda *layer: ops.LigerFusedLinearScaledCrossEntropyFunction.apply(*layer, target, 0.8),
        lambda *layer: cross_entropy(linear(*layer) / 0.8, target, reduction="none"),
        *last_layer(dtype),
    )


@wide_range_dtypes
@pytest.mark.parametrize("log_target", [False, True])
def test_kl_divergence(dtype, log_target):
    x, target = random(2, TOKENS, CLASSES, dtype=dtype).log_softmax(-1)
    target = target if log_target else target.exp()
    assert_same_function(
        lambda x: liger.liger_kl_div(x, target, reduction="batchmean", log_target=log_target),
        lambda x: kl_div(x, target.double(), reduction="batchmean", log_target=log_target),
        x,
    )


@wide_range_dtypes
def test_linear_kl_divergence(dtype):
    target = random(TOKENS, CLASSES).softmax(-1)
    assert_same_function(
        lambda *layer: liger.liger_fused_linear_kl_div(*layer, target),
        lambda *layer: kl_div(
            linear(*layer).log_softmax(-1), target.double(), reduction="batchmean"
        ),
        *last_layer(dtype),
    )


def jensen_shannon(log_q, log_p, beta):
    log_mixture = (beta * log_p.exp() + (1 - beta) * log_q.exp()).log()
    from_p, from_q = ((each.exp() * (each - log_mixture)).sum() for each in (log_p, log_q))
    return (beta * from_p + (1 - beta) * from_q) / len(log_q)


@wide_range_dtypes
def test_jensen_shannon_divergence(dtype):
    student, teacher = random(2, TOKENS, CLASSES, dtype=dtype).log_softmax(-1)
    assert_same_function(
        lambda x: liger.liger_jsd(x, teacher, beta=0.3),
        lambda x: jensen_shannon(x, teacher.double(), 0.3),
        student,
    )


@wide_range_dtypes
def test_linear_jensen_shannon_divergence(dtype):
    def log_probabilities(x, weight):
        logits = linear(x.double(), weight.double()).to(dtype)  # As Liger stores them.
        return logits.double().log_softmax(-1)

    teacher = last_layer(dtype)
    assert_same_function(
        lambda *layer: liger.liger_fused_linear_jsd(*layer, *teacher),
        lambda *layer: jensen_shannon(log_probabilities(*layer), log_probabilities(*teacher), 0.5),
        *last_layer(dtype),
    )


@wide_range_dtypes
def test_total_variation(dtype):
    p, q = random(2, TOKENS, CLASSES, dtype=dtype).softmax(-1)
    assert_same_function(
        lambda p: liger.liger_tvd(p, q, reduction="batchmean"),
        lambda p: (p - q).abs().sum() / (2 * TOKENS),
        p,
    )


@every_dtype
def test_cross_entropy_with_total_variation(dtype):
    student, teacher = random(2, TOKENS, CLASSES, dtype=dtype)
    target = labels(TOKENS, classes=CLASSES)

    def formula(x):
        distance = (x.softmax(-1) - teacher.double().softmax(-1)).abs().sum(-1) / 2
        return cross_entropy(x, target, reduction="none"), distance * (target >= 0)

    assert_same_function(
        lambda x: LigerFusedCETVDFunction.apply(x, teacher, target), formula, student
    )


@every_dtype
def test_selective_log_softmax(dtype):
    logits, ids = random(2, 8, CLASSES, dtype=dtype), labels(2, 7, classes=CLASSES, ignoring=False)
    expected = picked((logits[:, :-1].double() / 0.9).log_softmax(-1), ids)
    assert_close(fused_selective_log_softmax(logits, ids, 0.9), expected)


@every_dtype
@pytest.mark.parametrize("level", ["token", "sequence"])
def test_group_relative_policy_optimisation(dtype, level):
    logits, ids = random(3, 8, CLASSES, dtype=dtype), labels(3, 7, classes=CLASSES, ignoring=False)
    counted = (torch.arange(7) < torch.tensor([[7], [3], [5]])).int()
    advantages = random(3)

    def log_probabilities(x):
        return picked((x[:, :-1] / 0.9).log_softmax(-1), ids)

    def mean(x):
        return (x * counted).sum(-1, keepdim=True) / counted.sum(-1, keepdim=True)

    old, reference = log_probabilities(logits.float()) + random(2, 3, 7, scale=0.3)

    def formula(x):
        now = log_probabilities(x)
        ratio = (now - old if level == "token" else mean(now - old)).exp()
        gain = torch.minimum(*(r * advantages[:, None] for r in (ratio, ratio.clamp(0.8, 1.3))))
        return mean(0.04 * ((reference - now).expm1() - (reference - now)) - gain).mean()

    def operator(x):
        samples = (old, reference, ids, advantages, counted)
        return GrpoLossFunction.apply(
            x, *samples, 0.9, 0.04, 0.2, 0.3, True, "grpo", None, True, level
        )[0]

    assert_same_function(operator, formula, logits)


@wide_range_dtypes
def test_score_centering(dtype):
    x, weight = last_layer(dtype)
    tokens, advantages = labels(2, 7, classes=CLASSES, ignoring=False), random(2, 7)
    sampler = random(2, 7, CLASSES, scale=3).log_softmax(-1)
    head = sampler.topk(5)

    def formula(x, weight):
        """The sampler's tail is taken to be the model's own, scaled to the mass that is left."""
        log_p = linear(x, weight).log_softmax(-1)
        p, q_head = log_p.detach().exp(), head.values.double().exp()
        scale = (1 - q_head.sum(-1)) / (1 - p.gather(-1, head.indices).sum(-1))
        q = (scale[..., None] * p).scatter(-1, head.indices, q_head)
        return -(advantages * (picked(log_p, tokens) - (q * log_p).sum(-1))).mean()

    def operator(*layer):
        samples = (picked(sampler, tokens), head.indices, head.values)
        return liger.liger_fused_linear_score_centering(
            *layer, tokens, torch.ones(2, 7), advantages, *samples
        )[0]

    assert_same_function(operator, formula, x.view(2, 7, WIDTH), weight)
