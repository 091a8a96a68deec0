import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.projects import ROOT, run

# In mounts of its own, empties each folder or file up to "--", and runs the rest.
HIDE_AND_RUN = """
for path; do
  shift
  [ "$path" = -- ] && exec "$@"
  if [ -d "$path" ]; then mount -t tmpfs none "$path"; else mount --bind /dev/null "$path"; fi
done
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("distribution")
    yield folder
    shutil.rmtree(folder)  # The compiler is large.


@pytest.fixture(scope="session")
def git_url(tmp_path_factory):
    """A repository whose branch main has the project as it is now, committed or not."""
    repository = tmp_path_factory.mktemp("git") / "gems.git"
    run("git", "init", "--bare", "--initial-branch=main", repository)
    git = ["git", "-C", ROOT, f"--git-dir={repository}", "--work-tree=."]
    run(*git, "add", "--all")
    author = ["-c", "user.name=Gems", "-c", "user.email=", "-c", "commit.gpgSign=false"]
    run(*git, *author, "commit", "--message=Gems")
    return repository.as_uri()


@pytest.fixture(scope="session")
def elsewhere(tmp_path_factory):
    """Runs a command with an empty cache, as on a machine that has no checkout or build of Gems,
    and no LLVM, SLEEF or DLPack."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], check=False).returncode != 0:
        pytest.skip("this system lets no process have mounts of its own")
    patterns = ["include/dlpack", "lib/llvm-*", "lib/clc"]
    patterns += [f"lib/*/lib{name}*.so*" for name in ("LLVM", "MLIR", "sleef")]
    paths = [path for pattern in patterns for path in Path("/usr").glob(pattern)]
    paths += [ROOT, Path(os.environ.get("GEMS_LLVM_DIR") or ROOT)]
    # Sorted so that what is in a folder is hidden before the folder.
    hidden = sorted({path.resolve() for path in paths if path.exists()}, reverse=True)

    def run_elsewhere(*command, status=0, **env):
        home = tmp_path_factory.mktemp("home")
        variables = [f"{name}={value}" for name, value in env.items()]
        hiding = [*unshare, "sh", "-ec", HIDE_AND_RUN, "sh", *hidden, "--"]
        usual = {"PATH": os.environ["PATH"], "HOME": home, "GEMS_VENDOR": "cpu"}
        return run(*hiding, "env", "-C", home, *variables, *command, status=status, env=usual)

    run_elsewhere("test", "-e", ROOT / "CMakeLists.txt", status=1)
    return run_elsewhere
