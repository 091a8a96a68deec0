"""Another device: the example vendor's, on which a host's address faults."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.triton.support import run_script

ROOT = Path(__file__).parents[2]


def test_on_the_toy(tmp_path):
    vendor = ROOT / "examples/vendor"
    build = [os.environ.get("CC", "cc"), "-shared", "-fPIC", f"-I{ROOT}/runtime/include"]
    subprocess.run([*build, vendor / "toy.c", "-lm", "-o", tmp_path / "libtoy.so"], check=True)
    shutil.copy(vendor / "vendor.toml", tmp_path)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "tests/triton/on_toy.py"],
        cwd=ROOT,
        env=os.environ | {"GEMS_VENDOR_PATH": str(tmp_path), "GEMS_DEVICE": "toy:1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_bad_device_is_named_at_the_first_launch(tmp_path):
    script = """
        import gems, triton

        @triton.jit
        def nothing():
            pass

        try:
            nothing[(1,)]()
        except gems.SettingError as error:
            print(error)
    """
    assert "GEMS_DEVICE" in run_script(tmp_path, script, GEMS_DEVICE="cuda:1x")
