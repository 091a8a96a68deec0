import os
import subprocess
import sys
import textwrap

import pytest

from tests.cli.conftest import mock_library as mock_library

# Before anything is detected, so that the tests are the same on a machine with a GPU.
os.environ["GEMS_VENDOR"] = "cpu"
os.environ.pop("GEMS_DEVICE", None)


class Python:
    """Runs a program in a new interpreter, with `gems` imported.

    Keyword arguments are environment variables, and None unsets one.
    """

    def __init__(self, folder):
        self.folder = folder
        self.env = dict(os.environ)

    def __call__(self, program, **env):
        result = subprocess.run(
            [sys.executable, "-c", "import gems\n" + textwrap.dedent(program)],
            env={name: str(value) for name, value in (self.env | env).items() if value is not None},
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        assert result.returncode == 0, result.stderr
        return result

    def vendor(self, name, record):
        folder = self.folder / "vendors" / name
        folder.mkdir(parents=True)
        (folder / "vendor.toml").write_text(f'vendor = "{name}"\n{record}')
        self.env["GEMS_VENDOR_PATH"] = folder.parent


@pytest.fixture
def python(tmp_path):
    return Python(tmp_path)


@pytest.fixture
def on_mock(python, mock_library):
    """With three devices whose work is done only when someone waits for it, and no FP64."""
    python.vendor("mock", f'device_name = "npu"\nplugin = "{mock_library}"\nfp64 = false\n')
    python.env["GEMS_VENDOR"] = "mock"
    return python
