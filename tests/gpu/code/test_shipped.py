"""Every kernel that we ship is valid for its vendor's tools, and spills no registers to memory."""

import hashlib
import json
import os
import re
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from tests.gpu.code import checker
from tests.gpu.code.checker import ARCHS, BUILD, check_all, run

SAMPLES = sorted((Path(__file__).parents[2] / "ttir").glob("*.ttir"))

# The shortfall that docs/gpu.md explains and counts.
KERNELS_THAT_SPILL_SCALARS = {"amd": 19}


def name_of(kernel):
    return kernel.name.partition("-")[0]


def shipped(target, folder, *options):
    folder /= target.replace(":", "-")
    folder.mkdir()
    run(BUILD / "tests/gems-shipped-kernels", target, folder, *options)
    kernels = sorted(folder.iterdir())
    operators = {op["name"] for op in json.loads(run(BUILD / "bin/gems", "ops", "--json"))}
    assert {*map(name_of, kernels)} == operators
    return kernels + SAMPLES


def digest(data):
    return hashlib.sha256(data).hexdigest()[:32]


def require_none(faults, count):
    if faults:
        pytest.fail(
            "\n".join(map(str, [f"{len(faults)} of {count} fail:", *faults])), pytrace=False
        )


@pytest.mark.parametrize("vendor", ["nvidia", "amd", "intel"])
def test_each_operator_for_one_of_the_archs(vendor, tmp_path):
    """The archs take turns, and so do the types."""
    targets = [f"{vendor}:{arch}" for arch in ARCHS[vendor]]
    part = f"{[*ARCHS].index(vendor) + 1}/10"
    jobs = []
    for turn, target in enumerate(targets):
        kernels = shipped(target, tmp_path, part, "--sample")
        names = sorted({name_of(kernel) for kernel in kernels})[turn :: len(targets)]
        jobs += [(kernel, target) for kernel in kernels if name_of(kernel) in names]
    require_none([each for each in check_all(jobs) if each.refusal or each.spills], len(jobs))


def distinct_jobs(vendor, folder):
    """Each text that the vendor's archs are given, for one of those that are given it."""
    by_text = defaultdict(list)
    for arch in ARCHS[vendor]:
        for kernel in shipped(f"{vendor}:{arch}", folder, "1/1"):
            text = kernel.read_bytes()
            if kernel not in SAMPLES:
                text = text.partition(b"\n")[2]  # The first line is the call.
            by_text[digest(text)].append((kernel, f"{vendor}:{arch}"))
    return {key: jobs[int(key, 16) % len(jobs)] for key, jobs in by_text.items()}


def digest_of_judges():
    files = [BUILD / "bin/gems-compiler", checker.__file__, os.environ["TEST_PTXAS"]]
    files += [shutil.which("spirv-val"), checker.llvm("llvm-readelf"), checker.llvm("llvm-objdump")]
    files += [Path(os.environ["TEST_OCLOC"]).with_name("libocloc.so")]
    files += sorted(Path("/usr/lib").glob("*/libigc.so.1"))
    return digest(b"".join(Path(file).read_bytes() for file in files))


@pytest.mark.slow
@pytest.mark.parametrize("vendor", ARCHS)
def test_every_kernel(vendor, tmp_path):
    """A record spares the kernels that the same compiler and tools have passed before."""
    judges = digest_of_judges()
    jobs = {
        digest(f"{judges} {job[1]} {key}".encode()): job
        for key, job in distinct_jobs(vendor, tmp_path).items()
    }
    record = Path(os.environ["TEST_CODE_RECORDS"], vendor)
    passed = jobs.keys() & record.read_text().split() if record.exists() else set()
    waiting = {key: job for key, job in jobs.items() if key not in passed}
    faults = []
    with record.open("w", buffering=1) as lines:
        lines.writelines(f"{key}\n" for key in passed)
        for key, found in zip(waiting, check_all(waiting.values()), strict=True):
            if found.refusal or found.spills:
                faults.append(found)
            else:
                print(key, file=lines)
    known = [each for each in faults if re.fullmatch(r"\d+ SGPRs", each.spills)]
    require_none([each for each in faults if each not in known], len(jobs))
    assert len(known) == KERNELS_THAT_SPILL_SCALARS.get(vendor, 0), "\n".join(map(str, known))
