"""Builds CMake projects that know Gems only as a package."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"

# The main job as a project, in C and in C++, and what it prints with an empty cache.
SOFTMAX = ROOT / "tests/package/softmax"
SOFTMAX_REPORT = "0.6652 generic=1 compiled=1\n"


def run(*command, status=0, env=None):
    """All that a command prints. It must end with `status`."""
    process = subprocess.Popen(
        list(map(str, command)),
        env=env and {name: str(value) for name, value in env.items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    try:
        output, _ = process.communicate(timeout=300)
    finally:
        process.terminate()  # Not killed, so that mpirun can end its ranks.
    assert process.returncode == status, output
    return output


def configure(source, folder, prefix, status=0):
    flags = "-Wall -Wpedantic -Werror"
    env = os.environ | {"CFLAGS": flags, "CXXFLAGS": flags}
    options = ["-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"]
    return run("cmake", "-S", source, "-B", folder, *options, status=status, env=env)


def build(source, folder, prefix):
    configure(source, folder, prefix)
    run("cmake", "--build", folder)
    return folder
