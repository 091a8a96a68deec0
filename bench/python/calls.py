"""What one call from Python costs: the sum of two tensors of one element."""

from collections.abc import Iterator

import torch
from torch.utils.dlpack import from_dlpack

import gems
from bench.python import kernels
from bench.python.contest import Case, Wanted, race


def cases(wanted: Wanted) -> Iterator[Case]:
    x, y, out = torch.tensor([1.0]), torch.tensor([2.0]), torch.tensor([0.0])
    ours, theirs = gems.ops.add, torch.add
    if wanted(name := "python/add"):
        torch.testing.assert_close(from_dlpack(ours(x, y)), x + y)
        yield race(Case(name, "torch"), lambda: ours(x, y), lambda: theirs(x, y))
    if wanted(name := "python/add_out"):
        ours(x, y, out=out)
        torch.testing.assert_close(out, x + y)
        yield race(Case(name, "torch"), lambda: ours(x, y, out=out), lambda: theirs(x, y, out=out))
    if wanted(name := "python/triton_launch"):
        torch.testing.assert_close(kernels.add(x, y), x + y)
        yield race(Case(name, "torch"), lambda: kernels.add(x, y), lambda: theirs(x, y))
