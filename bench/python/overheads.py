"""What comes before the work: the registry against libtorch's dispatcher, and cold compiles."""

import ctypes
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from torch.utils.cpp_extension import include_paths, library_paths

import gems
from bench.python.contest import GEMS, Case, Wanted, race

_CALLS = 10_000
_SUMS = """
#include <ATen/ops/add.h>
#include <ATen/ops/ones.h>
#include <gems/gems.h>

extern "C" bool add_with_gems(int calls) {
  static float numbers[48] = {1, 1};
  const auto at = [](int i) { return gems::Tensor::wrap(numbers + i, gems::DType::f32, {1}); };
  const gems::Tensor a = at(0), b = at(1), out = at(32);
  const auto served = gems::stats().calls(gems::Route::generic) + calls;
  while (calls-- > 0) gems::add_out(out, a, b);
  return numbers[32] == 2 && gems::stats().calls(gems::Route::generic) == served;
}

extern "C" bool add_with_libtorch(int calls) {
  at::Tensor a = at::ones({1}), b = at::ones({1}), out = at::ones({1});
  while (calls-- > 0) at::add_out(out, a, b);
  return out.item<float>() == 2;
}
"""


def add_from_cpp(name: str, folder: Path) -> Case:
    """It is built here, since it has to suit the PyTorch that is installed."""
    package, library = Path(gems.__file__).parent, folder / "sums.so"
    flags = [f"-I{path}" for path in (*include_paths(), package / "include")]
    for path in (*library_paths(), package / "lib"):
        flags += [f"-L{path}", f"-Wl,-rpath,{path}"]
    libraries = ["-ltorch_cpu", "-lc10", *map(str, (package / "lib").glob("libgems.so*"))]
    command = [
        "c++",
        "-std=c++20",
        "-O2",
        "-shared",
        "-fPIC",
        "-xc++",
        "-",
        "-xnone",
        "-o",
        str(library),
    ]
    subprocess.run([*command, *flags, *libraries], input=_SUMS, text=True, check=True)

    sums = ctypes.CDLL(str(library))
    entrants = {}
    for entrant in (GEMS, "libtorch"):
        function = sums[f"add_with_{entrant}"]
        function.restype = ctypes.c_bool
        entrants[entrant] = partial(function, _CALLS)
        if not function(1):
            raise RuntimeError(f"The sum of {entrant}, or its route, is wrong.")
    seconds = race(name, entrants).seconds
    return Case(name, {e: [each / _CALLS for each in samples] for e, samples in seconds.items()})


def cold_compiles(folder: Path) -> list[float]:
    """The seconds for each kernel that checking every operator in every type takes, but the first,
    which also starts the compiler."""
    variables = os.environ | {"GEMS_CACHE_DIR": str(folder / "cache"), "GEMS_LOG": "info"}
    command = [sys.executable, "-m", "gems", "check", "--quick", "--device", "cpu"]
    log = subprocess.run(command, env=variables, check=True, capture_output=True, text=True).stderr
    return [float(time) / 1000 for time in re.findall(r"\[compile\] .* took (\S+) ms", log)[1:]]


def cases(wanted: Wanted) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        if wanted(name := "dispatch/add_against_libtorch"):
            yield add_from_cpp(name, Path(folder))
        if wanted(name := "compile/library"):
            seconds = cold_compiles(Path(folder))
            yield Case(f"{name}/median_of_{len(seconds)}", {GEMS: seconds})
            yield Case(f"{name}/slowest", {GEMS: [max(seconds)]})
