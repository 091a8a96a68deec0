"""Prints the cases, and what they come to."""

import statistics
from collections.abc import Iterable

from bench.python.contest import GEMS, LIMIT, TUNED, Case

_ROW = "{:<56} {:>10} {:>6} {:>6} {:>7}  {}".format


def duration(seconds: float) -> str:
    unit, name = next(
        u for u in ((1, "s"), (1e-3, "ms"), (1e-6, "us"), (1e-9, "ns")) if seconds >= u[0]
    )
    return f"{seconds / unit:.2f} {name}"


def print_cases(cases: Iterable[Case]) -> list[Case]:
    """Prints each as it comes."""
    done: list[Case] = []
    for case in cases:
        if not done:
            print(_ROW("case", "Gems", "spread", "limit", "ratio", "others"))
        done.append(case)
        share = f"{case.share_of_limit:.0%}" if case.share_of_limit else ""
        ratio = f"{case.ratio:.2f}x" if case.ratio else ""
        others = ", ".join(
            f"{entrant} {duration(case.median(entrant))} ({case.spread(entrant):.0%})"
            for entrant in sorted(case.seconds, key=case.median)
            if entrant != GEMS and not entrant.startswith(LIMIT)
        )
        ours = duration(case.median()), f"{case.spread():.0%}"
        print(_ROW(case.name, *ours, share, ratio, others), flush=True)
    return done


def _summarise(what: str, figures: dict[str, float]) -> None:
    if not figures:
        return
    worst = min(figures, key=figures.__getitem__)
    mean = statistics.geometric_mean(figures.values())
    print(f"{what}, {len(figures)} cases: mean {mean:.2f}x, least {figures[worst]:.2f}x ({worst})")


def print_summary(cases: list[Case]) -> None:
    """The means are geometric."""
    for group in dict.fromkeys(case.group for case in cases if case.group):
        members = [case for case in cases if case.group == group]
        _summarise(group, {c.name: c.ratio for c in members if c.ratio})
        _summarise(
            "  of the limit", {c.name: c.share_of_limit for c in members if c.share_of_limit}
        )
    tuned = {c.name: c.median(TUNED) / c.median() for c in cases if TUNED in c.seconds}
    _summarise("Untuned against tuned", tuned)
