"""Writes a random program from a seed: its statements and control flow."""

import math
from contextlib import suppress

from tests.differential.draft import indented
from tests.differential.dtypes import float16, float32, int1, int32
from tests.differential.expressions import Expressions
from tests.differential.program import ALIGNED, NUMBERS, SHARE, TALLY, Program, is_tensor, words_in
from tests.differential.tiles import UndefinedError, require

DEEPEST = 2


def generate(seed, dtypes):
    """The same seed and types always give the same program."""
    return Generator(seed, list(dtypes)).program()


class Generator(Expressions):
    def __init__(self, seed, dtypes):
        super().__init__(seed, dtypes)
        self.depth = 0
        self.results = {}
        simple = {
            self.any_load: 4,
            self.any_store: 4,
            self.elementwise: 4,
            self.update_in_place: 3,
            self.normalize: 2,
            self.reduction: 3,
            self.conversion: 1.5,
            self.rearrangement: 2.5,
            self.scan: 1.2,
            self.ordering: 0.7,
            self.dot: 0.8,
            self.atomic: 1,
            self.tally: 0.3,
            self.barrier: 0.1,
        }
        compound = {
            self.for_loop: 2,
            self.row_loop: 1.5,
            self.product_loop: 0.7,
            self.while_loop: 0.7,
            self.branch: 1.2,
            self.call: 0.8,
        }
        # Each program leaves out many kinds of statement, and so has the others close together.
        self.simple = {kind: w * self.one_of(0.02, 1, 2) for kind, w in simple.items()}
        self.compound = {kind: w * self.one_of(0.02, 0.02, 1, 2) for kind, w in compound.items()}

    def program(self):
        for _ in range(self.random.randint(2, 8)):
            self.statements(1)
            if self.chance(0.04):
                self.attempt(self.early_return)
        self.keep_unread(self.named("v"))
        return Program(self.launch.seed, self.source())

    def attempt(self, writer):
        with suppress(UndefinedError):
            self.first_of(*[writer] * 4)

    def statements(self, count):
        kinds = self.simple | (self.compound if self.depth < DEEPEST else {})
        for kind in self.random.choices(list(kinds), list(kinds.values()), k=count):
            self.attempt(kind)

    # Results.

    def keep(self, value):
        """Stores a value where nothing else does."""
        shape, dtype = self[value].shape, self[value].dtype
        start = self.results.get(dtype, 0)
        require(start + math.prod(shape) <= SHARE, "no room for a result")
        pointers = self.let(f"out_{dtype.name} + {start} + {self.flat(shape)}", "q")
        masks = self.with_shape("m", shape)
        self.store_to(pointers, value, self.recent(masks) if masks and self.chance(0.4) else None)
        self.results[dtype] = start + math.prod(shape)

    def keep_unread(self, values):
        for value in values:
            if value in self.unread:
                self.attempt(lambda value=value: self.keep(value))

    # Simple statements.

    def any_load(self):
        self.load(self.any_shape(), self.any_dtype())

    def any_store(self):
        self.store(self.any_value())

    def barrier(self):
        self.write("tl.debug_barrier()")

    def update_in_place(self):
        """Loads, computes and stores, close to where it loaded."""
        shape, dtype = self.any_shape(), self.any_dtype()
        pointers, mask = self.access(shape, dtype, distinct=True)
        value = self.load_from(pointers, mask)
        if self.chance(0.3):
            self.store(self.exactly(shape, dtype))
        if self.chance(0.7):
            value = self.let(self.combined(value, shape))
        if self.chance(0.7):
            pointers = self.let(f"{pointers} + {self.shift(shape[-1] if shape else 1)}", "p")
        self.store_to(pointers, value, mask if self.chance(0.8) else self.mask(shape))

    def normalize(self):
        """Passes over a masked tile several times, as a softmax does."""
        shape = self.home
        mask = self.mask(shape)
        value = self.numeric(self.load_from(self.pointers(shape, self.any_dtype(), False), mask))
        for _ in range(self.one_of(1, 2)):
            dtype, term = self[value].dtype, value
            if self.chance(0.5):
                term = self.spread(self.let(self.combined(value, shape)), shape)
            if self.chance(0.3):
                term = self.let(f"tl.where({mask}, {term}, {self.literal(dtype)})")
            total = self.cast(self.reduction(term, keep_dims=len(shape) > 1), dtype)
            value = self.let(f"{self.one_of(value, term)} {self.one_of(*'-+*')} {total}")
        self.store_to(self.pointers(shape, self.any_dtype(), True), value, mask)

    def atomic(self):
        dtypes = [each for each in self.dtypes if each.bits >= 32 or each == float16]
        shape, dtype = self.any_shape(), self.one_of(*dtypes)
        kinds = ["add"] if dtype == float16 else ["add", "add", "max", "min", "xchg"]
        kind = self.one_of(*kinds, *([] if dtype.is_real else ["and", "or", "xor", "cas"]))
        keeps_old = self.chance(0.5)
        pointers, mask = self.access(shape, dtype, distinct=keeps_old)
        value = self.exactly(shape, dtype)
        if kind == "cas":
            old = self.load_from(pointers, None)
            self.let(f"tl.atomic_cas({pointers}, {old} & ~({value} & 1), {value})")
            return
        order = self.one_of("relaxed", "acq_rel")
        call = f"tl.atomic_{kind}({pointers}, {value}, mask={mask}, sem='{order}')"
        if not keeps_old:
            self.write(call)
        elif mask:
            self.let(f"tl.where({mask}, {self.let(call, 'q')}, {value})")
        else:
            self.let(call)

    def tally(self):
        """All programs add to the same few cells."""
        value = self.cast(self.any_value(), int32)
        shape = self[value].shape
        cells = f"({self.exactly(shape, int32)} & {self.one_of(0, 7, TALLY - 1)})"
        self.write(f"tl.atomic_add(tally + {cells}, {value}, mask={self.mask(shape)})")

    # Control flow.

    def body(self, write, counter=None, start=None):
        """The lines of a block. In a loop, they are chosen for its first turn."""
        outer = self.depth, self.counters, set(self.variables)
        self.depth += 1
        try:
            with self.aside() as lines:
                if counter:
                    self.counters = [*self.counters, counter]
                if start is not None:
                    for scope in self.scopes:
                        scope.run(f"{counter} = pid * 0 + {start}")
                write()
                inner = [name for name in self.named("v") if name not in outer[2]]
                self.keep_unread(inner if self.chance(0.6) else [])
        finally:
            self.depth, self.counters, _ = outer
        return indented(lines or ["pass"])

    def carried(self):
        """Variables for a block to assign to."""
        names = []
        for _ in range(self.one_of(0, 1, 1, 2, 3)):
            shape, dtype = self.any_shape(), self.any_dtype()
            if names and self.chance(0.4):
                shape, dtype = self[names[-1]].shape, self[names[-1]].dtype
            match self.random.randrange(6):
                case 0 | 1:
                    names.append(self.let(f"copy({self.pointers(shape, dtype, True)})", "p"))
                case 2:
                    names.append(self.let(f"copy({self.offsets(shape, True)})", "i"))
                case _:
                    names.append(self.let(f"copy({self.exactly(shape, dtype)})"))
        return names

    def assign(self, name, peers):
        shape, dtype = self[name].shape, self[name].dtype
        twins = [
            peer
            for peer in peers
            if peer != name
            and (peer[0], self[peer].shape, self[peer].dtype) == (name[0], shape, dtype)
        ]
        if twins and self.chance(0.4):
            self.write(f"{name}, {twins[0]} = {twins[0]}, {name}")
        elif name[0] != "v":
            if name[0] == "p" and self.chance(0.7):
                self.load_from(name, self.mask(shape) if self.chance(0.5) else None)
            varies = shape and self.chance(0.15)
            step = (
                self.lane(shape, self.any_axis(shape)) if varies else self.shift(math.prod(shape))
            )
            self.write(f"{name} += {step}")
        elif len(shape) == 2 and shape[0] == shape[1] and self.chance(0.2):
            self.write(f"{name} = tl.permute({self.let(self.combined(name, shape))}, [1, 0])")
        elif self.chance(0.15):
            self.write(f"{name} = {self.exactly(shape, dtype)}")
        else:
            self.write(f"{name} = {self.combined(name, shape)}")

    def block(self, carried):
        self.statements(self.one_of(0, 1, 1, 2, 3))
        for name in sorted(carried):
            self.attempt(lambda name=name: self.assign(name, carried))
        self.statements(self.one_of(0, 0, 1))

    def finish(self, lines, carried):
        self.write(*lines)
        self.unread += carried
        for name in carried:
            if name[0] == "p" and self.chance(0.5):
                self.attempt(lambda name=name: self.load_from(name, None))

    def for_loop(self):
        carried, counter = self.carried(), self.new_name("t")
        start, stop, step = self.one_of(
            (0, self.random.randint(1, 5), 1),
            (0, f"{self.one_of('n0', 'n1')} // 200", 1),
            ("pid", 6, "stride"),
            (-3, "k0 % 7", 2),
            (4, "n2 // 400", -1),
        )
        body = self.body(lambda: self.block(carried), counter, start)
        self.finish([f"for {counter} in range({start}, {stop}, {step}):", *body], carried)

    def while_loop(self):
        carried, counter = self.carried(), self.let(self.one_of("pid % 7", "k0 % 3", "d0 % 2"), "t")
        test = f"{counter} < {self.one_of(3, 5, 'n0 // 200')}"
        tiles = [n for n in carried if n[0] == "v" and self[n].shape and self[n].dtype == int32]
        if tiles and self.chance(0.6):
            test = f"({test}) & (tl.sum({tiles[0]}, None) % 5 != 0)"

        def write():
            self.block(carried)
            self.write(f"{counter} += {self.one_of(1, 2, 'stride')}")

        self.finish([f"while {test}:", *self.body(write, counter)], carried)

    def accumulation(self, dtype):
        """A way to update a tile, and the reduction that does the same across it."""
        exact = [
            ("{} + {}", "tl.sum({}, {})"),
            ("{1} + {0}", "tl.sum({}, {})"),
            (f"tl.maximum({{}}, {{}}).to({dtype})", "tl.max({}, {})"),
            (f"tl.minimum({{}}, {{}}).to({dtype})", "tl.min({}, {})"),
        ]
        combiners = {"&": "both", "|": "either", "^": "differing", "*": "product"}
        on_integers = [
            (f"{{}} {sign} {{}}", f"tl.reduce({{}}, {{}}, {name})")
            for sign, name in combiners.items()
        ]
        return self.one_of(*exact, *([] if dtype.is_real else on_integers))

    def row_loop(self):
        """Accumulates over a row in blocks, the last of them partial, as Inductor does."""
        shape, stored = self.home, self.any_dtype()
        widens = stored.is_fp8 or stored == int1 or (stored.bits < 32 and self.chance(0.7))
        dtype = (float32 if stored.is_real else int32) if widens else stored
        total = self.let(f"tl.full({list(shape)}, {self.literal(dtype)}, {dtype})")
        if self.chance(0.2):
            total = self.let(f"copy({self.exactly(shape, dtype)})")
        update, reduction = self.accumulation(dtype)
        counter, block = self.new_name("t"), shape[-1]
        length = self.let(f"{self.one_of('n0', 'n1')} * {3 * block} // 1000", "t")
        pointers = self.pointers(shape, stored, distinct=False)

        def write():
            start = self.as_index(counter)
            inside = f"{start} + {self.lane(shape, len(shape) - 1)} < {self.as_index(length)}"
            mask = self.let(inside, "m")
            if self.chance(0.4):
                mask = self.let(f"{mask} & {self.mask(shape)}", "m")
            part = self.cast(self.load_from(self.let(f"{pointers} + {start}", "p"), mask), dtype)
            if self.chance(0.3):
                part = self.let(self.combined(part, shape))
            self.statements(self.one_of(0, 0, 0, 1))
            new = self.combined(total, shape) if self.chance(0.15) else update.format(total, part)
            mask = self.mask(self.one_of(shape, ())) if self.chance(0.2) else mask
            choices = [f"tl.where({mask}, {new}, {total})", f"tl.where({mask}, {total}, {new})"]
            self.write(f"{total} = {self.one_of(new, new, choices[0], *choices)}")

        if self.chance(0.7):
            self.variables.remove(total)  # So that nothing else reads it.
        body = self.body(write, counter, 0)
        self.finish([f"for {counter} in range(0, {length}, {block}):", *body], [total])
        if self.chance(0.75):
            axis = len(shape) - 1 if self.chance(0.8) else self.any_axis(shape)
            self.let(reduction.format(total, axis))
        else:
            self.reduction(total)

    def product_loop(self):
        """The main loop of a matrix product."""
        dtype, result, left, right, shape = self.product_plan()
        total = self.let(f"tl.full({list(shape)}, 0, {result})")
        total = self.let(self.tamed(self.exactly(shape, result))) if self.chance(0.3) else total
        sides = [self.let(self.pointers(side, dtype, False), "p") for side in (left, right)]
        counter, depth = self.new_name("t"), left[-1]
        length = self.let(f"{self.one_of('n0', 'n1')} * {4 * depth} // 1000", "t")

        def write(prepare):
            operands = []
            for pointers, side, axis in zip(sides, (left, right), (-1, -2), strict=True):
                rest = self.as_index(f"({length} - {counter} * {depth})")
                mask = self.let(f"{self.lane(side, len(side) + axis)} < {rest}", "m")
                mask = self.one_of(mask, mask, None, f"{mask} & {self.mask(side)}")
                operands.append(prepare(self.load_from(pointers, mask)))
            self.statements(self.one_of(0, 0, 0, 1))
            if self.chance(0.2):
                self.write(f"{total} = {total} * {self.one_of(2, -1)} + 0")
            if self.chance(0.5):
                self.write(f"{total} = {self.dot_of(*operands, result, total)}")
            else:
                self.write(f"{total} += {self.dot_of(*operands, result)}")
            for pointers in sides:
                self.write(f"{pointers} += {self.one_of(depth, f'{depth} * stride', 7, 'k0')}")

        def loop(prepare):
            body = self.body(lambda: write(prepare), counter, 0)
            turns = f"({length} + {depth - 1}) // {depth}"
            self.finish([f"for {counter} in range(0, {turns}):", *body], [total])

        self.first_of(lambda: loop(str), lambda: loop(self.tamed))

    def branch(self):
        carried = self.carried()
        lines = [f"if {self.condition()}:", *self.body(lambda: self.block(carried))]
        if self.chance(0.6):
            lines += ["else:", *self.body(lambda: self.block(carried[::2]))]
        self.finish(lines, carried)

    def early_return(self):
        """What follows is still evaluated in all programs, also in those that return."""
        test = f"({self.condition()}) & ({self.condition()})"
        body = self.body(lambda: self.statements(1))
        self.lines += [f"if {test}:", *body, "    return"]

    def call(self):
        """A function takes the variables that it uses, under their own names."""
        shape, dtype, name = self.any_shape(), self.any_dtype(), self.new_name("f")

        def write():
            self.statements(self.one_of(1, 2))
            if self.chance(0.5):
                early = self.exactly(shape, dtype)
                test = self.condition()
                self.lines += [f"if {test}:", f"    return {early}"]
                self.statements(1)
            result = self.exactly(shape, dtype)
            self.keep_unread([each for each in self.named("v") if each != result])
            self.lines.append(f"return {result}")
            self.unread = []

        body = self.body(write)
        known = {*self.variables, *self.counters, *NUMBERS, ALIGNED, "pid"}
        inputs = [word for word in words_in("\n".join(body)) if word in known or is_tensor(word)]
        scalars = not shape and all(not self[word].shape for word in inputs)
        decorator = "@triton.jit(noinline=True)" if scalars else "@triton.jit"
        self.define([decorator, f"def {name}({', '.join(inputs)}):", *body])
        self.let(f"{name}({', '.join(inputs)})")
