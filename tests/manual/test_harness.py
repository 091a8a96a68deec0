"""A page that has drifted fails, in each way that one can."""

import pytest

from tests.manual.pages import Page
from tests.manual.programs import Programs
from tests.manual.reader import Reader
from tests.manual.shown import agrees
from tests.manual.steps import UntestedError, steps_of


def fence(language, text, mark=None):
    return (f"<!-- {mark} -->\n" if mark else "") + f"```{language}\n{text}\n```\n\n"


def follow(text, folder):
    steps = steps_of(Page("page.md", text))
    Reader(folder, Programs(folder, steps)).follow(steps)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (fence("", "x"), "nothing runs"),
        (fence("toml", "a = 1"), "nothing runs"),
        ("Text:\n\n    indented\n", "nothing runs"),
        ("- In a list:\n  ```json\n  {}\n  ```\n", "nothing runs"),
        ("<!-- not run: too far away -->\n\nText.\n\n" + fence("text", "x"), "nothing runs"),
        (fence("sh", "true", "not run"), "no reason"),
        (fence("sh", "true\nfalse", "except `false`"), "no reason"),
        (fence("sh", "true", "except `gone`: some reason"), "in no command"),
        (fence("sh", "true", "except `true`: some reason"), "every command"),
        (fence("sh", "./dev test"), "real checkout"),
        (fence("console", "output alone"), "starts with"),
        (fence("output", "x"), "no block before"),
        (fence("sh", "echo x") + "# Next\n" + fence("output", "x"), "no block of its section"),
        (fence("toml", "a = 1", "file: a.toml") + fence("sh", "true"), "no later block"),
    ],
)
def test_a_block_that_would_go_untested_is_refused(text, cause):
    with pytest.raises(UntestedError, match=cause):
        steps_of(Page("page.md", text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (fence("sh", "false\ntrue"), "ended with 1"),
        (fence("sh", "true", "fails"), "ended with 0"),
        (fence("sh", "GEMS_VENDOR=none gems detect"), "gems: warning"),
        (fence("console", "$ echo 1\n1\n$ echo 2\n3"), "and not\n3"),
        (fence("console", "$ echo 1"), "printed\n1"),
        (fence("sh", "echo 1") + fence("output", "2"), "and not\n2"),
        ("<!--\n" + fence("sh", "exit 3") + "-->\n", "ended with 3"),
        (fence("python", "print(1)  # Prints: 2"), "and not\n2"),
        (fence("python", "x = 1") + "# Next\n" + fence("python", "x / 0"), "line 7"),
        (fence("c", 'puts("1");  // Prints: 2'), "and not\n2"),
        (fence("c", "\ngems_gone();"), r"page\.md:3"),
        (fence("cpp", "int gone;", "excerpt: CMakeLists.txt"), "lacks"),
    ],
)
def test_a_block_that_does_something_else_fails(text, cause, tmp_path):
    with pytest.raises(AssertionError, match=cause):
        follow(text, tmp_path)


def test_files_and_variables_last_for_the_page(tmp_path):
    text = fence("text", "kept", "file: a/b") + fence("sh", "cd a && export NAME=b")
    follow(text + fence("console", '$ cat "$NAME"\nkept'), tmp_path)


@pytest.mark.parametrize(
    ("shown", "same", "other"),
    [
        ("a  b\nc", "a b c\n", "a b c d"),
        ("time 1.5 ms", "time 830 us", "time soon"),
        ("cpu:0 (x86-64-v4)", "cpu:0 (x86-64-v3)", "cpu:1 (x86-64-v4)"),
        ("cpu:x86-64-v4", "cpu:x86-64-v4", "cpu:x86-64-v3"),
        ("0.914452", "0.914453", "0.914454"),
        ("0.25", "0.25", "0.26"),
        ("a\n...\nz", "a\nb\nc\nz", "a\nb\nc"),
        ("on Acme 100.", "on Other.", "at Other."),
    ],
)
def test_only_what_varies_may_differ(shown, same, other):
    assert agrees(shown, same, varies=["Acme 100"])
    assert not agrees(shown, other, varies=["Acme 100"])
