"""Does what a page says, in a folder that looks like a checkout that has been built."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.manual.shown import agrees
from tests.mpi.test_mpi import OPEN_MPI
from tests.support.projects import BUILD, ROOT

# Links stand for these. Whatever else a page writes stays in its own folder.
LINKED = ["dev", "runtime", "tests", "build/bin", "build/lib", "build/tests"]
# ./dev must see the same as the one that runs these tests, or it would build anew.
FOR_DEV = ("GEMS_LLVM_DIR", "GEMS_TORCH_ENV")
DEV_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gems-dev")


def make_checkout(folder):
    (folder / "build").mkdir(parents=True)
    for path in [*(ROOT / name for name in LINKED), *BUILD.glob("*.cmake")]:
        (folder / path.relative_to(ROOT)).symlink_to(path)
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("build"))


def make_home(home):
    """Gives the variables of a user who has `gems` on PATH, and a `python` that can import it."""
    (home / "bin").mkdir(parents=True)
    (home / "bin/python").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    (home / "bin/python").chmod(0o700)
    (home / "cache").mkdir(mode=0o700)
    # PyTorch's adapter takes half a minute to build, and is named for all that it is made of.
    (DEV_CACHE / "adapter").mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "cache/torch").symlink_to(DEV_CACHE / "adapter")

    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GEMS_") or name in FOR_DEV
    }
    return inherited | {
        "HOME": home,
        "PATH": f"{home}/bin:{BUILD}/bin:{os.environ['PATH']}",
        "XDG_CACHE_HOME": DEV_CACHE.parent,
        "TEST_CUDA_INCLUDE": DEV_CACHE / "sdks/nvidia/include",
        "GEMS_CACHE_DIR": home / "cache",
        "GEMS_VENDOR": "cpu",  # Hides a GPU.
        "CMAKE_C_COMPILER_LAUNCHER": "ccache",
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CCACHE_BASEDIR": home.parent,
        # Else most of the time goes into importing Inductor, and starting its workers.
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": DEV_CACHE / "bytecode",
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        **OPEN_MPI,
    }


class Reader:
    """Like a shell, it keeps its folder and its variables from one step to the next."""

    def __init__(self, folder, programs=None):
        self.folder = folder
        self.programs = programs
        make_checkout(folder / "checkout")
        self.env = make_home(folder / "home") | {"PWD": folder / "checkout"}

    def follow(self, steps):
        for step in steps:
            if step.kind == "file":
                self.add_to_file(step)
            elif step.kind == "excerpt":
                check_excerpt(step)
            else:
                check_outcome(step, self.run_step(step))

    def run(self, *command):
        return subprocess.run(
            list(map(str, command)),
            cwd=self.env["PWD"],
            env={name: str(value) for name, value in self.env.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=900,
            check=False,
        )

    def run_step(self, step):
        if step.kind == "sh":
            return self.run_shell(step.text)
        if step.kind == "python":
            return self.run(sys.executable, self.write_script(step))
        return self.run(*self.programs.command(step))

    def run_shell(self, script):
        state = self.folder / "variables"
        keep = shlex.quote(f"env -0 >{shlex.quote(str(state))}")
        outcome = self.run("bash", "-euo", "pipefail", "-c", f"trap {keep} EXIT\n{script}")
        self.env = dict(each.split("=", 1) for each in state.read_text().split("\0")[:-1])
        return outcome

    def write_script(self, step):
        """A file, from which Triton reads its kernels. Its lines have the numbers of the page's."""
        text = ""
        for block in step.blocks:
            text += "\n" * (block.line - 1 - text.count("\n")) + block.text
        script = self.folder / "snippet.py"
        script.write_text(text)
        return script

    def add_to_file(self, step):
        path = Path(self.env["PWD"], step.blocks[0].marks["file"])
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(step.text)


def check_excerpt(step):
    name = step.blocks[0].marks["excerpt"]
    source = " ".join((ROOT / name).read_text().split())
    for paragraph in step.text.split("\n\n"):
        assert " ".join(paragraph.split()) in source, f"{step}: {name} lacks\n{paragraph}"


def check_outcome(step, outcome):
    story = f"{step}:\n{step.text}\nended with {outcome.returncode}, and printed\n{outcome.stdout}"
    assert outcome.returncode in ((1, 2) if step.fails else (0,)), story
    if step.shown is None:
        assert "gems: warning" not in outcome.stdout, story
    else:
        assert agrees(step.shown, outcome.stdout, step.varies), f"{story}\nand not\n{step.shown}"
