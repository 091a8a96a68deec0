"""Draws every case as a dot, so that losses show beside wins."""

import statistics
from pathlib import Path

from bench.python.contest import Case

_AHEAD, _BEHIND = "#1a7f5a", "#c8442f"


def draw(cases: list[Case], file: Path) -> None:
    import matplotlib as mpl
    from matplotlib.figure import Figure

    groups: dict[str, list[tuple[float, str]]] = {}
    for case in cases:
        if case.group and case.ratio and case.peer:
            groups.setdefault(case.group, []).append((case.ratio, case.peer))
    figure = Figure(figsize=(9, 0.9 + 0.42 * len(groups)), layout="constrained")
    axes = figure.subplots()
    labels = []
    for row, (group, results) in enumerate(groups.items()):
        ratios, peers = zip(*results, strict=True)
        mean = statistics.geometric_mean(ratios)
        heights = [row + (i * 0.618 % 1 - 0.5) / 2 for i in range(len(ratios))]
        colours = [_AHEAD if ratio >= 1 else _BEHIND for ratio in ratios]
        axes.scatter(ratios, heights, s=12, c=colours, linewidths=0)
        axes.vlines(mean, row - 0.4, row + 0.4, color="black")
        labels.append(f"{group}: {mean:.2f}x\nagainst {', '.join(sorted(set(peers)))}")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(labels)), labels, fontsize=8)
    axes.invert_yaxis()
    axes.set_xlabel(
        "Speed over the fastest peer. A dot is a case, and a bar the geometric mean.", fontsize=8
    )
    axes.spines[["top", "right"]].set_visible(False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "gems"}):
        figure.savefig(file, metadata={"Date": None})
