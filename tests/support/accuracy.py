"""Compares a kernel's results with PyTorch's in float64, on the same inputs."""

import torch

# A few roundings for the 16-bit types, and those of a long sum for the others.
TOLERANCES = {
    torch.float64: 1e-12,
    torch.float32: 2e-5,
    torch.float16: 2**-8,
    torch.bfloat16: 2**-5,
}


def random(*shape, dtype=torch.float32, scale=1.0):
    return (torch.randn(shape, dtype=torch.float64) * scale).to(dtype)


def exact(*tensors):
    """Copies in float64 that gather gradients."""
    return [tensor.detach().double().requires_grad_() for tensor in tensors]


def assert_close(found, expected, dtype=None):
    """An element may err by a part of itself and of a typical element, since sums cancel.

    The part follows from `dtype`, the narrowest type on the way: by default the result's own.
    """
    tolerance = TOLERANCES[dtype or found.dtype]
    expected = expected.detach().double()
    typical = expected.nan_to_num(0, 0, 0).square().mean().sqrt().nan_to_num(0).item()
    torch.testing.assert_close(
        found.detach().double(), expected, rtol=tolerance, atol=tolerance * typical
    )
