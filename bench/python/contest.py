"""Times several ways to do one piece of work, side by side."""

import random
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

import torch

import gems

Run = Callable[[], object]
Wanted = Callable[[str], bool]
"""Whether the case of this name is to run. A source of cases asks before it prepares one."""

GEMS = "gems"
LIMIT = "limit"
"""Starts the name of an entrant that gives no result, but shows what the machine can do."""
TUNED = "tuned"
"""Gems again, with what its tuner has chosen."""


@dataclass
class Case:
    """The seconds that each repetition took, by entrant."""

    name: str
    seconds: dict[str, list[float]]
    group: str = ""
    """The cases of a group get a geometric mean."""

    def median(self, entrant: str = GEMS) -> float:
        return statistics.median(self.seconds[entrant])

    @property
    def peer(self) -> str | None:
        """The fastest one."""
        peers = (e for e in self.seconds if e not in (GEMS, TUNED) and not e.startswith(LIMIT))
        return min(peers, key=self.median, default=None)

    @property
    def ratio(self) -> float | None:
        return self.median(self.peer) / self.median() if self.peer else None

    @property
    def share_of_limit(self) -> float | None:
        limits = [self.median(entrant) for entrant in self.seconds if entrant.startswith(LIMIT)]
        return min(limits) / self.median() if limits else None

    def spread(self, entrant: str = GEMS) -> float:
        """The range of the middle half, as a share of the median."""
        ranked = sorted(self.seconds[entrant])
        return (ranked[len(ranked) * 3 // 4] - ranked[len(ranked) // 4]) / self.median(entrant)


@dataclass
class Settings:
    repetitions: int = 21
    threads: list[int] = field(default_factory=lambda: sorted({1, torch.get_num_threads()}))


settings = Settings()


def seconds_per_call(run: Run, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        run()
    return (time.perf_counter() - start) / calls


def keep_running(run: Run, seconds: float) -> int:
    """Gives the number of calls, which is at least 1."""
    calls, end = 0, time.perf_counter() + seconds
    while calls == 0 or time.perf_counter() < end:
        run()
        calls += 1
    return calls


def race(
    name: str,
    entrants: Mapping[str, Run],
    group: str = "",
    scopes: Mapping[str, Callable[[], AbstractContextManager[object]]] | None = None,
) -> Case:
    """Takes rounds in which each entrant has a turn of at least 5 ms, in a random order.

    An entrant runs within its scope, which is entered and left off the clock.
    """
    case = Case(name, {entrant: [] for entrant in entrants}, group)
    for is_timed in [False] + [True] * settings.repetitions:
        for entrant, run in random.sample(list(entrants.items()), k=len(entrants)):
            with (scopes or {}).get(entrant, nullcontext)():
                # Another has had the caches, and its threads still spin.
                calls = keep_running(run, 0.005)
                if is_timed:
                    case.seconds[entrant].append(seconds_per_call(run, calls))
    return case


def thread_counts() -> Iterator[int]:
    """Gives 1 and then the number of cores, with Gems, PyTorch and OpenMP set to that."""
    before = torch.get_num_threads()
    for threads in settings.threads:
        torch.set_num_threads(threads)
        with gems.configured(threads=threads):
            yield threads
    torch.set_num_threads(before)
