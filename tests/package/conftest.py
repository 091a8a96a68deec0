import shutil

import pytest

from tests.cli.conftest import Gems
from tests.support.projects import BUILD, ROOT, build, run


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", BUILD, "--prefix", folder / "installed")
    yield (folder / "installed").rename(folder / "moved")
    shutil.rmtree(folder)  # The compiler is large.


@pytest.fixture(scope="session")
def toy(prefix, tmp_path_factory):
    """The example vendor's folder, built from a copy that is out of the project's reach."""
    folder = tmp_path_factory.mktemp("toy")
    source = shutil.copytree(ROOT / "examples/vendor", folder / "source")
    return build(source, folder / "build", prefix)


@pytest.fixture
def gems(prefix, toy, tmp_path, monkeypatch):
    """The installed command, with the example vendor."""
    monkeypatch.chdir(tmp_path)
    gems = Gems(tmp_path)
    gems.program = prefix / "bin/gems"
    gems.env |= {"GEMS_VENDOR_PATH": toy, "GEMS_VENDOR": "toy"}
    return gems
