"""Runs the real command as a user would: in a folder and an environment of the test's own."""

import json
import os
import subprocess

import numpy as np
import pytest

from tests.support.projects import BUILD, ROOT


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

    def failed(self, *words, **env):
        """The report and the one message of a command that runs to its end and finds a failure."""
        out, err = self.finish(self.start(*words, **env), 1)
        [message] = err.splitlines()
        assert message.startswith("gems: error: ")
        return json.loads(out) if "--json" in words else out, message

    def vendor(self, name, device_name="apu", **keys):
        """Puts a record on GEMS_VENDOR_PATH, and gives its folder."""
        folder = self.folder / "vendors" / name
        folder.mkdir(parents=True)
        keys |= {"vendor": name, "device_name": device_name}
        lines = (f"{key} = {json.dumps(value, default=str)}\n" for key, value in keys.items())
        (folder / "vendor.toml").write_text("".join(lines))
        self.env["GEMS_VENDOR_PATH"] = folder.parent
        return folder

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


@pytest.fixture(scope="session")
def mock_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("mock") / "libmock.so"
    sources = ROOT.glob("tests/cli/mock/*.c")
    flags = ["-std=c99", "-O1", "-shared", "-fPIC", "-I", ROOT / "runtime/include"]
    compiler = os.environ.get("CC", "cc")
    subprocess.run([compiler, *flags, *sources, "-lm", "-o", library], check=True)
    return library


@pytest.fixture
def mock(gems, mock_library):
    """Chooses the vendor "mock", which lacks FP64. mock/mock.h describes the variable MOCK."""
    gems.env["GEMS_VENDOR"] = "mock"
    return gems.vendor("mock", "npu", plugin=mock_library, fp64=False)


@pytest.fixture
def undecided(gems):
    """Leaves the vendor to detection."""
    if gems.json("detect", GEMS_VENDOR=None, GEMS_VENDOR_PATH=None)["source"] != "default":
        pytest.skip("this machine has an accelerator of its own")
    gems.env["GEMS_VENDOR"] = None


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
