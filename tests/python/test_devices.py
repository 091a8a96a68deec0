import json
import pickle
import subprocess
import sys

import pytest
import torch

import gems


def command(*words):
    return json.loads(subprocess.check_output([sys.executable, "-m", "gems", *words, "--json"]))


def test_reports_are_those_of_the_command():
    assert gems.detect() == command("detect")
    assert gems.vendors() == command("vendors")
    assert gems.resolve(" CPU ") == command("resolve", " CPU ")
    assert gems.operators() == command("ops")
    assert gems.explain("sum", "f16[4,5]", dim=0) == command("explain", "sum", "f16[4,5]", "dim=0")
    [cpu], [listed] = gems.devices(), command("devices")
    assert cpu.parameters == listed["params"]
    for key in ("id", "shortcut", "vendor", "name"):
        assert getattr(cpu, key) == listed[key]


def test_a_device_is_a_value():
    cpu = gems.Device("cpu")
    others = map(gems.Device, ["cpu:0", 0, cpu, torch.device("cpu")])
    assert {*others, pickle.loads(pickle.dumps(cpu)), gems.training_device()} == {cpu}
    assert cpu != "cpu"
    assert (str(cpu), repr(cpu)) == ("cpu:0", "gems.Device('cpu:0')")
    assert (cpu.kind, cpu.index, cpu.arch) == ("cpu", 0, cpu.parameters["arch"])


@pytest.mark.parametrize(
    ("name", "error"),
    [("cuda:", ValueError), (1.0, TypeError), ("\udc80", ValueError), ("mlu:0", RuntimeError)],
)
def test_bad_devices(name, error):
    with pytest.raises(error) as caught:
        gems.Device(name)
    assert isinstance(caught.value, gems.Error)


def test_filters():
    assert gems.devices(include=["nothing", "."]) == [gems.Device("cpu")]
    assert gems.devices(exclude=".") == []
    with pytest.raises(gems.UsageError, match="list of texts"):
        gems.devices(include=3)


@pytest.mark.parametrize(
    ("module", "attribute", "vendor"),
    [("torch", "mlu", "cambricon"), ("torch_npu", "npu", "ascend"), ("torch", "apu", "acme")],
)
def test_a_loaded_framework_is_evidence(python, module, attribute, vendor):
    python.vendor("acme", 'device_name = "apu"\nattributes = ["apu"]\n')
    program = f"""
        import sys, types
        (gems.stats(), gems.vendors())
        sys.modules["{module}"] = types.ModuleType("{module}")
        gems.vendors()
        sys.modules["{module}"].{attribute} = object()
        found = gems.detect(".")
        print(found["vendor"], found["source"], gems.detect()["vendor"])
    """
    assert python(program, GEMS_VENDOR=None).stdout.split() == [vendor, "quick", vendor]


def test_stock_pytorch_is_no_evidence(python):
    program = f"""
        import sys, types
        sys.modules["torch"] = types.SimpleNamespace(**dict.fromkeys({list(vars(torch))}))
        sys.modules["torch_npu"] = None
        assert not any("found the host" in each["result"] for each in gems.detect(".")["tried"])
    """
    python(program, GEMS_VENDOR=None, PATH="")


def test_the_default_device(on_mock):
    program = """
        from concurrent.futures import ThreadPoolExecutor
        print(gems.empty(1).device)
        gems.set_default_device("npu:1")
        with gems.Device("npu:2"):
            with gems.Device("cpu"):
                print(gems.default_device())
            print(gems.empty(1).device, ThreadPoolExecutor().submit(gems.default_device).result())
        print(gems.default_device())
    """
    assert on_mock(program).stdout.split() == ["npu:0", "cpu:0", "npu:2", "npu:1", "npu:1"]


def test_tensors_on_an_accelerator(on_mock):
    program = """
        import numpy as np, pytest
        x = gems.from_dlpack(np.array([1, 2], np.float32)).to("npu:1")
        y = gems.from_dlpack(gems.ops.add(x, x))
        assert (y.device.id, y.__dlpack_device__()[0], y.tolist()) == ("npu:1", 12, [2, 4])
        assert np.from_dlpack(y, device="cpu").tolist() == [2, 4]
        with pytest.raises(BufferError, match="another device"):
            np.from_dlpack(y, device="cpu", copy=False)
        with pytest.raises(ValueError, match="not on the CPU"):
            np.asarray(y)
        with pytest.raises(ValueError, match="cpu:0"):
            gems.ops.add(x, np.ones(2, np.float32))
    """
    on_mock(program)


@pytest.mark.parametrize(
    "wait", ["gems.synchronize()", "y.__dlpack__()", "gems.ops.add(x, x, out=capsule)"]
)
def test_work_ends_before_another_library_sees_it(on_mock, wait):
    # The kernel's failure shows only once it is waited for.
    program = f"""
        x = gems.empty(2)
        capsule = x.__dlpack__()
        y = gems.ops.add(x, x)
        y.__dlpack__(stream=-1)
        try:
            {wait}
        except gems.Error:
            print("waited")
    """
    assert on_mock(program, MOCK="trap").stdout == "waited\n"


def test_the_memory_cache():
    gems.empty_cache()
    tensor = gems.empty(2**20, "u8")
    assert gems.memory_stats()["bytes_in_use"] >= 2**20
    del tensor
    assert gems.memory_stats("cpu")["bytes_cached"] == 2**20
    gems.empty_cache("cpu")
    assert gems.memory_stats()["bytes_cached"] == 0
