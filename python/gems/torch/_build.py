"""Builds the adapter against the installed PyTorch, once for each build of that."""

import ctypes
import fcntl
import grp
import hashlib
import os
import pwd
import shlex
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

from gems import _native, _output
from gems._errors import UnavailableError

_PACKAGE = Path(_native.__file__).parent
_SOURCES = Path(__file__).with_name("adapter")
_TORCH = Path(torch.__file__).parent


def load() -> ctypes.CDLL:
    folder = _cache_folder()
    if folder is None:
        with tempfile.TemporaryDirectory(prefix="gems-") as scratch:
            return _load_from(Path(scratch))
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return _load_from(folder)


def _load_from(folder: Path) -> ctypes.CDLL:
    library = folder / f"adapter-{_key()}.so"
    checksum = library.with_suffix(".sha256")
    # The loader would crash on a file that is cut short.
    is_whole = library.exists() and checksum.exists() and checksum.read_bytes() == _digest(library)
    if not (is_whole and (_is_private(library) or _trusts_all())):
        draft = library.with_suffix(".draft")
        _compile(draft)
        if not _trusts_all():
            draft.chmod(0o755)
        checksum.write_bytes(_digest(draft))
        draft.replace(library)
    try:
        return ctypes.CDLL(str(library))
    except OSError as error:
        raise UnavailableError(
            f"[enable] The adapter does not load: {error}. Set GEMS_CACHE_DIR to another folder."
        ) from error


def _digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).hexdigest().encode()


def _key() -> str:
    files = [
        *sorted(_SOURCES.glob("*.*")),
        *(_PACKAGE / "include/gems" / name for name in ("c_api.h", "plugin.h")),
    ]
    build = str(
        (torch.__version__, torch.version.git_version, _native.__version__, os.uname().machine)
    )
    return hashlib.sha256(build.encode() + b"".join(map(_digest, files))).hexdigest()[:32]


def _cache_folder() -> Path | None:
    """Beside the kernels, and under the same rule: not where other users could change it."""

    def setting(name: str) -> str:
        return os.environ.get(name, "").strip()

    try:
        root = setting("GEMS_CACHE_DIR") or Path(
            setting("XDG_CACHE_HOME") or Path.home() / ".cache", "gems"
        )
        folder = Path(root, "torch")
        Path(root).mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        folder = folder.resolve()
        is_private = all(map(_is_private, (folder, Path(root)))) and all(
            map(_protects_its_folders, folder.parents)
        )
    except (OSError, RuntimeError):
        return None
    can_run = not os.statvfs(folder).f_flag & os.ST_NOEXEC
    is_trusted = is_private or _trusts_all()
    return folder if is_trusted and can_run and os.access(folder, os.W_OK) else None


def _trusts_all() -> bool:
    return os.environ.get("GEMS_CACHE_TRUST", "").strip().lower() in ("1", "on", "true")


def _is_private(path: Path) -> bool:
    state = path.stat()
    return state.st_uid == os.geteuid() and not state.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _protects_its_folders(parent: Path) -> bool:
    state = parent.stat()
    if state.st_uid not in (0, os.geteuid(), Path("/").stat().st_uid):
        return False
    if state.st_mode & stat.S_ISVTX or not state.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        return True
    try:
        # With an access list, the group's bits stand for every user whom it names.
        if "system.posix_acl_access" in os.listxattr(parent):
            return False
        user, group = pwd.getpwuid(os.geteuid()).pw_name, grp.getgrgid(state.st_gid)
    except (KeyError, OSError):
        return False
    return not state.st_mode & stat.S_IWOTH and {group.gr_name, *group.gr_mem} == {user}


def _compile(library: Path) -> None:
    compiler = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    if not shutil.which(compiler[0]):
        raise UnavailableError(
            f"[enable] The adapter for PyTorch {torch.__version__} has to be built once, and "
            f"there is no {compiler[0]}. Install g++, or name a C++20 compiler in CXX."
        )
    if sys.stderr and sys.stderr.isatty():
        _output.log(
            1, f"Building the adapter for PyTorch {torch.__version__}, which is done once.".encode()
        )
    command = [
        *compiler,
        *["-std=c++20", "-O2", "-DNDEBUG", "-w", "-shared", "-fPIC", "-fvisibility=hidden", "-s"],
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
        *(f"-I{folder}" for folder in (_SOURCES, _PACKAGE / "include", _TORCH / "include")),
        *(f"-L{folder}" for folder in (_PACKAGE / "lib", _TORCH / "lib")),
        *[str(_SOURCES / "adapter.cpp"), "-o", str(library), "-lgems", "-lc10", "-ltorch_cpu"],
    ]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode != 0:
        errors = [line for line in result.stderr.splitlines() if "error" in line] or [result.stderr]
        raise UnavailableError(
            f"[enable] The adapter does not build against PyTorch {torch.__version__}: "
            f"{errors[0]}\nTo see all of it, run: {shlex.join(command)}"
        )
