"""Runs the real command as a user would: in a folder and an environment of the test's own."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


class Gems:
    """Keyword arguments are environment variables, and None unsets one."""

    root = ROOT
    program = BUILD / "bin/gems"
    compiler = BUILD / "bin/gems-compiler"
    library = BUILD / "lib/libgems.so"

    def __init__(self, folder):
        self.folder = folder
        # PATH holds no real probe, and GEMS_VENDOR hides the device nodes of a machine with a GPU.
        self.env = {
            "PATH": folder / "bin",
            "HOME": folder / "home",
            "GEMS_CACHE_DIR": folder / "cache",
            "GEMS_VENDOR": "cpu",
        }

    def start(self, *words, stdout=subprocess.PIPE, preexec_fn=None, **env):
        return subprocess.Popen(
            [self.program, *map(str, words)],
            env={name: str(value) for name, value in (self.env | env).items() if value is not None},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            preexec_fn=preexec_fn,
            encoding="utf-8",
        )

    def finish(self, process, status=0):
        """Its standard output and standard error."""
        try:
            out, err = process.communicate(timeout=120)
        finally:
            process.kill()
        assert process.returncode == status, err
        return out, err

    def text(self, *words, **env):
        """The report of a command that must succeed with no warning."""
        out, err = self.finish(self.start(*words, **env))
        assert err == ""
        return out

    def json(self, command, *words, **env):
        text = self.text(command, "--json", *words, **env)
        return json.loads(text, parse_constant=refuse_constant)

    def warned(self, *words, **env):
        """The JSON report and the one warning of a command that must succeed."""
        out, err = self.finish(self.start(*words, "--json", **env))
        [warning] = err.splitlines()
        assert warning.startswith("gems: warning: ")
        return json.loads(out), warning

    def error(self, status, *words, **env):
        """The message of a command that must fail, and report nothing."""
        out, err = self.finish(self.start(*words, **env), status)
        assert not out
        assert err.startswith("gems: error: ")
        return err

    def result(self, *words, **env):
        """What `gems run` saves."""
        self.text("run", "-o", "result.npy", *words, **env)
        return np.load("result.npy")

    def script(self, name, body):
        """Puts a shell script on PATH."""
        path = self.folder / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path


@pytest.fixture
def gems(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Gems(tmp_path)


@pytest.fixture
def sample(gems):
    """Saves random numbers in the test's folder, and gives them."""
    generator = np.random.default_rng(0)

    def save(name, *shape, dtype=np.float32):
        array = np.asarray(3 * generator.standard_normal(shape)).astype(dtype)
        np.save(name, array)
        return array

    return save


@pytest.fixture
def x(sample):
    return sample("x.npy", 4, 8)
