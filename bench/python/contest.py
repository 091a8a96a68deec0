"""Times several ways to do one piece of work, side by side."""

import random
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import torch

import gems

Run = Callable[[], object]
Wanted = Callable[[str], bool]
"""Whether the case of this name is to run. A source of cases asks before it prepares one."""


@dataclass
class Case:
    """The seconds that each repetition took, for Gems and for its peer."""

    name: str
    peer: str
    ours: list[float] = field(default_factory=list)
    theirs: list[float] = field(default_factory=list)
    group: str = ""
    """The cases of a group get a geometric mean."""

    @property
    def ratio(self) -> float:
        return statistics.median(self.theirs) / statistics.median(self.ours)


def seconds_per_call(run: Run, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        run()
    return (time.perf_counter() - start) / calls


def race(case: Case, ours: Run, theirs: Run, repetitions: int = 21, seconds: float = 0.02) -> Case:
    """Fills `case` from repetitions of at least `seconds`, in a random order."""
    turns = []
    for run, samples in ((ours, case.ours), (theirs, case.theirs)):
        run()
        calls = int(seconds / seconds_per_call(run, 3)) + 1
        turns += [(run, calls, samples)] * repetitions
    random.shuffle(turns)
    for run, calls, samples in turns:
        run()  # The other has had the caches.
        samples.append(seconds_per_call(run, calls))
    return case


def thread_counts() -> Iterator[int]:
    """Gives 1 and then 2, with Gems and PyTorch set to as many threads."""
    before = torch.get_num_threads()
    for threads in (1, 2):
        torch.set_num_threads(threads)
        with gems.configured(threads=threads):
            yield threads
    torch.set_num_threads(before)


def duration(samples: list[float]) -> str:
    seconds = statistics.median(samples)
    unit, name = next(
        u for u in ((1, "s"), (1e-3, "ms"), (1e-6, "us"), (1e-9, "ns")) if seconds >= u[0]
    )
    return f"{seconds / unit:.2f} {name}"


def print_table(cases: Iterable[Case]) -> list[Case]:
    """Prints each case as it comes, and then the groups' means."""
    row = "{:<54} {:>10} {:>7} {:>10} {:>7}  {}".format
    done: list[Case] = []
    for case in cases:
        if not done:
            print(row("case", "Gems", "spread", "peer", "ratio", ""))
        done.append(case)
        ours = sorted(case.ours)
        spread = (ours[len(ours) * 3 // 4] - ours[len(ours) // 4]) / statistics.median(ours)
        times = duration(ours), f"{spread:.0%}", duration(case.theirs)
        print(row(case.name, *times, f"{case.ratio:.2f}x", case.peer), flush=True)
    for group in dict.fromkeys(case.group for case in done if case.group):
        ratios = [case.ratio for case in done if case.group == group]
        mean = statistics.geometric_mean(ratios)
        print(
            f"{group}, {len(ratios)} cases: geometric mean {mean:.2f}x, least {min(ratios):.2f}x."
        )
    return done
