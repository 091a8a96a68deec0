"""A program as Triton source, the arguments of its launches, and its evaluation with NumPy."""

import ast
import itertools
import math
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from tests.differential import dtypes, language
from tests.differential.tiles import Pointers, Window, constant, require

# The elements that each program of the grid has to itself in `a_TYPE`, `b_TYPE` and `out_TYPE`.
# `tally` is common to all, for atomic sums.
SHARE = 16384
TALLY = 1024

FRACTIONS = ("n0", "n1", "n2")  # In thousandths of a tile's length.
SHIFTS = ("k0", "k1")
DIVISORS = ("d0", "d1")
STRIDE = "stride"
NUMBERS = (*FRACTIONS, *SHIFTS, *DIVISORS, STRIDE)
ALIGNED = "sixteens"  # The only number that Triton may specialise for.

HEADER = "import triton\nimport triton.language as tl\n\n\n"


@cache
def library():
    """The source of each function in `library.py`."""
    tree = ast.parse(Path(__file__).with_name("library.py").read_text())
    return {node.name: ast.unparse(node) for node in tree.body if isinstance(node, ast.FunctionDef)}


def words_in(source):
    return list(dict.fromkeys(re.findall(r"[A-Za-z_]\w*", source)))


def is_tensor(word):
    return word == "tally" or re.fullmatch(r"(a|b|out)_(u?int|b?float)\w+", word)


def dtype_of(tensor):
    return dtypes.int32 if tensor == "tally" else dtypes.BY_NAME[tensor.partition("_")[2]]


def random_values(random, dtype, count):
    if dtype == dtypes.int1:
        return random.random(count) < random.choice([0.1, 0.5, 0.9])
    if not dtype.is_real:
        low, high = dtype.limits
        if random.random() < 0.5:
            return dtype.nearest(random.integers(max(low, -40), 60, count))
        values = random.integers(low, high, count, dtype.storage, endpoint=True)
        specials = np.array([low, high, 0, 1], dtype.storage)
    elif random.random() < 0.6:
        return dtype.nearest(random.integers(-24, 40, count) / 4)
    else:
        values = dtype.nearest(random.normal(0, 1, count) * 4.0 ** random.integers(-4, 3, count))
        specials = [0.0, -0.0, dtype.largest, 2.0 ** (dtype.least_exponent - 1)]
        if not dtype.is_fp8 and random.random() < 0.5:
            specials += [np.inf, -np.inf, np.nan]
    return np.where(random.random(count) < 0.03, random.choice(specials, count), values)


@lru_cache(maxsize=32)
def initial_bytes(seed, name, workers):
    dtype = dtype_of(name)
    count = TALLY if name == "tally" else SHARE * workers
    if name.startswith("out_"):
        return dtype.encode(dtype.nearest([7])).repeat(count).view(np.uint8)
    random = np.random.default_rng([seed, 0, *name.encode()])
    return dtype.encode(random_values(random, dtype, count)).view(np.uint8)


class Launch:
    """The arguments of one launch. Those of a seed differ only in their numbers."""

    def __init__(self, seed, variant=0):
        self.seed = seed
        self.variant = variant
        self.storages = {}
        self.journal = []
        grids = [(1, 1, 1)] * 5 + [(2, 1, 1), (3, 1, 1), (5, 1, 1), (2, 2, 1), (1, 2, 2)]
        random = np.random.default_rng(seed)
        self.grid = grids[random.integers(len(grids))]
        self.workers = math.prod(self.grid)
        # A compiler may treat a large launch differently. The further programs return at once.
        self.is_crowded = self.grid[1:] == (1, 1) and random.random() < 0.2
        if self.is_crowded:
            self.grid = (20_000, 1, 1)

        random = np.random.default_rng([seed, variant])
        self.numbers = {STRIDE: random.choice([1, 1, 2, 3]), ALIGNED: 16 * random.integers(1, 9)}
        for name in FRACTIONS:
            edge = random.choice([-100, 0, 1, 500, 999, 1000, 1000, 1200])
            self.numbers[name] = edge if random.random() < 0.3 else random.integers(1, 1000)
        for name in SHIFTS:
            self.numbers[name] = random.choice([0, 1, -1, *random.integers(-70, 70, 3)])
        for name in DIVISORS:
            self.numbers[name] = random.choice([1, 2, 3, 7, 8, 16, 17, 24, 48, 64, 100, 333])
        self.numbers = {name: int(number) for name, number in self.numbers.items()}

    def place_of(self, tensor):
        """A tensor's storage and its first element there: `b_TYPE` may be a view of `a_TYPE`."""
        if tensor.startswith("b_"):
            random = np.random.default_rng([self.seed, *tensor.encode()])
            if random.random() < 0.6:
                return "a" + tensor[1:], int(random.choice([0, 0, 1, 3, 16, 33, 64]))
        return tensor, 0

    def storage(self, name):
        """Its bytes, which are made on first use."""
        if name not in self.storages:
            self.storages[name] = initial_bytes(self.seed, name, self.workers).copy()
        return self.storages[name]

    def undo(self, writes_to_keep=0):
        while len(self.journal) > writes_to_keep:
            array, indices, old = self.journal.pop()
            array[indices] = old

    def programs(self, idle=0):
        """What each program that has work starts with, and some of the others."""
        places = itertools.product(*map(range, reversed(self.grid)))
        for index, ids in enumerate(itertools.islice(places, self.workers + idle)):
            yield Scope(self, index, ids[::-1])


