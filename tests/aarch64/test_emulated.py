"""A cross-built Gems, installed with no compiler, under qemu-user."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
HOST_BUILD = ROOT / "build"
CROSS_BUILD = ROOT / "build-aarch64"
SYSTEM = Path("/usr/aarch64-linux-gnu")
LOGITS = ROOT / "examples/logits.npy"
JOBS = int(os.environ.get("TEST_JOBS", "1"))


def run(*words, status=0, **env):
    """Its standard output, or standard error if it is to fail. Keywords are its environment."""
    variables = {"PATH": os.defpath, "GEMS_CACHE_MAX_MB": 0} | env
    done = subprocess.run(
        words,
        env={name: str(value) for name, value in variables.items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        cwd=ROOT,
        check=False,
    )
    assert done.returncode == status, done.stderr + done.stdout[-5000:]
    return done.stderr if status else done.stdout


def emulate(*words, system=SYSTEM, **env):
    """On a core that has only Armv8.0-A, so that any later instruction is a fault."""
    return run(shutil.which("qemu-aarch64"), "-cpu", "cortex-a53", "-L", system, *words, **env)


def on_host(*words):
    return json.loads(run(HOST_BUILD / "bin/gems", *words, "--json", GEMS_VENDOR="cpu"))


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("installed")
    install = ["cmake", "--install", CROSS_BUILD, "--component", "gems_runtime", "--prefix", prefix]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    assert not list(prefix.rglob("gems-compiler"))
    return prefix


@pytest.fixture
def gems(prefix):
    """Gives the command's report, or its message if it is to fail."""

    def command(*words, **env):
        strict = {"GEMS_JIT": "off", "GEMS_FALLBACK": "error"}
        text = emulate(prefix / "bin/gems", *words, "--json", **strict | env)
        return text if env.get("status") else json.loads(text)

    return command


def test_the_vendor_is_arm(gems, tmp_path):
    found = gems("detect", "--root", tmp_path, PATH=tmp_path)
    assert [found[key] for key in ("vendor", "source", "device_count")] == ["arm", "default", 1]


@pytest.mark.parametrize("vendor", ["arm", "cpu"])
def test_the_processor_is_one_device(gems, vendor):
    [device] = gems("devices", GEMS_VENDOR=vendor)
    assert [device["id"], device["vendor"], device["params"]["arch"]] == [
        "cpu:0",
        vendor,
        "aarch64",
    ]
    for name in ("cpu", "cpu,0,0", vendor):
        assert gems("resolve", name, GEMS_VENDOR=vendor)["resolved"] == "cpu:0"


@pytest.mark.parametrize(
    ("register", "name"),
    [
        ("0x00000000413fd0c1\n", "Arm Neoverse N1"),
        ("0x00000000611f0221\n", "AArch64 part 0x22 of implementer 0x61"),
        ("", "AArch64"),
    ],
)
def test_the_processor_has_a_name(gems, tmp_path, register, name):
    """qemu looks for each file in the system's folder first."""
    (tmp_path / "lib").symlink_to(SYSTEM / "lib")
    file = tmp_path / "sys/devices/system/cpu/cpu0/regs/identification/midr_el1"
    file.parent.mkdir(parents=True)
    file.write_text(register)
    [device] = gems("devices", system=tmp_path, GEMS_VENDOR="arm")
    assert device["name"] == name


def test_an_arch_of_x86_is_refused(gems):
    message = gems("devices", status=2, GEMS_CPU_ARCH="x86-64")
    assert "on this CPU must be one of aarch64." in message


def test_only_a_bundle_for_aarch64_serves(gems, tmp_path):
    def run_from(target, **env):
        bundle = tmp_path / f"{target}.bundle"
        on_host("bundle", "tan", "f32[4,8]", "--target", f"cpu:{target}", "-o", bundle)
        return gems("run", "tan", LOGITS, GEMS_VENDOR="arm", GEMS_BUNDLE=bundle, **env)

    assert "GEMS_JIT" in run_from("x86-64", status=1)
    report = run_from("aarch64")
    assert [report["route"], report["kernels_compiled"]] == ["generic", 0]


def test_all_of_gems_check_passes_from_a_bundle(gems, tmp_path):
    bundle = tmp_path / "check.bundle"
    assert on_host("bundle", "--check", "--target", "cpu:aarch64", "-o", bundle)["left_out"] == []

    def check(part):
        return gems("check", "--part", f"{part + 1}/{JOBS}", GEMS_VENDOR="arm", GEMS_BUNDLE=bundle)

    with ThreadPoolExecutor(JOBS) as pool:
        cases = [case for report in pool.map(check, range(JOBS)) for case in report["cases"]]
    # It takes only the calls that need no kernel.
    kernels = [case for case in cases if case["implementation"] != "copy.cpu"]
    assert [case for case in kernels if case["result"] != "passed"] == []
    generic = {case["op"] for case in kernels if case["route"] == "generic"}
    assert generic == {op["name"] for op in on_host("ops")}


def test_the_kernel_tests_pass(prefix):
    """They hold every cast, the math functions' bounds, and guard pages round masked accesses."""

    def shard(index):
        return emulate(
            CROSS_BUILD / "tests/kernel_test",
            # These test no machine code, but files, texts and processes. qemu's posix_spawn cannot
            # even say that a program did not start.
            "--gtest_filter=-Cache.*:CompilerProcess.*:Limit.*:OddNames.*",
            "--gtest_brief=1",
            GTEST_TOTAL_SHARDS=JOBS,
            GTEST_SHARD_INDEX=index,
            TEST_COMPILER=HOST_BUILD / "bin/gems-compiler",
            LD_LIBRARY_PATH=prefix / "lib/gems",
        )

    with ThreadPoolExecutor(JOBS) as pool:
        assert all("[  PASSED  ]" in output for output in pool.map(shard, range(JOBS)))
