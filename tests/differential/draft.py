"""A program that is evaluated as it is written, so that each line is known to have one result."""

import random
from contextlib import contextmanager, suppress

from tests.differential.program import SHARE, Launch, is_tensor, words_in
from tests.differential.tiles import UndefinedError

PROGRAM_INDEX = (
    "tl.program_id(0) + tl.num_programs(0) * "
    "(tl.program_id(1) + tl.num_programs(1) * tl.program_id(2))"
)


def indented(lines):
    return ["    " + line for line in lines]


class Draft:
    """A variable's first letter gives its use: v a value, m a mask, i offsets, p pointers."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.launch = Launch(seed)
        self.scopes = list(self.launch.programs())
        self.functions = []
        self.lines = []
        self.variables = []
        self.unread = []
        self.names_made = 0
        self.write(f"pid = {PROGRAM_INDEX}")

    # Choices.

    def chance(self, probability):
        return self.random.random() < probability

    def one_of(self, *choices):
        return self.random.choice(choices)

    def recent(self, names):
        """One of some variables, with a liking for the unread and the new."""
        if not names:
            raise UndefinedError("no variable fits")
        unread = [name for name in names if name in self.unread]
        names = unread if unread and self.chance(0.6) else names
        return names[-1 - int(self.random.expovariate(0.4)) % len(names)]

    # Writing.

    def __getitem__(self, name):
        """The value of a variable in the first program."""
        return self.scopes[0][name]

    def named(self, letters):
        return [name for name in self.variables if name[0] in letters]

    def new_name(self, letter):
        self.names_made += 1
        return f"{letter}{self.names_made}"

    def write(self, *lines):
        """Adds one statement, or raises `UndefinedError`."""
        source = "\n".join(lines)
        words = words_in(source)
        for scope in self.scopes:
            for tensor in filter(is_tensor, words):
                if tensor not in scope and tensor != "tally":
                    scope.run(f"{tensor} += pid * {SHARE}")
            scope.run(source)
        self.lines += lines
        self.unread = [name for name in self.unread if name not in words]

    def let_all(self, count, expression, letter="v"):
        names = [self.new_name(letter) for _ in range(count)]
        self.write(f"{', '.join(names)} = {expression}")
        if self[names[0]] is None:
            raise UndefinedError("a value that depends on an order")
        self.variables += names
        self.unread += names
        return names

    def let(self, expression, letter="v"):
        return self.let_all(1, expression, letter)[0]

    def define(self, lines):
        self.functions.append("\n".join(lines))
        for scope in self.scopes:
            scope.define(self.functions[-1])

    # Taking back.

    def mark(self):
        """Gives a function that takes back all that is written from now on."""
        scopes = [dict(scope) for scope in self.scopes]
        writes = len(self.launch.journal)
        lines, variables, unread = list(self.lines), list(self.variables), list(self.unread)

        def take_back():
            self.launch.undo(writes)
            self.lines, self.variables, self.unread = lines, variables, unread
            for scope, saved in zip(self.scopes, scopes, strict=True):
                scope.clear()
                scope.update(saved)

        return take_back

    def first_of(self, *writers):
        """Calls each in turn until one writes something defined, and gives its result."""
        for writer in writers:
            take_back = self.mark()
            with suppress(UndefinedError):
                return writer()
            take_back()
        raise UndefinedError("no choice is defined")

    @contextmanager
    def aside(self):
        """Collects the lines that are written meanwhile, as the body of a statement to come."""
        take_back, start, body = self.mark(), len(self.lines), []
        yield body
        body += self.lines[start:]
        take_back()

    def source(self):
        words = words_in("\n".join(self.lines))
        shares = [f"{w} += pid * {SHARE}" for w in words if is_tensor(w) and w != "tally"]
        if len(self.scopes) == 1 and self.chance(0.5):
            shares = []
        idle = [f"if pid >= {len(self.scopes)}:", "    return"] if self.launch.is_crowded else []
        body = [self.lines[0], *idle, *shares, *self.lines[1:]]
        return "\n\n".join([*self.functions, "\n".join(["def kernel():", *indented(body)])])
