"""`gems doctor`."""

import re
from pathlib import Path

import pytest


def vendor_in(report, name):
    [vendor] = (each for each in report["vendors"] if each["vendor"] == name)
    return vendor


def test_a_healthy_cpu(gems):
    report = gems.json("doctor")
    vendors = report.pop("vendors")
    assert report == {
        "vendor": "cpu",
        "source": "env",
        "works": True,
        "failure": None,
        "advice": None,
        "compiler": {"path": str(gems.compiler.resolve()), "obstacle": None},
        "cache": str(gems.folder / "cache/kernels"),
        "bundles": [],
        "run_policy": "seq",
        "rank": 0,
        "size": 1,
        "bad_records": [],
        "warnings": [],
    }
    assert [each["vendor"] for each in vendors] == [each["vendor"] for each in gems.json("vendors")]
    assert [each["status"] for each in vendors] == ["not tried"] * (len(vendors) - 1) + ["working"]
    [cpu] = vendors[-1]["devices"]
    assert (cpu["id"], cpu["works"], cpu["limit"]) == ("cpu:0", True, None)


def test_text(gems, mock, mock_library, undecided):
    text, _ = gems.failed("doctor", MOCK="deaf")
    for part in [
        f"mock: failed\n  record    {mock}/vendor.toml\n  plug-in   {mock_library}\n",
        "  evidence  it is on the bus\n"
        "  device    npu:0 (Mock A1, 2.0 GiB)\n"
        "            A kernel ran, and its result is right.\n"
        "  device    npu:1 (Mock A1, 2.0 GiB)\n"
        "            It does not give back what is written to it: element 0 is 0, not 1.\n",
        "  to do     Check that the device is not full or hung",
        "\ncpu: working\n",
        "run policy  seq\nvendor      mock (source: library)\n"
        "works       no: The chosen vendor, mock, does not work: npu:1 fails its trial.\n",
    ]:
        assert part in text
    assert re.search(r"\nno sign of  [\w\s,]*nvidia", text)
    assert text.count("nvidia") == 1


@pytest.mark.parametrize(
    ("fault", "failure"),
    [("idle", "A kernel gives a wrong result"), ("trap", "the kernel trapped")],
)
def test_kernels_that_do_not_work(gems, mock, fault, failure):
    report, message = gems.failed("doctor", "--json", MOCK=fault)
    assert "The chosen vendor, mock, does not work" in message
    assert [failure in each["failure"] for each in vendor_in(report, "mock")["devices"]] == [
        True
    ] * 3
    assert vendor_in(report, "cpu")["status"] == "working"


def test_a_device_need_not_run_kernels(gems, mock):
    device = vendor_in(gems.json("doctor", MOCK="native"), "mock")["devices"][0]
    assert (device["works"], device["limit"]) == (True, "its driver runs no kernels")


def test_a_named_vendor_that_does_not_start(gems, mock):
    report, message = gems.failed("doctor", "--json", MOCK="unplugged", GEMS_DEVICE="cpu")
    assert "its driver cannot start: the cable is loose" in message
    assert "stands in" not in message
    assert vendor_in(report, "mock")["evidence"] == ["nothing is on the bus"]
    assert "Check that the device is there" in report["advice"]


def test_another_vendors_failure_is_only_reported(gems, mock, undecided):
    report = gems.json("doctor", MOCK="unplugged")
    assert (report["vendor"], report["works"]) == ("cpu", True)
    assert vendor_in(report, "mock")["status"] == "failed"


def test_the_cpu_standing_in_is_a_failure(gems, undecided):
    gems.script("cnmon", "echo 'Card 0: MLU370'")
    report, message = gems.failed("doctor", "--json")
    assert re.search("cambricon, does not work: it needs a plug-in.* The CPU stands in.", message)
    assert "`cnmon` found a device" in vendor_in(report, "cambricon")["evidence"]
    assert "add its folder to GEMS_VENDOR_PATH" in report["advice"]
    assert gems.json("doctor", GEMS_DEVICE="cpu")["works"]


