"""`torch.compile` on Gems, against Inductor's C++ back end."""

import contextlib
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial

import torch

import gems.torch
from bench.python.contest import GEMS, Case, Wanted, race, settings, thread_counts
from bench.python.inductor_kernels import Stretch, record_stretches

_TOKENS = 512
_LAYERS = 2  # Further ones repeat the second's kernels.
_PEER = "inductor c++"


def gpt2(layers: int) -> torch.nn.Module:
    import transformers

    config = transformers.GPT2Config(n_layer=layers, use_cache=False)
    model: torch.nn.Module = transformers.GPT2Model(config)
    return model.eval()


def llama(layers: int) -> torch.nn.Module:
    import transformers

    config = transformers.LlamaConfig(
        hidden_size=1024,
        intermediate_size=2816,
        num_attention_heads=16,
        num_key_value_heads=4,
        num_hidden_layers=layers,
        use_cache=False,
    )
    model: torch.nn.Module = transformers.LlamaModel(config)
    return model.eval()


def forward(model: Callable[..., tuple[torch.Tensor]]) -> torch.Tensor:
    tokens = torch.randint(32000, (1, _TOKENS), generator=torch.Generator().manual_seed(1))
    with torch.no_grad():
        return model(tokens)[0]


@contextlib.contextmanager
def on_gems() -> Iterator[None]:
    gems.torch.enable_inductor()
    try:
        yield
    finally:
        gems.torch.disable_inductor()


def race_stretches(name: str, ours: Stretch, theirs: Stretch) -> Case:
    """As `race` does, but what a call changes in place is put back, off the clock."""
    case = Case(name, {GEMS: [], _PEER: []}, "Inductor's fused kernels")
    entrants = ((ours, case.seconds[GEMS]), (theirs, case.seconds[_PEER]))
    turns = [(each, each.restorer(), samples) for each, samples in entrants] * settings.repetitions
    random.shuffle(turns)
    for stretch, restore, samples in turns:
        seconds: list[float] = []
        while sum(seconds[1:]) < 0.01:  # Before the first call, the other has had the caches.
            restore()
            start = time.perf_counter()
            stretch.run()
            seconds.append(time.perf_counter() - start)
        samples.append(sum(seconds[1:]) / len(seconds[1:]))
    return case


def model_cases(name: str, model: torch.nn.Module, threads: int) -> Iterator[Case]:
    torch.compiler.reset()
    # Dynamo keeps its graphs by a function's code, so each back end needs a function of its own.
    ours = partial(forward, torch.compile(lambda tokens: model(tokens), fullgraph=True))
    theirs = partial(forward, torch.compile(lambda tokens: model(tokens), fullgraph=True))
    with on_gems():
        our_stretches = record_stretches(ours)
    their_stretches = record_stretches(theirs)
    torch.testing.assert_close(ours(), theirs(), atol=1e-4, rtol=1e-4)

    seen: list[list[str]] = [[]]
    for index, (our, their) in enumerate(zip(our_stretches, their_stretches, strict=True)):
        if our.next_operator != their.next_operator:
            raise RuntimeError(f"The two graphs of {name} call ATen in different orders.")
        if our.names not in seen:
            seen.append(our.names)
            label = f"{name}/{index}:{our.subject}/threads:{threads}"
            yield race_stretches(label, our, their)
    yield race(f"{name}/whole/threads:{threads}", {GEMS: ours, _PEER: theirs})


def seconds_to_compile(backend: str, is_primed: bool) -> float:
    """In a new process with empty caches.

    If `is_primed`, another has compiled a small function there first. That leaves out what the C++
    back end does once on a machine: probing the compiler, and precompiling its headers.
    """
    with tempfile.TemporaryDirectory() as folder:
        caches = {f"{n}_CACHE_DIR": f"{folder}/{n}" for n in ("GEMS", "TRITON", "TORCHINDUCTOR")}
        for subject in ["small", "gpt2"] if is_primed else ["gpt2"]:
            command = [sys.executable, "-m", __name__, backend, subject]
            output = subprocess.check_output(command, env=os.environ | caches | {"TMPDIR": folder})
    return float(output.split()[-1])


def cases(wanted: Wanted) -> Iterator[Case]:
    """A filter chooses whole models, since a stretch has no name until it is compiled."""
    for threads in thread_counts():
        for make in (gpt2, llama):
            name = f"inductor/{make.__name__}"
            if wanted(f"{name}/threads:{threads}"):
                yield from model_cases(name, make(_LAYERS), threads)
    for state, is_primed in (("cold", False), ("primed", True)):
        if wanted(name := f"inductor/compile/gpt2/{state}"):
            ours, theirs = (seconds_to_compile(each, is_primed) for each in ("gems", "cpp"))
            yield Case(name, {GEMS: [ours], _PEER: [theirs]})


def time_first_call(backend: str, subject: str) -> float:
    model = gpt2(layers=12) if subject == "gpt2" else lambda tokens: (tokens.sin(),)
    start = time.perf_counter()
    with on_gems() if backend == "gems" else contextlib.nullcontext():
        forward(torch.compile(model, fullgraph=True))
    return time.perf_counter() - start


if __name__ == "__main__":
    print(time_first_call(*sys.argv[1:]))
