"""The archive of ./dev gpu-kit, used as on another machine: unpacked, and with few variables."""

import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

BUILD = Path(__file__).resolve().parents[3] / "build"
ARCHIVE = BUILD / "gems-gpu-kit.tar.gz"
OPENCL = {"OCL_ICD_VENDORS": os.environ["OCL_ICD_VENDORS"]}
NO_PYTHON = ["--python", "no-such-python"]


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a folder with spaces")
    subprocess.run(["tar", "xf", ARCHIVE], cwd=folder, check=True)
    return folder / "gems-gpu-kit"


class Run:
    """One run of the kit's script, in `folder`. It must leave nothing but its report."""

    def __init__(self, kit, folder, *words, cases=None, **variables):
        if cases is not None:
            (folder / "cases.txt").write_text("\n".join(cases))
            words = (*words, "--cases", "cases.txt")
        (folder / "tmp").mkdir()
        variables |= {"PATH": "/usr/bin:/bin", "HOME": folder, "TMPDIR": folder / "tmp"}
        before = sorted(kit.rglob("*"))
        done = subprocess.run(
            [kit / "run", *words], cwd=folder, env=variables, capture_output=True, text=True
        )
        assert sorted(kit.rglob("*")) == before
        assert not list((folder / "tmp").iterdir())
        self.status, self.text = done.returncode, done.stdout + done.stderr
        self.folder = folder / "gems-report"

    def steps(self, kind):
        steps = json.loads((self.folder / "report.json").read_text())["steps"]
        return {step["subject"]: step for step in steps if step["kind"] == kind}

    def results(self, kind):
        return {subject: step["result"] for subject, step in self.steps(kind).items()}

    def timed(self, contender):
        rows = self.steps("time")[contender]["timings"]
        return [row["case"] for row in rows if row.get("seconds", 0) > 0]


def shipped_cases(kit):
    """With sizes that suit a CPU."""
    lines = (kit / "share/cases.txt").read_text().splitlines()
    small = (re.sub(r" \d{3,}", " 96", line) for line in lines if not line.startswith("#"))
    return list(dict.fromkeys(small))


def test_the_archive_is_small_and_whole(kit):
    assert ARCHIVE.stat().st_size < 60_000_000
    with tarfile.open(ARCHIVE) as archive:
        assert not [member.name for member in archive if "/" in member.linkname]
    assert (kit / "lib/gems/libsleef.so.3").is_file()
    for program in ("bin/gems", "bin/gems-kit", "libexec/gems-compiler"):
        listing = subprocess.check_output(
            [kit / "bin/with-own-libc", "--list", kit / program], env={}, text=True
        )
        libraries = re.findall(r"=> (.*) \(0x", listing)
        assert libraries
        assert [path for path in libraries if not Path(path).is_relative_to(kit)] == []


def test_it_checks_and_times_an_opencl_device(kit, tmp_path):
    cases = shipped_cases(kit)
    checks = ["--check", "softmax", "--check", "argmax"]
    run = Run(kit, tmp_path, "opencl:0", *checks, "--python", sys.executable, cases=cases, **OPENCL)
    assert run.status == 0, run.text
    for op in ("softmax", "argmax"):
        assert 0 < run.steps("quick-check")[op]["passed"] < run.steps("check")[op]["passed"]
        assert run.steps("check")[op]["device"] == "opencl:0"
    assert run.timed("gems") == [case for case in cases if "bf16" not in case]  # It has none.
    peers = dict.fromkeys(["cublas", "pytorch", "triton"], "absent")
    assert run.results("time") == {"gems": "passed", **peers}
    assert "has no device for opencl:0" in run.text
    assert (run.folder / "report.txt").read_text() in run.text


def test_it_runs_on_its_own_c_library(kit, tmp_path):
    words = ["opencl:0", "--own-libc", "--check", "silu", *NO_PYTHON]
    run = Run(kit, tmp_path, *words, cases=["add f32 8 8"], **OPENCL)
    assert run.status == 0, run.text
    assert run.timed("gems") == ["add f32 8 8"]
    assert "There is no no-such-python." in run.text