def test_a_tool_that_fails_is_a_sign(gems, undecided):
    gems.script("cnmon", ': >"$0.ran"; exit 9')
    assert vendor_in(gems.json("doctor", GEMS_VENDOR="cpu"), "cambricon")["status"] == "not tried"
    assert not Path("bin/cnmon.ran").exists()
    report = gems.json("doctor")
    assert Path("bin/cnmon.ran").exists()
    assert vendor_in(report, "cambricon")["status"] == "failed"
    assert "`cnmon` exited with status 9" in vendor_in(report, "cambricon")["evidence"]
    assert vendor_in(report, "ascend")["status"] == "absent"


@pytest.mark.parametrize(
    ("device", "cause"),
    [
        ("npu:3", "it has 3 devices"),
        ("mock,1,1", "There is no device mock,1,1."),
        ("mlu", "it needs a plug-in"),
        ("npu:1", "npu:1, which fails its trial"),
    ],
)
def test_a_named_device_that_does_not_work(gems, mock, undecided, device, cause):
    report, message = gems.failed("doctor", "--json", GEMS_DEVICE=device, MOCK="deaf")
    assert "GEMS_DEVICE names" in message
    assert cause in report["failure"]


def test_a_named_device_opens_its_driver(gems, mock):
    report = gems.json("doctor", GEMS_VENDOR="cpu", GEMS_DEVICE="mock:2")
    assert vendor_in(report, "mock")["status"] == "working"


def test_a_malformed_device_is_wrong_usage(gems):
    assert "GEMS_DEVICE is bad" in gems.error(2, "doctor", GEMS_DEVICE="cuda:1x")


def test_bad_files_are_each_reported_once(gems, mock):
    broken = gems.vendor("broken", plugin="lib.so")
    (broken / "lib.so").write_text("no library")
    gems.vendor("typo", drivr="cpu")
    (mock / "tuning.toml").write_text("[")

    report = gems.json("doctor", MOCK="stale")
    [record] = report["bad_records"]
    assert "typo/vendor.toml' has the unknown key 'drivr'" in record
    vendor = vendor_in(report, "broken")
    assert vendor["status"] == "failed"
    assert f"'{broken}/lib.so' cannot be loaded" in vendor["failure"]
    assert f"'{broken}/vendor.toml'" in vendor["advice"]
    tuning, part = report["warnings"]
    assert "tuning.toml' is not valid TOML" in tuning
    assert "There is no operator 'sillu'" in part

    text = gems.text("doctor", MOCK="stale")
    assert [text.count(word) for word in ("'drivr'", "loaded:", "'sillu'")] == [1, 1, 1]
    assert "lib.so" in gems.failed("doctor", GEMS_VENDOR="broken")[1]


def test_the_cache_hides_no_bad_compiler(gems):
    assert gems.json("doctor")["works"]
    report, _ = gems.failed("doctor", "--json", GEMS_COMPILER="absent")
    assert "there is no compiler at" in report["compiler"]["obstacle"]
    assert "set GEMS_COMPILER" in report["advice"]
    report, _ = gems.failed("doctor", "--json", GEMS_COMPILER=gems.script("broken", "exit 3"))
    assert "[compile] The compiler" in vendor_in(report, "cpu")["devices"][0]["failure"]


def test_without_compiling_and_without_a_cache(gems):
    Path("file").touch()
    report = gems.json("doctor", GEMS_JIT="off", GEMS_CACHE_DIR="file/cache")
    assert (report["works"], report["cache"]) == (True, None)
    assert "GEMS_JIT=off" in vendor_in(report, "cpu")["devices"][0]["limit"]
    assert "Cannot make the folder" in report["warnings"][0]


def test_run_policy(gems):
    place = {"RANK": 2, "SIZE": 4, "LOCAL_RANK": 0, "LOCAL_SIZE": 2}
    env = {f"OMPI_COMM_WORLD_{name}": value for name, value in place.items()}
    assert "run policy  mpi: rank 2 of 4, and 0 of 2 on this machine\n" in gems.text(
        "doctor", **env
    )
