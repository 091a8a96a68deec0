"""The public surface is just what the lists in frozen/ say."""

import re

import pytest

from tests.surface.lists import LISTS, gems, listed, symbols


@pytest.mark.parametrize("name", LISTS)
def test_nothing_has_gone_and_nothing_is_unlisted(name):
    old, new = listed(name), set(LISTS[name]())
    assert sorted(old - new) == [], "Programs rely on these. See docs/compatibility.md."
    assert sorted(new - old) == [], "To keep these for good, run ./dev surface."


@pytest.mark.parametrize("library", ["libgems.so", "libgems_mpi.so"])
def test_each_symbol_is_ours_and_has_the_version_of_its_kind(library):
    release = gems("--version").split()[1]

    def version_of(name):
        name = re.sub(r"^(typeinfo|typeinfo name|vtable) for ", "", name)
        if name.startswith("gems::internal::"):
            return f"GEMS_INTERNAL_{release}"
        if name.startswith("gems::"):
            return f"GEMS_CXX_{release.rpartition('.')[0]}"
        return "GEMS_C" if name.startswith("gems_") else "hidden"

    found = symbols(library)
    assert found
    assert found == {name: version_of(name) for name in found}