def test_it_times_pytorch_and_triton(kit, tmp_path):
    """On the CPU, where Triton's back end is that of Gems."""
    cases = shipped_cases(kit)
    words = ["cpu:0", "--check", "silu", "--python", sys.executable]
    run = Run(kit, tmp_path, *words, cases=cases, PYTHONPATH=BUILD / "python")
    assert run.status == 0, run.text
    assert run.timed("gems") == run.timed("pytorch") == cases
    known = ("add", "softmax", "layer_norm", "matmul")
    assert run.timed("triton") == [case for case in cases if case.startswith(known)]
    assert re.search(r"^softmax f32 96 96 +[\d.]+ +-( +[\d.]+ \([\d.]+x\)){2}$", run.text, re.M)


def simulated_cuda(**more):
    libraries = f"{BUILD}/tests/gpu/cuda:{BUILD}/tests/gpu/kit"
    return {"LD_LIBRARY_PATH": libraries, "TEST_GPU_ARCHS": "sm_90,sm_90", **more}


def test_it_finds_the_gpus_and_times_cublas(kit, tmp_path):
    cases = ["add f32 8 8", "matmul f32 5 7 9"]
    variables = simulated_cuda(TEST_GPU_ABORT_ON_MISUSE="1", **OPENCL)
    run = Run(kit, tmp_path, "--check", "silu", *NO_PYTHON, cases=cases, **variables)
    assert run.status == 0, run.text
    assert re.findall(r"^check +(\S+)", run.text, re.M) == ["nvidia:0", "nvidia:1"]
    assert re.findall(r"^Microseconds on (\S+),", run.text, re.M) == ["nvidia:0"]
    assert run.timed("gems") == cases
    assert run.timed("cublas") == cases[1:]

    launch = run.steps("launch")["-"]
    assert min(launch["bare_seconds"], launch["prepared_seconds"]) > 0
    assert "A graph of 100 prepared launches replays correctly." in run.text
    extra = f"{1e6 * (launch['prepared_seconds'] - launch['bare_seconds']):.3f} us"
    assert [row[:3] for row in goal_rows(run.text)] == [
        ["memory-bound kernels", "-", "at least 0.95x Triton"],
        ["matmul f16 4096 4096 4096", "-", "at least 0.6x cuBLAS"],
        ["a prepared launch", extra, "at most 0.3 us over cuLaunchKernel"],
    ]


def goal_rows(report):
    table = report.partition("The goals for an H100, on nvidia:0.\n")[2].partition("\n\n")[0]
    return [re.split(r"  +", line) for line in table.splitlines()[1:]]


@pytest.mark.parametrize(("slowdown", "result"), [(1, "met"), (1.25, "missed")])
def test_each_goal_stands_beside_what_was_measured(kit, tmp_path, slowdown, result):
    """From made-up times, since the simulator cannot run cases of this size."""
    add, product, small = "add f32 8192 4096", "matmul f16 4096 4096 4096", "add f32 1 1024"

    def timings(by, seconds):
        return [{"case": case, "by": by, "seconds": each} for case, each in seconds.items()]

    outputs = {
        "launch nvidia:0 -": [{"bare_seconds": 2e-6, "prepared_seconds": 2.25e-6 * slowdown}],
        "time nvidia:0 gems": timings("Gems", dict.fromkeys([add, product, small], slowdown)),
        "time nvidia:0 cublas": timings("cuBLAS", {product: 0.6}),
        "time nvidia:0 triton": timings("Triton", {add: 0.95, product: 9, small: 9}),
        "time amd:0 gems": timings("Gems", {add: 1}),
    }
    for number, rows in enumerate(outputs.values()):
        (tmp_path / f"{number}.out").write_text("\n".join(map(json.dumps, rows)))
    steps = (f"{number} {step} 0 1\n" for number, step in enumerate(outputs))
    (tmp_path / "steps").write_text("".join(steps))
    subprocess.run([kit / "bin/gems-kit", "report", tmp_path, tmp_path], check=True)

    goals = json.loads((tmp_path / "report.json").read_text())["goals"]
    measured = [0.95 / slowdown, 0.6 / slowdown, 2.25 * slowdown - 2]
    assert [goal["measured"] for goal in goals] == pytest.approx(measured)
    rows = goal_rows((tmp_path / "report.txt").read_text())
    assert [row[0] for row in rows] == [add, product, "a prepared launch"]
    assert [float(row[1].rstrip("x us")) for row in rows] == pytest.approx(measured, abs=1e-3)
    assert [row[3] for row in rows] == [result] * 3


