"""The recurrence of a state-space model, as a scan over chunks of time, and its adjoint."""

import torch
import triton
import triton.language as tl

from tests.support.accuracy import assert_close, exact, random
from tests.support.device import each_dtype


@triton.jit
def compose(decay_a, input_a, decay_b, input_b):
    return decay_a * decay_b, input_a * decay_b + input_b


@triton.jit
def step_sizes(delta_ptr, times, length):
    """A softplus. It is 0 past the end, where the state therefore stays as it is."""
    raw = tl.load(delta_ptr + times, times < length, other=float("-inf")).to(tl.float32)
    return tl.where(raw > 20, raw, tl.log(1 + tl.exp(raw)))


@triton.jit
def selective_scan(
    x_ptr, delta_ptr, a_ptr, b_ptr, c_ptr, y_ptr, length, states: tl.constexpr, chunk: tl.constexpr
):
    """h[t] = exp(delta[t] a) h[t - 1] + delta[t] b[t] x[t], and y[t] = c[t] . h[t]."""
    start_of_channel = tl.program_id(0) * length
    state = tl.arange(0, states)[:, None]
    a = tl.load(a_ptr + tl.program_id(0) * states + state)
    carried = tl.zeros([states, 1], tl.float32)
    for start in range(0, length, chunk):
        times = start + tl.arange(0, chunk)[None, :]
        inside = times < length
        delta = step_sizes(delta_ptr + start_of_channel, times, length)
        x = tl.load(x_ptr + start_of_channel + times, inside, other=0.0)
        b = tl.load(b_ptr + times * states + state, inside, other=0.0)
        decay, h = tl.associative_scan((tl.exp(delta * a), delta * b * x), 1, compose)
        h += decay * carried
        c = tl.load(c_ptr + times * states + state, inside, other=0.0)
        tl.store(y_ptr + start_of_channel + times, tl.sum(c * h, 0, keep_dims=True), inside)
        carried = tl.sum(tl.where(times == start + chunk - 1, h, 0.0), 1, keep_dims=True)


@triton.jit
def input_gradient(
    dy_ptr, delta_ptr, a_ptr, b_ptr, c_ptr, dx_ptr, length,
    states: tl.constexpr, chunk: tl.constexpr,
):  # fmt: skip
    """The same recurrence backwards in time, which is the first axis here."""
    start_of_channel = tl.program_id(0) * length
    state = tl.arange(0, states)[None, :]
    a = tl.load(a_ptr + tl.program_id(0) * states + state)
    carried = tl.zeros([1, states], tl.float32)
    for index in range(tl.cdiv(length, chunk) - 1, -1, -1):
        times = index * chunk + tl.arange(0, chunk)[:, None]
        inside = times < length
        next_decay = tl.exp(step_sizes(delta_ptr + start_of_channel, times + 1, length) * a)
        dy = tl.load(dy_ptr + start_of_channel + times, inside, other=0.0).to(tl.float32)
        c = tl.load(c_ptr + times * states + state, inside, other=0.0)
        decay, dh = tl.associative_scan((next_decay, c * dy), 0, compose, reverse=True)
        dh += decay * carried
        b = tl.load(b_ptr + times * states + state, inside, other=0.0)
        delta = step_sizes(delta_ptr + start_of_channel, times, length)
        dx = delta * tl.sum(b * dh, 1, keep_dims=True)
        tl.store(dx_ptr + start_of_channel + times, dx, inside)
        carried = tl.gather(dh, tl.zeros([1, states], tl.int32), 0)


@each_dtype(torch.float32, slow=[torch.float16, torch.bfloat16])
def test_a_selective_scan_and_its_gradient(dtype):
    channels, length, states = 5, 150, 16
    x, delta, dy = random(3, channels, length, dtype=dtype)
    a = -torch.rand(channels, states)
    b, c = random(2, length, states, dtype=dtype)
    y, dx = torch.empty(2, channels, length, dtype=dtype)
    selective_scan[(channels,)](x, delta, a, b, c, y, length, states, 64)
    input_gradient[(channels,)](dy, delta, a, b, c, dx, length, states, 32)

    (source,) = exact(x)
    steps = torch.nn.functional.softplus(delta.double())
    h, outputs = 0, []
    for t in range(length):
        h = (steps[:, t, None] * a).exp() * h + (steps * source)[:, t, None] * b[t]
        outputs.append(h @ c[t].double())
    expected = torch.stack(outputs, 1)
    assert_close(y, expected)
    assert_close(dx, *torch.autograd.grad(expected, source, dy.double()))
