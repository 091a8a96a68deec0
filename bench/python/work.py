"""One call of an operator, as Gems and each peer make it."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor

import gems
from bench.python.contest import GEMS, LIMIT, Case, Run, race

TYPES = {"f32": torch.float32, "bf16": torch.bfloat16}


def label(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))


@dataclass
class Work:
    """`op` has one name and the same arguments in Gems and in PyTorch."""

    op: str
    arguments: tuple[Any, ...]
    options: dict[str, Any] = field(default_factory=dict)
    entrants: dict[str, Run] = field(default_factory=dict)

    def __post_init__(self) -> None:
        function = getattr(torch.nn.functional, self.op, None) or getattr(torch, self.op)
        exact = (
            x.double() if isinstance(x, Tensor) and x.is_floating_point() else x
            for x in self.arguments
        )
        self.eager: Run = partial(function, *self.arguments, **self.options)
        self.expected: Tensor = function(*exact, **self.options)
        self.inputs = [x for x in self.arguments if isinstance(x, Tensor)]
        is_real = self.expected.is_floating_point()
        real = next(x.dtype for x in self.inputs if x.is_floating_point())
        self.out = torch.empty(self.expected.shape, dtype=real if is_real else self.expected.dtype)

        # Like oneDNN, Gems is shown the memory beforehand.
        ours = [gems.from_dlpack(x) if isinstance(x, Tensor) else x for x in self.arguments]
        out = gems.from_dlpack(self.out)
        self.entrants[GEMS] = partial(getattr(gems.ops, self.op), *ours, **self.options, out=out)

    def add_torch(self, into: Callable[..., Tensor] | None = None) -> None:
        """`into` takes `out`. Without it, PyTorch allocates its result."""
        self.entrants["torch"] = (
            partial(into, *self.arguments, **self.options, out=self.out) if into else self.eager
        )

    def add_onednn(self, make: Callable[[Tensor], Run]) -> None:
        """Where oneDNN can do the work on this processor."""
        with contextlib.suppress(NotImplementedError):
            self.entrants["onednn"] = make(self.out)

    def race(self, name: str, group: str) -> Case:
        size = float(self.expected.double().square().mean().sqrt())
        for entrant, run in self.entrants.items():
            if entrant.startswith(LIMIT):
                continue
            self.out.fill_(torch.nan if self.out.is_floating_point() else -1)
            result = run()
            got = result if isinstance(result, Tensor) else self.out
            # A peer's long sums lose digits, so it only has to have done the same work.
            share = 1e-4 if entrant == GEMS and got.dtype != torch.bfloat16 else 2e-2
            if not torch.allclose(got.double(), self.expected.double(), share, share * size):
                raise RuntimeError(f"The result of {entrant} is wrong in {name}.")
        return race(name, self.entrants, group)
