"""`triton.autotune`, `triton.heuristics` and `triton.testing`."""

import time

import pytest
import torch
import triton
import triton.language as tl

import gems
from gems.triton import _timing
from tests.triton.support import assert_same, sample


@triton.jit
def accumulate(x, total, n, block: tl.constexpr):
    i = tl.program_id(0) * block + tl.arange(0, block)
    value = tl.load(x + i, i < n, 0)
    tl.store(x + i, value + 1, i < n)
    tl.atomic_add(total, tl.sum(value))


def tuned(*blocks, **options):
    configs = [triton.Config({"block": block}, num_warps=8, num_stages=4) for block in blocks]
    tune = triton.autotune(configs, ["n"], reset_to_zero=["total"], restore_value=["x"], **options)
    return tune(accumulate)


def run(kernel, n=1000):
    x, total = sample(n, torch.int32, -9, 9), torch.zeros(1, dtype=torch.int32)
    start = x.clone()
    kernel[lambda meta: (triton.cdiv(n, meta["block"]),)](x, total, n)
    assert_same(x, start + 1)
    assert total == start.sum()


def test_the_first_call_gives_what_the_second_does():
    kernel = tuned(16, 256)
    run(kernel)
    run(kernel)
    timings = kernel.configs_timings
    assert all(0 < low <= median <= high for median, low, high in timings.values())
    assert kernel.best_config is min(timings, key=timings.get)


def test_a_tile_that_is_too_large_is_skipped():
    kernel = tuned(2**21, 16)
    run(kernel)
    assert kernel.best_config.kwargs == {"block": 16}


def test_a_configuration_that_the_device_has_no_room_for_is_skipped(monkeypatch):
    load = gems.Kernel

    def refuse_large(ttir, device):
        if "tensor<4096x" in ttir:
            raise gems.OutOfMemoryError("no room")
        load(ttir, device)

    monkeypatch.setattr(gems, "Kernel", refuse_large)
    kernel = tuned(4096, 16)
    run(kernel)
    assert next(iter(kernel.configs_timings.values()))[0] == float("inf")


def test_a_wrong_configuration_is_an_error():
    with pytest.raises(triton.CompilationError, match="power of 2"):
        run(tuned(24, 16))


def test_results_are_kept_on_disk(monkeypatch):
    first = tuned(16, 256, cache_results=True)
    run(first, 999)
    monkeypatch.setattr(_timing, "time_configuration", None)
    second = tuned(16, 256, cache_results=True)
    run(second, 999)
    assert second.best_config == first.best_config


def test_nothing_is_chosen_by_timing_if_results_must_repeat():
    kernel = tuned(2**21, 1, 256)
    with gems.configured(deterministic=True):
        run(kernel, 100_000)
    assert kernel.best_config.kwargs == {"block": 1}


def test_heuristics():
    choose = {"block": lambda arguments: triton.next_power_of_2(arguments["n"])}
    run(triton.heuristics(choose)(accumulate), 200)


@pytest.fixture
def step(monkeypatch):
    """A function that takes 2 ms, on a clock that nothing else moves."""
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    return lambda: now.insert(0, now.pop() + 0.002)


def test_do_bench_gives_milliseconds(step):
    assert triton.testing.do_bench(step) == pytest.approx(2)
    assert triton.testing.do_bench(step, quantiles=[0.5, 0.2]) == pytest.approx([2, 2])
    assert _timing.time_configuration(step, quantiles=[0.5]) == pytest.approx([2])
