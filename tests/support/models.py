"""Compares a model under `torch.compile` with itself in eager mode."""

import contextlib
import copy
import logging

import pytest
import torch
from torch._inductor import config
from torch._inductor.codecache import PyCodeCache

import gems
from tests.support import kinks


@pytest.fixture(autouse=True)
def inductor_on_gems():
    """Inductor is told of no C++ compiler, so a graph that needs one fails."""
    # pytest gives a handler to a logger that does not propagate, and this one then costs seconds.
    logging.getLogger("torch.__trace").propagate = True
    torch.manual_seed(0)
    torch.compiler.reset()
    PyCodeCache.cache_clear()
    gems.torch.enable_inductor()
    try:
        with config.patch({"cpp.cxx": ("/no/such/compiler",), "compile_threads": 1}):
            yield
    finally:
        gems.torch.disable_inductor()


def kernels_loaded():
    stats = gems.stats()
    return stats["kernels_compiled"] + stats["disk_cache_hits"] + stats["memory_cache_hits"]


@contextlib.contextmanager
def through_gems():
    before = kernels_loaded()
    yield
    assert kernels_loaded() > before, "Gems was asked for no kernel"


def assert_as_accurate(actual, eager, exact, what):
    """`actual` may be a few times as far from the result in f64 as eager mode is."""
    assert actual.dtype == eager.dtype, what
    assert actual.shape == eager.shape, what
    rounding = torch.finfo(eager.dtype).eps * exact.norm()
    error, allowed = (actual - exact).norm(), 4 * max((eager - exact).norm(), rounding)
    assert error <= allowed, f"{what}: an error of {error:.3g}, in a norm of {exact.norm():.3g}"


def logits(model, tokens, mask):
    return model(tokens, attention_mask=mask).logits


def language_loss(model, tokens, mask):
    """In place of the model's own, which is in f32 even where the model is in f64."""
    scores = logits(model, tokens, mask)[:, :-1].flatten(0, 1)
    labels = tokens.masked_fill(mask == 0, -100)[:, 1:].flatten()
    wide = torch.promote_types(scores.dtype, torch.float32)
    return torch.nn.functional.cross_entropy(scores.to(wide), labels)


def check_inference(model, output_of, *inputs):
    model.eval()
    with torch.no_grad():
        with through_gems():
            actual = output_of(torch.compile(model, fullgraph=True), *inputs)
        exact = output_of(*_in_f64(model, *inputs))
        assert_as_accurate(actual, output_of(model, *inputs), exact, "the output")
    return actual


def check_training_step(model, loss_of, *inputs):
    """The loss and each gradient, and after a step of a compiled optimiser the whole state."""
    model.train()
    plain = copy.deepcopy(model)
    precise, *precise_inputs = _in_f64(model, *inputs)
    seen = kinks.watch(model)
    actual = _step(model, loss_of, inputs, torch.compile, through_gems)
    eager = _step(kinks.follow(plain, seen), loss_of, inputs)
    exact = _step(kinks.follow(precise, seen), loss_of, precise_inputs)
    assert exact["the loss"].dtype == torch.float64
    assert actual.keys() == eager.keys()
    for name, value in actual.items():
        if value.is_floating_point():
            assert_as_accurate(value, eager[name], exact[name], name)
        else:
            assert torch.equal(value, eager[name]), name


def _step(model, loss_of, inputs, prepare=lambda f: f, phase=contextlib.nullcontext):
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, weight_decay=0.01)
    with phase():
        loss = prepare(loss_of)(model, *inputs)
    with phase():
        loss.backward()
    results = {"the loss": loss.detach()}
    for name, parameter in model.named_parameters():
        if parameter.grad is not None:
            results[f"the gradient of {name}"] = parameter.grad.clone()
    with phase():
        prepare(optimiser.step)()
    return results | model.state_dict()


def _in_f64(model, *inputs):
    return copy.deepcopy(model).double(), *(
        x.double() if x.is_floating_point() else x for x in inputs
    )
