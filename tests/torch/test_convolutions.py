"""Convolutions with enough features that the CPU runs its vectors along those."""

import pytest
import torch
from torch import from_dlpack
from torch.nn import functional

from gems import ops

# The image, the filter, and then the stride, the padding, the dilation and the groups.
CASES = [
    ((2, 9, 20, 19), (70, 9, 3, 3), 1, 1, 1, 1),
    ((1, 3, 31, 30), (16, 3, 7, 7), 2, 3, 1, 1),
    ((3, 40, 9, 10), (17, 40, 1, 1), 2, 0, 1, 1),
    ((3, 12, 9, 10), (8, 12, 1, 1), (1, 3), 0, 1, 1),
    ((2, 8, 7, 7), (8, 8, 1, 1), 2, 1, 1, 1),
    ((2, 16, 11, 13), (24, 8, 2, 3), (3, 2), (0, 2), (2, 4), 2),
    ((1, 8, 3, 4), (9, 8, 3, 3), 1, 0, 1, 1),
    ((2, 8, 2, 3), (8, 8, 3, 3), 1, 5, 2, 1),
]


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int32])
@pytest.mark.parametrize("case", CASES)
def test_forward_and_both_gradients(case, dtype, layout):
    """Sums of small whole numbers are exact in any order."""
    image, filter_, *options = case
    exact = [torch.randint(-3, 4, shape).double().requires_grad_() for shape in (image, filter_)]
    bias = torch.randint(-3, 4, filter_[:1])
    features = functional.conv2d(*exact, bias.double(), *options)
    grad = torch.randint(-3, 4, features.shape).double()
    wanted = features, *torch.autograd.grad(features, exact, grad)

    x, w, g = (each.detach().to(dtype, memory_format=layout) for each in (*exact, grad))
    got = [ops.conv2d(x, w, bias.to(dtype), *options)]
    if dtype.is_floating_point:
        got += ops.conv2d_input(image, w, g, *options), ops.conv2d_weight(x, filter_, g, *options)
    for ours, theirs in zip(got, wanted, strict=False):
        assert torch.equal(from_dlpack(ours), theirs.to(dtype))