class Scope(dict):
    """The variables of one program. A tensor's pointer comes into being when it is named."""

    def __init__(self, launch, index, ids):
        self.launch = launch
        self.index = index
        tl = SimpleNamespace(**(vars(language) | dtypes.BY_NAME))
        tl.program_id = lambda axis: constant(ids[axis], dtypes.int32)
        tl.num_programs = lambda axis: constant(launch.grid[axis], dtypes.int32)
        triton = SimpleNamespace(jit=lambda function=None, **_: function or (lambda f: f))
        self.globals = {"tl": tl, "triton": triton, "range": language.range}
        self.define("\n".join(library().values()))
        super().__init__({name: constant(n, dtypes.int32) for name, n in launch.numbers.items()})

    def define(self, functions):
        exec(compiled(functions), self.globals)
        self.globals["coarse_exp"] = language.coarse_exp

    def run(self, statements):
        turns = itertools.count()
        self.globals["may_turn"] = lambda: require(next(turns) < 999, "an endless loop") or True
        with np.errstate(all="ignore"):
            exec(compiled(statements), self.globals, self)

    def __missing__(self, name):
        if not is_tensor(name):
            raise KeyError(name)
        storage, first = self.launch.place_of(name)
        dtype = dtype_of(name)
        size = dtype.storage.itemsize
        if name == "tally":
            start, stop = 0, TALLY
        else:
            start, stop = self.index * SHARE + first, (self.index + 1) * SHARE
        if self.index >= self.launch.workers:
            start = stop = 0
        data = self.launch.storage(storage)
        window = Window(data, start * size, stop * size, name == "tally", self.launch.journal)
        return Pointers(window, dtype, np.array(first * size))


@lru_cache(maxsize=32)
def compiled(source):
    return compile(re.sub(r"\bwhile\b", "while may_turn() and", source), "<program>", "exec")


@dataclass(frozen=True)
class Program:
    """Functions in Triton, of which the last is `kernel`. Its parameters follow from its text."""

    seed: int
    functions: str

    @property
    def parameters(self):
        words = words_in(self.functions.partition("def kernel")[2].partition("\n")[2])
        return sorted(filter(is_tensor, words)) + [n for n in (*NUMBERS, ALIGNED) if n in words]

    @property
    def source(self):
        """A whole module, but for its imports."""
        numbers = [name for name in self.parameters if name in NUMBERS]
        head = (
            f"@triton.jit(do_not_specialize={numbers})\ndef kernel({', '.join(self.parameters)}):"
        )
        called = [text for name, text in library().items() if name in words_in(self.functions)]
        return "\n\n".join([*called, self.functions.replace("def kernel():", head)]) + "\n"

    def storages(self, launch):
        return sorted({launch.place_of(name)[0] for name in self.parameters if is_tensor(name)})

    def evaluate(self, launch):
        """The bytes of each storage after a launch."""
        try:
            for scope in launch.programs(idle=2):
                scope.define(self.source)
                scope.run(f"kernel({', '.join(self.parameters)})")
            return {name: launch.storage(name).copy() for name in self.storages(launch)}
        finally:
            launch.undo()
