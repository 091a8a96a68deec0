"""Turns a page's blocks into what a reader would do with them."""

import re
from dataclasses import dataclass, field

from tests.manual.pages import Block

PROGRAMS = ("c", "cpp", "python")
PRINTS = re.compile(r"(?://|#) Prints: (.*)")
TOO_MUCH = re.compile(r"\./dev (?!gems|build|python)|\b(sudo|apt-get|pip install)\b")


class UntestedError(AssertionError):
    def __init__(self, block, cause):
        super().__init__(f"{block}: {cause}. See docs/development.md#snippets.")


@dataclass(eq=False)
class Step:
    """`kind` is a language of PROGRAMS, "sh", "file" or "excerpt"."""

    kind: str
    blocks: list[Block]
    text: str
    shown: str | None = None  # What the page says that it prints.
    varies: list[str] = field(default_factory=list)
    fails: bool = False

    def __str__(self):
        return str(self.blocks[0])

    def show(self, text):
        self.shown = (self.shown or "") + text


def steps_of(page):
    """Raises UntestedError for a block that is neither among them nor excused."""
    steps = []
    may_join = False
    for block in page.blocks:
        if "not run" in block.marks:
            require_reason(block, block.marks["not run"])
            continue
        if kinds := block.marks.keys() & {"file", "excerpt"}:
            steps.append(Step(kinds.pop(), [block], block.text))
        elif block.language == "output":
            add_output(steps, block)
        elif block.language in PROGRAMS:
            if not (may_join and continues(steps[-1], block)):
                steps.append(Step(block.language, [], ""))
            add_code(steps[-1], block)
        elif block.language in ("sh", "console"):
            steps += shell_steps(block)
        else:
            raise UntestedError(block, f"nothing runs a block of '{block.language}'")
        may_join = block.language == steps[-1].kind
    require_files_are_used(steps)
    return steps


def require_reason(block, reason):
    if len(reason.split()) < 2:
        raise UntestedError(block, "its mark gives no reason")


def continues(step, block):
    if step.kind != block.language:
        return False
    is_whole = any("int main(" in each for each in (step.text, block.text))
    return step.kind == "python" or (step.blocks[-1].section == block.section and not is_whole)


def add_code(step, block):
    step.blocks.append(block)
    step.text += block.text
    step.varies += block.quoted("varies")
    step.fails |= "fails" in block.marks
    for line in PRINTS.findall(block.text):
        step.show(f"{line}\n")


def add_output(steps, block):
    if not steps or steps[-1].kind not in (*PROGRAMS, "sh"):
        raise UntestedError(block, "no block before it prints this output")
    if steps[-1].blocks[-1].section != block.section:
        raise UntestedError(block, "no block of its section prints this output")
    steps[-1].show(block.text)
    steps[-1].varies += block.quoted("varies")


def shell_steps(block):
    """A script is one step, and so is each command of a console."""
    if block.language == "sh":
        commands = [(line, None) for line in re.findall(r"(?:.*\\\n)*.*\n", block.text)]
    else:
        commands = re.findall(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", block.text, re.MULTILINE)
        if not block.text.startswith("$ "):
            raise UntestedError(block, "a console starts with '$ '")

    if "except" in block.marks:
        require_reason(block, block.marks["except"].rpartition("`:")[2])
        for piece in block.quoted("except") or ["\0"]:
            if not any(piece in command for command, _ in commands):
                raise UntestedError(block, "it excepts what is in no command")
            commands = [each for each in commands if piece not in each[0]]
        if not commands:
            raise UntestedError(block, "it excepts every command")
    if any(TOO_MUCH.search(command) for command, _ in commands):
        raise UntestedError(block, "it would install, test or change the real checkout")

    if block.language == "sh":
        commands = [("".join(command for command, _ in commands), None)]
    steps = [Step("sh", [block], *command, block.quoted("varies")) for command in commands]
    steps[-1].fails = "fails" in block.marks
    return steps


def require_files_are_used(steps):
    """A later step must name the file, or its outermost folder."""
    for i, step in enumerate(steps):
        if step.kind == "file":
            name = step.blocks[0].marks["file"].split("/")[0]
            if not any(name in later.text for later in steps[i + 1 :] if later.kind != "excerpt"):
                raise UntestedError(step.blocks[0], f"no later block uses {name}")
