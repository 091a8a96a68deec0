import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture(scope="session")
def scratch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    yield folder
    shutil.rmtree(folder)  # Some pages install the compiler, which is large.


@pytest.fixture(scope="session")
def pool(scratch):
    """Pages and lessons are processes of their own, so they run side by side."""
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    yield pool
    pool.shutdown(cancel_futures=True)


@pytest.fixture(scope="module")
def chosen(request):
    """The parameter `name` of each test of this module that is going to run."""
    tests = [test for test in request.session.items if test.module is request.module]
    return [test.callspec.params["name"] for test in tests if hasattr(test, "callspec")]
