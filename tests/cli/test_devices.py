"""`gems devices` and `gems resolve`."""

import shlex

import pytest


def test_the_cpu(gems):
    [cpu] = gems.json("devices", GEMS_CPU_ARCH="x86-64", GEMS_DISABLE_TYPES="bf16")
    assert (cpu["id"], cpu["shortcut"], cpu["vendor"]) == ("cpu:0", "cpu,0,0", "cpu")
    assert cpu["name"]
    assert cpu["memory"] > 0
    assert [cpu["params"][key] for key in ("type", "arch", "bf16")] == ["cpu", "x86-64", False]


def test_json(gems, mock):
    devices = gems.json("devices")
    assert [each["shortcut"] for each in devices] == ["mock,0,0", "mock,0,1", "mock,1,0", "cpu,0,0"]
    assert devices[1] == {
        "id": "npu:1",
        "shortcut": "mock,0,1",
        "vendor": "mock",
        "name": "Mock A1",
        "memory": 2**31,
        "params": {
            "type": "accelerator",
            "memory": 2**31,
            "compute_units": 8,
            "warp_size": 32,
            "max_work_group_size": 256,
            "max_grid": [2**31 - 1, 2**31 - 1, 65535],
            "local_memory": 4096,
            "arch": "npu",
            "fp64": False,
            "bf16": True,
            "int64": True,
        },
    }


def test_text(gems, mock):
    assert gems.text("devices", "--include", "^Mock B") == (
        "ID     SHORTCUT  VENDOR  TYPE         ARCH  UNITS  MEMORY   LACKS  NAME\n"
        "npu:2  mock,1,0  mock    accelerator  npu   8      2.0 GiB  fp64   Mock B2\n"
    )
    assert gems.text("devices", "--exclude", ".") == "No device passes the filter.\n"


@pytest.mark.parametrize(
    ("line", "ids"),
    [
        ("--include 'ck A'", "npu:0 npu:1"),
        ("--include 'ck A' --include 'ck B'", "npu:0 npu:1 npu:2"),
        ("--include Mock --exclude A1$", "npu:2"),
        ("--include Mock --exclude '[A,Z]'", "npu:2"),
        ("--exclude A1$ --exclude B2$", "cpu:0"),
        ("--include ^mock", ""),
        ("--unique", "npu:0 npu:2 cpu:0"),
        ("--exclude-pure-parallel", "npu:0 npu:1"),
    ],
)
def test_filters(gems, mock, line, ids):
    assert [each["id"] for each in gems.json("devices", *shlex.split(line))] == ids.split()


@pytest.mark.parametrize("command", ["devices", "resolve", "doctor"])
def test_a_named_vendor_keeps_other_drivers_closed(gems, mock, command):
    assert "npu:0" not in gems.text(command, MOCK="announce", GEMS_VENDOR="cpu")
    out, err = gems.finish(gems.start(command, MOCK="announce"))
    assert "npu:0" in out
    assert err == "mock is started\n"


@pytest.mark.parametrize(
    ("line", "requested", "resolved"),
    [
        ("", "auto", "npu:0"),
        ("'' --prefer ''", "auto", "npu:0"),
        ("' AUTO ' --prefer ' MPS , Cpu , npu'", "auto", "cpu:0"),
        ("--prefer mps", "auto", "cpu:0"),
        ("' NPU '", "npu", "npu:0"),
        ("mock,1,0", "mock,1,0", "npu:2"),
        ("cpu", "cpu", "cpu:0"),
    ],
)
def test_resolve(gems, mock, line, requested, resolved):
    assert gems.json("resolve", *shlex.split(line)) == {
        "requested": requested,
        "resolved": resolved,
        "dtype": "f32",
        "mixed_precision": False,
        "amp_backend": "cpu",
    }


@pytest.mark.parametrize(
    ("kind", "bf16", "dtype"),
    [("cuda", True, "bf16"), ("cuda", False, "f16"), ("xpu", True, "f16")],
)
def test_precision_advice(gems, mock_library, kind, bf16, dtype):
    gems.vendor("acme", kind, plugin=mock_library, bf16=bf16)
    report = gems.json("resolve", GEMS_VENDOR="acme")
    assert list(report.values()) == ["auto", f"{kind}:0", dtype, True, kind]


def test_resolve_as_text(gems, mock):
    assert gems.text("resolve", "npu:2") == (
        "requested          npu:2\n"
        "resolved           npu:2 (Mock B2, 2.0 GiB)\n"
        "dtype              f32\n"
        "mixed precision    no\n"
        "autocast back end  cpu\n"
    )


def test_what_does_not_work_is_not_resolved(gems, mock):
    assert gems.json("resolve", MOCK="unplugged")["resolved"] == "cpu:0"
    assert "the cable is loose" in gems.error(1, "resolve", "npu", MOCK="unplugged")
    assert "does not give back" in gems.error(1, "resolve", "npu:1", MOCK="deaf")
    assert "needs a plug-in" in gems.error(1, "resolve", "mps")
