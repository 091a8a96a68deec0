"""At a kink of ReLU or of max pooling, rounding decides which way a gradient goes.

Either way is right, but they differ by far more than rounding, and one step of ResNet-18 passes
about a million kinks. So a model that serves as a reference goes the way that the tested one went.
"""

import functools

import torch
from torch.nn.functional import max_pool2d

NEAR = 1e-4


def watch(model):
    """The dictionary that the next forward pass fills for `follow`."""
    seen = {}

    def note(name, layer, inputs, output):
        seen[name] = (output if isinstance(layer, torch.nn.ReLU) else inputs[0]).detach()

    for name, layer in model.named_modules():
        if isinstance(layer, torch.nn.ReLU | torch.nn.MaxPool2d):
            layer.register_forward_hook(functools.partial(note, name))
    return seen


def follow(model, seen):
    for name, theirs in seen.items():
        layer = model.get_submodule(name)
        both_ways = _relu if isinstance(layer, torch.nn.ReLU) else _max_pool
        layer.forward = functools.partial(_forward, both_ways, layer, theirs)
    return model


def _forward(both_ways, layer, theirs, x):
    own, followed = both_ways(layer, theirs, x)
    return torch.where((followed - own).abs() < NEAR, followed, own)


def _relu(layer, theirs, x):
    return x.relu(), x * (theirs > 0)


def _max_pool(layer, theirs, x):
    window = layer.kernel_size, layer.stride, layer.padding
    _, places = max_pool2d(theirs, *window, return_indices=True)
    return max_pool2d(x, *window), x.flatten(2).gather(2, places.flatten(2)).view_as(places)
