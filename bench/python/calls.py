"""What one call from Python costs: the sum of two tensors of one element."""

import functools
from collections.abc import Iterator

import torch
from torch.utils.dlpack import from_dlpack

import gems
from bench.python import kernels
from bench.python.contest import GEMS, Case, Run, Wanted, race, seconds_per_call, settings


def _with_and_without_gems(name: str, run: Run) -> Case:
    case, right = Case(name, {GEMS: [], "torch": []}), run()
    for _ in range(settings.repetitions):
        with gems.torch.use_gems():
            torch.testing.assert_close(run(), right)
            case.seconds[GEMS].append(seconds_per_call(run, 10_000))
        case.seconds["torch"].append(seconds_per_call(run, 10_000))
    return case


def cases(wanted: Wanted) -> Iterator[Case]:
    x, y, out = torch.tensor([1.0]), torch.tensor([2.0]), torch.tensor([0.0])
    ours, theirs = gems.ops.add, torch.add
    if wanted(name := "python/add"):
        torch.testing.assert_close(from_dlpack(ours(x, y)), x + y)
        yield race(name, {GEMS: lambda: ours(x, y), "torch": lambda: theirs(x, y)})
    if wanted(name := "python/add_out"):
        ours(x, y, out=out)
        torch.testing.assert_close(out, x + y)
        yield race(
            name, {GEMS: lambda: ours(x, y, out=out), "torch": lambda: theirs(x, y, out=out)}
        )
    # PyTorch's own kernel takes the first of these when Gems has declined it.
    for name, term in (("python/declined_add", torch.tensor([2j])), ("python/served_add", y)):
        if wanted(name):
            yield _with_and_without_gems(name, functools.partial(torch.add, term, term))
    if wanted(name := "python/triton_launch"):
        torch.testing.assert_close(kernels.add(x, y), x + y)
        yield race(name, {GEMS: lambda: kernels.add(x, y), "torch": lambda: theirs(x, y)})
