"""Runs clang-tidy in parallel on the sources that have not passed it as they are now.

A pass is recorded as an empty file, named for a hash of all that decides the result: the source,
every header that it includes, its flags, the configuration and the tool. The checkout's own path
is left out, so checkouts share results. Run this from the project's root.
"""

import argparse
import functools
import hashlib
import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

TIDY = "clang-tidy-22"
SCAN_DEPS = "clang-scan-deps-22"
KEEP_SECONDS = 30 * 24 * 60 * 60
ROOT = Path.cwd()

Command = dict[str, str]
"""An entry of compile_commands.json."""


@dataclass(frozen=True)
class Unit:
    """What a source file's result depends on."""

    command: str
    inputs: frozenset[Path]

    def key(self) -> str:
        facts = [f"{path} {content_hash(path)}" for path in self.inputs]
        facts += [tool_version(), content_hash(Path(__file__)), self.command]
        portable = sorted(fact.replace(str(ROOT), "<root>") for fact in facts)
        return hashlib.sha256("\n".join(portable).encode()).hexdigest()

    def changed_since(self, moment: float) -> bool:
        return any(not path.exists() or path.stat().st_mtime > moment for path in self.inputs)


@functools.cache
def content_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tool_version() -> str:
    lines = subprocess.check_output([TIDY, "--version"], text=True).splitlines()
    return " ".join(line for line in lines if "version" in line)  # The rest names the host's CPU.


@functools.cache
def configs_for(folder: Path) -> frozenset[Path]:
    candidates = (parent / ".clang-tidy" for parent in (folder, *folder.parents))
    return frozenset(path for path in candidates if path.is_relative_to(ROOT) and path.exists())


def read_commands(build: Path) -> dict[Path, Command]:
    """One command for each source. clang-tidy would check a source once for each that it has."""
    entries = json.loads((build / "compile_commands.json").read_text())
    return {Path(entry["file"]): entry for entry in reversed(entries)}


def scan(database: Path, commands: dict[Path, Command], jobs: int) -> dict[Path, Unit]:
    """Finds each source's inputs. One that cannot be preprocessed is left out."""
    options = [f"-compilation-database={database}", "-format=experimental-full", "-j", str(jobs)]
    result = subprocess.run([SCAN_DEPS, *options], capture_output=True, text=True, check=False)
    if not result.stdout:
        sys.exit(f"{SCAN_DEPS} failed:\n{result.stderr}")
    units = {}
    for scanned in json.loads(result.stdout)["translation-units"]:
        for job in scanned["commands"]:
            source = Path(job["input-file"])
            files = frozenset(map(Path, job["file-deps"]))
            inputs = files.union(*(configs_for(path.parent) for path in files))
            units[source] = Unit(commands[source]["command"], inputs)
    return units


def check(source: Path, database: Path) -> list[str]:
    """The findings, each with its excerpt and notes. A source that passes has none."""
    start = time.monotonic()
    command = [TIDY, "--quiet", f"-p={database.parent}", str(source)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    print(f"{time.monotonic() - start:5.1f} s  {source.relative_to(ROOT)}\n", end="", flush=True)
    if result.returncode == 0:
        return []
    findings = re.split(r"(?m)^(?=.*:\d+:\d+: error: )", result.stdout)
    crash = f"{TIDY} ended with status {result.returncode} on {source}:\n{result.stderr}"
    return list(filter(None, findings)) or [crash]


def forget_unused(cache: Path) -> None:
    for record in cache.iterdir():
        try:
            if record.stat().st_mtime < time.time() - KEEP_SECONDS:
                record.unlink()
        except FileNotFoundError:
            continue  # Another run was quicker.


def lint(sources: list[Path], build: Path, cache: Path, jobs: int, scratch: Path) -> bool:
    start = time.time()
    commands = read_commands(build)
    database = scratch / "compile_commands.json"
    database.write_text(json.dumps(list(commands.values())))
    # A source that is not among these is checked every time, with the flags of its neighbours.
    units = scan(database, commands, jobs)
    records = {source: cache / unit.key() for source, unit in units.items()}

    pending = []
    for source in sources:
        if source in records and records[source].exists():
            records[source].touch()
        else:
            pending.append(source)
    print(f"{len(sources) - len(pending)} of {len(sources)} sources have passed before", flush=True)
    # Those with the most headers go first, so that no core is left alone with one at the end.
    pending.sort(key=lambda source: -len(units[source].inputs) if source in units else 0)

    reported: set[str] = set()  # A finding in a header comes from each source that includes it.
    pool = ThreadPoolExecutor(jobs)
    try:
        checks = {pool.submit(check, source, database): source for source in pending}
        for done in as_completed(checks):
            source, findings = checks[done], done.result()
            print("".join(text for text in findings if text not in reported), end="", flush=True)
            reported.update(findings)
            if not findings and source in units and not units[source].changed_since(start):
                records[source].touch()
    finally:
        pool.shutdown(cancel_futures=True)
    return not reported


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="has compile_commands.json")
    parser.add_argument("--cache", type=Path, required=True, help="where passes are recorded")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()

    args.cache.mkdir(parents=True, exist_ok=True)
    sources = [ROOT / source for source in args.sources]
    with tempfile.TemporaryDirectory() as scratch:
        passed = lint(sources, args.build, args.cache, args.jobs, Path(scratch))
    forget_unused(args.cache)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
