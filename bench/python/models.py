"""Whole models in PyTorch with Gems on, and examples/gpt2 against ONNX Runtime."""

import os
import random
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

import gems.torch
from bench.python.contest import GEMS, Case, Run, Wanted, race, settings, thread_counts
from bench.python.inductor import on_gems

_TOKENS = 128
_ROOT = Path(__file__).parents[2]


class Step(torch.nn.Module):
    """GPT-2 with its cache as plain tensors. Gives the last token's logits, and the new cache."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model.eval()

    def forward(self, tokens: Tensor, past: list[Tensor]) -> tuple[Tensor, ...]:
        import transformers

        cache = transformers.DynamicCache()
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys, values, layer)
        logits = self.model(tokens, past_key_values=cache, logits_to_keep=1).logits
        return logits, *(each for layer in cache.layers for each in (layer.keys, layer.values))

    def past(self, length: int) -> list[Tensor]:
        config = self.model.config
        shape = 1, config.n_head, length, config.n_embd // config.n_head
        return [torch.randn(shape) for _ in range(2 * config.n_layer)]


def gpt2(new: int, old: int) -> Callable[[], Tensor]:
    import transformers

    step = Step(transformers.GPT2LMHeadModel(transformers.GPT2Config()))
    tokens, past = torch.randint(30000, (1, new)), step.past(old) if old else []
    return lambda: step(tokens, past)[0]


def bert() -> Callable[[], Tensor]:
    import transformers

    model = transformers.BertModel(transformers.BertConfig()).eval()
    tokens = torch.randint(30000, (1, _TOKENS))
    return lambda: model(tokens).last_hidden_state


MODELS: dict[str, Callable[[], Callable[[], Tensor]]] = {
    "gpt2_prompt": partial(gpt2, _TOKENS, 0),
    "gpt2_decode": partial(gpt2, 1, _TOKENS),
    "bert": bert,
}


def in_pytorch(name: str, model: Callable[[], Tensor]) -> Iterator[Case]:
    torch.compiler.reset()
    # Dynamo keeps its graphs by a function's code, so each back end needs a function of its own.
    compiled = torch.compile(lambda: model())
    entrants: dict[str, Run] = {
        GEMS: model,
        "compiled": compiled,
        "eager": model,
        "inductor c++": torch.compile(lambda: model()),
    }
    scopes = dict.fromkeys((GEMS, "compiled"), gems.torch.use_gems)
    with torch.no_grad():
        expected = model()
        with on_gems(), gems.torch.use_gems():
            results = [model(), compiled()]
        for result in (*results, entrants["inductor c++"]()):
            torch.testing.assert_close(result, expected, atol=1e-4, rtol=1e-4)
        seconds = race(name, entrants, scopes=scopes).seconds
    with_compiler = seconds.pop("compiled")
    yield Case(name.replace("*", "eager"), seconds, "Models, with Gems in eager mode")
    group = "Models, with Gems in torch.compile too"
    yield Case(name.replace("*", "compiled"), seconds | {GEMS: with_compiler}, group)


class Generation:
    """Greedy text from distilgpt2."""

    PROMPT, COUNT = "The quickest way to make a program faster is", 64

    def __init__(self, folder: Path) -> None:
        import huggingface_hub
        import transformers

        files = ["model.safetensors", "config.json", "vocab.json", "merges.txt"]
        self.weights = Path(
            huggingface_hub.snapshot_download("distilbert/distilgpt2", allow_patterns=files)
        )
        self.tokenizer = transformers.GPT2Tokenizer.from_pretrained(self.weights)
        self.step = Step(transformers.GPT2LMHeadModel.from_pretrained(self.weights))
        self.onnx, self.program = folder / "gpt2.onnx", folder / "gpt2"

        past, length = self.step.past(3), torch.export.Dim.DYNAMIC
        arguments, shapes = (
            (torch.ones(1, 2, dtype=torch.long), past),
            ({1: length}, [{2: length}] * len(past)),
        )
        torch.onnx.export(
            self.step.eval(), arguments, self.onnx, dynamic_shapes=shapes, verbose=False
        )
        options = "-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_PREFIX_PATH={_ROOT / 'build'}"
        for command in (
            ("-S", _ROOT / "examples/gpt2", "-B", folder, *options),
            ("--build", folder),
        ):
            subprocess.run(["cmake", *command], check=True, stdout=subprocess.DEVNULL)

    def by_example(self, threads: int) -> tuple[str, float]:
        """The seconds are the program's own count, from the prompt to the last token."""
        command: list[str | Path] = [
            self.program,
            self.weights / "model.safetensors",
            self.PROMPT,
            "--tokens",
            str(self.COUNT),
        ]
        variables = os.environ | {"GEMS_NUM_THREADS": str(threads)}
        done = subprocess.run(command, env=variables, check=True, capture_output=True, text=True)
        return done.stdout.removesuffix("\n"), float(re.findall(r" in (\S+) s", done.stderr)[-1])

    def by_onnx_runtime(self, session: Any) -> tuple[str, float]:
        names = [each.name for each in session.get_inputs()]
        text = self.tokenizer.encode(self.PROMPT)
        unread, past = list(text), [each.numpy() for each in self.step.past(0)]
        start = time.perf_counter()
        for _ in range(self.COUNT):
            logits, *past = session.run(
                None, dict(zip(names, [np.array([unread]), *past], strict=True))
            )
            unread = [int(logits.argmax())]
            text += unread
        return self.tokenizer.decode(text), time.perf_counter() - start

    def race(self, name: str, threads: int) -> Case:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(self.onnx, options)
        entrants = {
            GEMS: partial(self.by_example, threads),
            "onnxruntime": partial(self.by_onnx_runtime, session),
        }
        if len(texts := {run()[0] for run in entrants.values()}) != 1:
            raise RuntimeError(f"The texts differ: {texts}")
        case = Case(name, {entrant: [] for entrant in entrants}, "examples/gpt2")
        for _ in range(settings.repetitions // 3 + 1):
            for entrant in random.sample(list(entrants), k=2):
                case.seconds[entrant].append(entrants[entrant]()[1])
        return case


def cases(wanted: Wanted) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        generation = None
        for threads in thread_counts():
            for kind, make in MODELS.items():
                name = f"model/{kind}/*/threads:{threads}"
                if any(wanted(name.replace("*", mode)) for mode in ("eager", "compiled")):
                    yield from in_pytorch(name, make())
            if wanted(name := f"model/example_gpt2/threads:{threads}"):
                generation = generation or Generation(Path(folder))
                yield generation.race(name, threads)
