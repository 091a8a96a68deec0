"""Runs clang-tidy in parallel on the sources that have not passed it as they are now.

A pass is recorded as an empty file, named for a hash of all that decides the result: the source,
every header that it includes, its flags, the configuration and the tool. The checkout's own path
is left out, so checkouts share results. Run this from the project's root.

Most of the time goes into headers, so neighbours with the same flags, and no name in common, are
first checked as one text. If that has a finding, it is halved, down to single sources.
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
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from subprocess import CompletedProcess

TIDY = "clang-tidy-22"
SCAN_DEPS = "clang-scan-deps-22"
BATCH_SIZE = 16
# What is defined outside any class or function, where clang-format indents nothing: a type, a
# variable, or a function with the start of its parameters, since others may overload it.
OUTER_NAME = re.compile(
    r"^(?:struct|class|enum class|enum) (\w+)"
    r"|^(?!namespace|using|template|typedef)[a-zA-Z\[][^(={;\n]*[ *&]"
    r"(\w+(?:\([^)\n]*|(?= =|[{;])))",
    re.MULTILINE,
)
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

    def flags(self) -> str:
        return self.command.partition(" -o ")[0]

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


@functools.cache
def outer_names(source: Path) -> frozenset[str]:
    return frozenset(match[1] or match[2] for match in OUTER_NAME.finditer(source.read_text()))


def has_room(batch: list[Path], source: Path) -> bool:
    names = outer_names(source)
    return len(batch) < BATCH_SIZE and all(names.isdisjoint(outer_names(each)) for each in batch)


def batches(sources: list[Path], units: dict[Path, Unit]) -> list[list[Path]]:
    groups: defaultdict[object, list[list[Path]]] = defaultdict(list)
    for source in sources:
        group = groups[source.parent, units[source].flags() if source in units else source]
        if batch := next((each for each in group if has_room(each, source)), None):
            batch.append(source)
        else:
            group.append([source])
    return [batch for group in groups.values() for batch in group]


def tidy(source: Path, database: Path, title: str, *options: str) -> CompletedProcess[str]:
    start = time.monotonic()
    command = [TIDY, "--quiet", f"-p={database.parent}", *options, str(source)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    print(f"{time.monotonic() - start:5.1f} s  {title}\n", end="", flush=True)
    return result


def pass_together(batch: list[Path], database: Path) -> bool:
    """Shows clang-tidy all the sources in place of the first, since some checks skip includes."""
    # A directive between them makes readability-duplicate-include start again.
    text = "\n#undef NEXT_SOURCE\n".join(source.read_text() for source in batch)
    with tempfile.TemporaryDirectory() as scratch:
        joined, overlay = Path(scratch, "joined"), Path(scratch, "overlay.json")
        joined.write_text(text)
        file = {"type": "file", "name": str(batch[0]), "external-contents": str(joined)}
        overlay.write_text(json.dumps({"version": 0, "use-external-names": False, "roots": [file]}))
        title = f"{batch[0].relative_to(ROOT)} and {len(batch) - 1} more"
        return tidy(batch[0], database, title, f"--vfsoverlay={overlay}").returncode == 0


def findings_in(source: Path, database: Path) -> list[str]:
    """Each comes with its excerpt and notes."""
    result = tidy(source, database, str(source.relative_to(ROOT)))
    if result.returncode == 0:
        return []
    findings = re.split(r"(?m)^(?=.*:\d+:\d+: error: )", result.stdout)
    crash = f"{TIDY} ended with status {result.returncode} on {source}:\n{result.stderr}"
    return list(filter(None, findings)) or [crash]


def check(batch: list[Path], database: Path) -> dict[Path, list[str]]:
    if len(batch) == 1:
        return {batch[0]: findings_in(batch[0], database)}
    if pass_together(batch, database):
        return {source: [] for source in batch}
    half = len(batch) // 2
    return check(batch[:half], database) | check(batch[half:], database)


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
    # The largest go first, so that no core is left alone with one at the end.
    work = sorted(batches(pending, units), key=len, reverse=True)

    reported: set[str] = set()  # A finding in a header comes from each source that includes it.
    pool = ThreadPoolExecutor(jobs)
    try:
        for done in as_completed([pool.submit(check, batch, database) for batch in work]):
            for source, findings in done.result().items():
                news = (text for text in findings if text not in reported)
                print("".join(news), end="", flush=True)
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