def test_a_wrong_result_is_not_timed(kit, tmp_path):
    words = ["cuda:0", "--check", "silu", *NO_PYTHON]
    variables = simulated_cuda(TEST_CUBLAS_DROPS_A_TERM="1")
    run = Run(kit, tmp_path, *words, cases=["matmul f32 5 7 9"], **variables)
    assert run.status == 1, run.text
    assert run.timed("cublas") == []
    assert "and the CPU gives" in run.text


def test_a_step_that_fails_does_not_stop_the_others(kit, tmp_path):
    words = ["cpu:0", "--check", "softmix", "--check", "silu", *NO_PYTHON]
    run = Run(kit, tmp_path, *words, cases=["add f31 8 8", "add f32 8 8"])
    assert run.status == 1, run.text
    assert run.results("check") == {"softmix": "failed", "silu": "passed"}
    assert run.results("time")["gems"] == "failed"
    assert run.timed("gems") == ["add f32 8 8"]


def test_a_long_name_stays_apart_from_the_next_column(kit, tmp_path):
    run = Run(kit, tmp_path, "cpu:0", "--check", "no_such_operator", *NO_PYTHON, cases=[])
    assert re.search(r"^check.* cpu:0 +no_such_operator failed", run.text, re.M), run.text


def test_cases_as_people_save_them(kit, tmp_path):
    lines = ["\ufeffadd f32 8 8\r", "\r", "  # A comment\r mul\tf32  8 8 "]
    run = Run(kit, tmp_path, "cpu:0", "--check", "silu", *NO_PYTHON, cases=lines)
    assert run.status == 0, run.text
    assert run.timed("gems") == ["add f32 8 8", "mul f32 8 8"]


def test_it_neither_takes_a_users_bundle_nor_adds_to_their_recording(kit, tmp_path):
    variables = {"GEMS_BUNDLE": tmp_path / "no.gems", "GEMS_RECORD": tmp_path / "workload.jsonl"}
    words = ["cpu:0", "--check", "silu", *NO_PYTHON]
    run = Run(kit, tmp_path, *words, cases=["add f32 8 8"], **variables)
    assert run.status == 0, run.text
    assert not variables["GEMS_RECORD"].exists()


def test_a_step_that_hangs_is_ended(kit, tmp_path):
    python = tmp_path / "python"
    python.write_text('#!/bin/sh\n[ "$2" = pytorch ] || exit 77\ntrap "" TERM\nexec sleep 1000\n')
    python.chmod(0o755)
    words = ["cpu:0", "--seconds", "20", "--check", "silu", "--python", python]
    run = Run(kit, tmp_path, *words, cases=[])
    assert run.status == 3, run.text
    assert run.results("time")["pytorch"] == "unfinished"


def test_a_missing_gpu_is_a_failure(kit, tmp_path):
    run = Run(kit, tmp_path, "cuda:99", *NO_PYTHON)
    assert run.status == 1, run.text
    assert run.results("devices") == {"-": "failed"}
    assert run.steps("check") == {}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--seconds", "5"], "at least 20"),
        (["--cases", "nowhere"], "Cannot read 'nowhere'"),
        (["--cases", "."], "Cannot read '.'"),
        (["--output", "/dev/null/report"], "Cannot write to"),
        (["--fast", "cpu:0"], "no option '--fast'"),
        (["--check"], "lacks its value"),
    ],
)
def test_wrong_usage(kit, tmp_path, words, message):
    run = Run(kit, tmp_path, *words)
    assert run.status == 2
    assert message in run.text
