"""Timing kernels. To `triton.testing`, this module stands for `torch.cuda`."""

import time
from collections.abc import Callable, Sequence

import gems

_BUDGET_MS = 30
_MOST_RUNS = 200
_FEWEST_RUNS = 3
_LONG_RUN_MS = 250


class Event:
    """A launch has ended when it returns, so the host's clock will do."""

    def __init__(self, enable_timing: bool = True) -> None:
        self._seconds = 0.0

    def record(self) -> None:
        self._seconds = time.perf_counter()

    def synchronize(self) -> None:
        """Nothing is ever pending."""

    def elapsed_time(self, end: "Event") -> float:
        """In milliseconds."""
        return 1e3 * (end._seconds - self._seconds)


def synchronize() -> None:
    """Nothing is ever pending."""


def current_device() -> int:
    return -1


def time_configuration(
    kernel_call: Callable[[], object], *, quantiles: Sequence[float], **unused: object
) -> list[float]:
    """Milliseconds, for `triton.autotune`. `do_bench` would take 125 ms and 8 runs at least."""
    from gems.triton._errors import skipping_large_tiles

    with skipping_large_tiles():
        kernel_call()
    if gems.options()["deterministic"]:
        return [0.0] * len(quantiles)  # All tie, so the first that compiles wins.

    times: list[float] = []
    while not _are_enough(times):
        start = time.perf_counter()
        kernel_call()
        times.append(1e3 * (time.perf_counter() - start))
    times.sort()
    return [times[round(quantile * (len(times) - 1))] for quantile in quantiles]


def _are_enough(times: list[float]) -> bool:
    limit = _LONG_RUN_MS if len(times) < _FEWEST_RUNS else _BUDGET_MS
    return sum(times) >= limit or len(times) == _MOST_RUNS
