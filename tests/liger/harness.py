"""Runs one of Liger's operators forward and backward, beside its formula in PyTorch."""

import torch

from tests.support.accuracy import assert_close, exact, random
from tests.support.device import each_dtype

every_dtype = each_dtype(torch.float32, torch.bfloat16, torch.float16)


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def assert_same_function(operator, formula, *inputs):
    """Compares the results, and the gradients of all inputs for random ones of the results."""
    dtype = inputs[0].dtype
    leaves, exact_leaves = [each.clone().requires_grad_() for each in inputs], exact(*inputs)
    # Liger gets copies, since many of its operators overwrite their inputs and incoming gradients.
    found = as_tuple(operator(*(leaf.clone() for leaf in leaves)))
    expected = as_tuple(formula(*exact_leaves))
    for result, reference in zip(found, expected, strict=True):
        assert_close(result, reference, dtype)

    seeds = [random(*result.shape, dtype=result.dtype) for result in found]
    expected = torch.autograd.grad(expected, exact_leaves, [seed.double() for seed in seeds])
    found = torch.autograd.grad(found, leaves, seeds)
    for result, reference in zip(found, expected, strict=True):
        assert_close(result, reference, dtype)


def labels(*shape, classes, ignoring=True):
    chosen = torch.randint(classes, shape)
    if ignoring:
        chosen.view(-1)[1::5] = -100
    return chosen
