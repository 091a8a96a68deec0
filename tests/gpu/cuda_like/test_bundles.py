"""A bundle that is made with no device, on one."""

import json
import os

import numpy as np

from tests.gpu.cuda_like.command import gems

API = os.environ["GEMS_DEVICE"].partition(":")[0]


def test_a_recording_from_the_cpu_runs_on_the_gpu(tmp_path):
    """On CUDA, from code for an arch that lacks bf16 and so has other kernels for it."""
    target = {"cuda": "cuda:sm_75", "hip": "hip"}[API]
    x, workload, bundle = (tmp_path / name for name in ("x.npy", "w.jsonl", "w.gems"))
    calls = [["mul", x, x], ["copy", x, "dtype=bf16"]]
    np.save(x, np.arange(4096, dtype=np.float32) % 16)
    for call in calls:
        assert gems("run", *call, "--device", "cpu", GEMS_RECORD=workload).returncode == 0
    made = gems("bundle", workload, "--target", target, "-o", bundle)
    assert made.returncode == 0, made.stderr

    bare = {"GEMS_JIT": "off", "GEMS_FALLBACK": "error", "GEMS_CACHE_DIR": tmp_path / "empty"}
    # The code for a length that 16 divides must not get the other.
    for length in (4096, 4099):
        numbers = np.arange(length, dtype=np.float32) % 16
        np.save(x, numbers)
        for call, right in zip(calls, (numbers * numbers, numbers), strict=True):
            run = gems("run", *call, GEMS_BUNDLE=bundle, **bare)
            assert run.returncode == 0, run.stderr
            report = json.loads(run.stdout)
            assert (report["device"], report["bundle_hits"]) == ("cuda:0", 1)  # AMD too.
            assert report["outputs"][0]["values"] == right.tolist()
