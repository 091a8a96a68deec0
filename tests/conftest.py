"""What holds for every test that pytest runs."""

import os
import tempfile
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--skip-note", type=Path, help="a file for the reasons of skipped tests")


def pytest_configure(config):
    # Before any test module is imported, since some libraries read these only once.
    caches = tempfile.TemporaryDirectory(prefix="gems-tests-", ignore_cleanup_errors=True)
    config.add_cleanup(caches.cleanup)
    for name in ("GEMS_CACHE_DIR", "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"):
        os.environ[name] = f"{caches.name}/{name.lower()}"


def skip_reasons(config):
    reports = config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped", [])
    return sorted({report.longrepr[2].removeprefix("Skipped: ") for report in reports})


def pytest_sessionfinish(session):
    reasons = skip_reasons(session.config)
    if not reasons:
        return
    # With a note, ./dev calls the whole suite skipped, which must not hide a failure.
    harmless = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if harmless and (note := session.config.getoption("--skip-note")):
        note.write_text("; ".join(reasons))
    if harmless and os.environ.get("CI"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    if os.environ.get("CI") and skip_reasons(config):
        terminalreporter.write_line("With CI set, a skip is a failure.", red=True)
