"""Lesson 12: PyTorch on Gems' operators.

A model needs no change: Gems registers with PyTorch's dispatcher, below autograd. The first run
builds a small adapter, which takes half a minute. docs/torch.md has the rest, and torch.compile.
"""

import torch
from check import check
from torch import nn

import gems


def train() -> torch.Tensor:
    """The losses of ten steps."""
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(16, 64), nn.LayerNorm(64), nn.GELU(), nn.Linear(64, 4))
    inputs, labels = torch.randn(32, 16), torch.randint(4, (32,))
    losses = []
    for _ in range(10):
        loss = nn.functional.cross_entropy(model(inputs), labels)
        gradients = torch.autograd.grad(loss, list(model.parameters()))
        with torch.no_grad():
            for parameter, gradient in zip(model.parameters(), gradients, strict=True):
                parameter.sub_(gradient, alpha=0.1)
        losses.append(loss.item())
    return torch.tensor(losses)


with gems.torch.use_gems(vendor="cpu"):  # Or gems.torch.enable(), for good.
    losses = train()
served = gems.torch.stats()["served"]
check("native_layer_norm" in served, "Gems has served the forward pass")
check("native_layer_norm_backward" in served, "and the backward pass")

# Outside the scope PyTorch is as it was. Random numbers stay its own, so the two runs can agree.
check(torch.allclose(losses, train(), rtol=1e-4), "the losses are those of PyTorch alone")
check(gems.torch.stats()["served"] == served, "which ran without Gems")

# What Gems cannot do, it hands back to PyTorch's own kernel, and counts.
z = torch.tensor([1j, 2j])
with gems.torch.use_gems(vendor="cpu"):
    square = z * z
print("   ", gems.torch.stats()["reasons"])
check(square.tolist() == [-1, -4], "complex numbers still work")
check(gems.torch.stats()["declined"] == {"mul.Tensor": 1}, "and show as declined")
