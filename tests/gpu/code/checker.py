"""Has the vendors' own tools judge GPU code: is it valid, and does it spill registers?

    python -m tests.gpu.code.checker [--target T]... [--allow-spills] [--verbose] PATH...

A PATH is a file or a folder: of TTIR, which is compiled for each target, or of .ptx, .hsaco and
.spv, which are checked for the targets that take them. `need_code_tools` in ./dev finds the tools.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parents[3] / "build"
ARCHS = {
    "nvidia": ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100"],
    "amd": ["gfx90a", "gfx942", "gfx1100"],
    "intel": ["dg2", "pvc"],
    "opencl": ["simd1", "simd16", "simd32", "simd64"],
}
TARGETS = [f"{vendor}:{arch}" for vendor, archs in ARCHS.items() for arch in archs]


class RefusedError(Exception):
    """A tool does not accept the code."""


@dataclass
class Finding:
    path: Path
    target: str
    registers: int = 0  # Zero if the tool does not say.
    spills: str = ""
    refusal: str = ""

    def __str__(self):
        name = self.path.name
        if self.path.suffix == ".ttir" and (text := self.path.read_text()).startswith("// "):
            name += text[2 : text.index("\n")]
        verdict = self.refusal or (f"spills {self.spills}" if self.spills else "passes")
        registers = f", with {self.registers} registers" if self.registers else ""
        return f"{self.target} {name}: {verdict}{registers}"


def run(*command, **options):
    """Gives all that the command prints."""
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", **options
    )
    if done.returncode != 0:
        said = done.stdout.strip()[:1000]
        raise RefusedError(f"{Path(command[0]).name} ends with {done.returncode}: {said}")
    return done.stdout


def llvm(tool):
    return Path(os.environ["TEST_LLVM_BIN"]) / tool


def numbers(pattern, text):
    """A tool that has changed its words must not seem to report nothing."""
    found = [int(number) for number in re.findall(pattern, text)]
    if not found:
        raise RefusedError(f"the report lacks '{pattern}': {text[:1000]}")
    return found


def require_defined(symbols):
    if undefined := re.findall(r" UND (\S+)", symbols):
        raise RefusedError(f"it leaves undefined {', '.join(undefined)}")


def check_ptx(file, arch, folder):
    report = run(
        os.environ["TEST_PTXAS"], "--verbose", "--warning-as-error", f"--gpu-name={arch}", file,
        "-o", folder / "cubin",
    )  # fmt: skip
    spilled = max(numbers(r"(\d+) bytes spill (?:stores|loads)", report))
    return max(numbers(r"Used (\d+) registers", report)), f"{spilled} bytes" if spilled else ""


def check_hsaco(file, arch, _):
    report = run(llvm("llvm-readelf"), "--file-header", "--dyn-syms", "--notes", file)
    if not re.search(r"Type: +DYN", report):
        raise RefusedError("lld has not linked it")
    if not re.search(rf"Flags: .*\b{arch}\b", report):
        raise RefusedError(f"it is not for {arch}")
    require_defined(report)
    listing = run(llvm("llvm-objdump"), "--disassemble", file)
    if "s_endpgm" not in listing or re.search(r"<unknown>|\t\.long ", listing):
        raise RefusedError("it does not disassemble")
    counts = {k: max(numbers(rf"\.{k}_spill_count: +(\d+)", report)) for k in ("vgpr", "sgpr")}
    spills = " and ".join(f"{count} {kind.upper()}s" for kind, count in counts.items() if count)
    return max(numbers(r"\.vgpr_count: +(\d+)", report)), spills


def check_spirv(file, *_):
    # The environments for OpenCL stop at SPIR-V 1.2, and know no shuffles.
    run("spirv-val", "--target-env", "spv1.4", file)
    return 0, ""


def check_for_intel(file, arch, folder, *options):
    """As the driver does, it builds a kernel that spills again, if half the threads will do."""
    check_spirv(file)
    ocloc = Path(os.environ["TEST_OCLOC"])
    report = run(
        ocloc, "compile", "-spirv_input", "-file", file.resolve(), "-device", arch, "--format",
        "zebin", "-output", "kernel", "-output_no_suffix", "-out_dir", folder, *options,
        cwd=folder, env=os.environ | {"LD_LIBRARY_PATH": str(ocloc.parent)},
    )  # fmt: skip
    require_defined(run(llvm("llvm-readelf"), "--symbols", folder / "kernel"))
    facts = (folder / "kernel").read_text(errors="replace")
    spilled = re.search(r"spilled (.*)", report)
    threads = re.search(r"required_work_group_size: +\[ *(\d+)", facts)
    if spilled and not options and threads and int(threads[1]) <= 512:
        return check_for_intel(file, arch, folder, "-options", "-ze-opt-large-register-file")
    return max(numbers(r"grf_count: +(\d+)", facts)), f"{spilled[1]} registers" if spilled else ""


BACK_ENDS = {
    "nvidia": (".ptx", check_ptx),
    "amd": (".hsaco", check_hsaco),
    "intel": (".spv", check_for_intel),
    "opencl": (".spv", check_spirv),
}


def suffix_of(target):
    return BACK_ENDS[target.partition(":")[0]][0]


def compile_ttir(path, target, output):
    uncached = os.environ | {"GEMS_CACHE_MAX_MB": "0"}
    run(BUILD / "bin/gems", "compile", path, "--target", target, "-o", output, env=uncached)
    return output


def check(path, target):
    vendor, arch = target.split(":")
    suffix, judge = BACK_ENDS[vendor]
    with tempfile.TemporaryDirectory(prefix="gems-code-") as name:
        folder = Path(name)
        try:
            is_source = path.suffix == ".ttir"
            code = compile_ttir(path, target, folder / f"code{suffix}") if is_source else path
            return Finding(path, target, *judge(code, arch, folder))
        except RefusedError as error:
            return Finding(path, target, refusal=str(error))


def check_all(jobs):
    """Yields a finding for each pair of a file and a target, in order."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        yield from pool.map(lambda job: check(*job), jobs)


def main(words):
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--target", action="append", choices=TARGETS, help="by default, all")
    parser.add_argument("--allow-spills", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="also list what passes")
    arguments = parser.parse_args(words)
    files = [f for p in arguments.paths for f in (sorted(p.rglob("*")) if p.is_dir() else [p])]
    targets = arguments.target or TARGETS
    jobs = [(f, t) for t in targets for f in files if f.suffix in (".ttir", suffix_of(t))]
    failed = 0
    for finding in check_all(jobs):
        fails = bool(finding.refusal or (finding.spills and not arguments.allow_spills))
        failed += fails
        if fails or arguments.verbose:
            print(finding, flush=True)
    print(f"{len(jobs) - failed} passed, {failed} failed")
    return 0 if jobs and not failed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
