"""Writes random offsets, masks, loads and stores."""

import math

from tests.differential.draft import Draft
from tests.differential.dtypes import BY_NAME, float32, int1, int32, int64
from tests.differential.program import ALIGNED, DIVISORS, FRACTIONS, SHARE, SHIFTS, STRIDE

# A GPU has registers for a tile of this size.
MOST_LANES = 4096


def along(axis, rank):
    """The subscript that puts a row along one axis of a tile."""
    axes = ", ".join(":" if each == axis else "None" for each in range(rank))
    return f"[{axes}]" if rank > 1 else ""


class Accesses(Draft):
    def __init__(self, seed, dtypes):
        super().__init__(seed)
        self.allowed = dtypes
        # With few types and places, tiles often meet, and accesses often overlap.
        self.dtypes = [self.one_of(int32, float32), *self.random.sample(dtypes, self.one_of(1, 2))]
        self.anchor = self.one_of(1024, 1024, 1027)
        self.index_type = int64 if int64 in dtypes and self.chance(0.3) else int32
        self.plainness = self.one_of(0.3, 0.6, 0.9)
        self.counters = []

    def plain(self):
        """Whether to write what most kernels do, which is what the fast paths are for."""
        return self.chance(self.plainness)

    def any_dtype(self):
        return self.one_of(*self.dtypes)

    def with_shape(self, letter, shape):
        return [name for name in self.named(letter) if self[name].shape == shape]

    # Indices.

    def as_index(self, source):
        return source if self.index_type == int32 else f"{source}.to({self.index_type})"

    def lane(self, shape, axis):
        return self.as_index(f"tl.arange(0, {shape[axis]})") + along(axis, len(shape))

    def any_axis(self, shape):
        return len(shape) - 1 if self.chance(0.55) else self.random.randrange(len(shape))

    def flat(self, shape):
        terms = [
            self.lane(shape, axis) + (f" * {step}" if step > 1 else "")
            for axis in range(len(shape))
            for step in [math.prod(shape[axis + 1 :])]
        ]
        return f"({' + '.join(terms)})" if terms else self.as_index("(pid * 0)")

    def shift(self, length):
        """A small number that is the same in all lanes."""
        if self.counters and self.chance(0.6):
            step = self.one_of(1, 3, min(length, 512))
            return self.as_index(f"({self.one_of(*self.counters)} * {step})")
        if self.chance(0.4):
            return self.as_index(self.one_of(*SHIFTS, ALIGNED, f"(pid * {min(length, 256)})"))
        return str(self.one_of(0, 1, -1, 2, -3, 8, 15, 16, -16, 17, min(length, 512) - 1, 64))

    def limit(self, length):
        if self.chance(0.25):
            return str(self.random.randint(0, length + 1))
        fraction = self.one_of(*FRACTIONS)
        return self.as_index(ALIGNED if self.chance(0.1) else f"({fraction} * {length} // 1000)")

    def divisor(self):
        if self.chance(0.4):
            return self.as_index(self.one_of(*DIVISORS, ALIGNED))
        return str(self.one_of(1, 2, 3, 4, 5, 8, 12, 16, 24, 32, 50, 64, 96, 128, 197))

    def strided(self, shape, distinct):
        order = list(reversed(range(len(shape))))
        if self.chance(0.3):
            self.random.shuffle(order)
        step, terms = self.one_of(1, 1, 1, 1, 1, 2, 3, -1, STRIDE), []
        for axis in order:
            stride = step if distinct or self.chance(0.85) else self.one_of(0, 1, 2)
            stride = stride if isinstance(stride, int) else self.as_index(f"({stride})")
            terms.insert(0, self.lane(shape, axis) + ("" if stride == 1 else f" * {stride}"))
            pitch = shape[axis] + self.one_of(0, 0, 1, 5)
            if isinstance(step, str):
                step = f"{step} * {pitch}"
            else:
                step = f"{STRIDE} + {abs(step) * pitch}" if self.chance(0.3) else abs(step) * pitch
            step = f"({step})" if isinstance(step, str) else step
        return " + ".join(terms)

    def unravelled(self, shape, distinct):
        """Splits a counter into coordinates with // and %, as Inductor does."""
        axis = self.any_axis(shape)
        whole = self.chance(0.5)
        counter = self.flat(shape) if whole else self.lane(shape, axis)
        x = self.let(f"{counter} + {self.shift(shape[axis])}", "j")
        n, m = self.divisor(), self.divisor()
        forms = [
            f"{x} % {n} + ({n} + {self.one_of(0, 1, 7)}) * ({x} // {n})",
            f"{x} // {n} + {self.one_of(7, 32, 65)} * ({x} % {n})",
            f"{x} % {n} + {n} * ({x} // ({n} * {m})) + 41 * ({x} // {n} % {m})",
        ]
        if not distinct:
            forms += [f"{x} % {n}", f"{x} // {n}", f"{x} // {n} % {m}", f"{x} % {n} // {m}"]
            forms += [f"{x} % {n} % {m}", f"{x} * 2 % {n}", f"(40 - {x}) // {n}", f"{x} % -{n}"]
            forms += [f"tl.where({x} % {n} < 0, {x} % {n} + {n}, {x} % {n})"]
        others = [
            f" + {self.lane(shape, other)} * {self.one_of(1, 19, 2 * shape[axis])}"
            for other in range(len(shape))
            if other != axis and not whole
        ]
        return self.one_of(*forms) + "".join(others)

    def scattered(self, shape, distinct):
        flat, lanes = self.flat(shape), math.prod(shape)
        if distinct or self.chance(0.3):
            return self.one_of(
                f"({flat} ^ {self.random.randrange(lanes)})",
                f"({flat} * {self.one_of(3, 5, 17)} & {lanes - 1})",
                f"{lanes} - {flat}",
                f"({flat} << 1)",
                f"tl.where({flat} < {self.limit(lanes)}, {flat}, {flat} + 5)",
                *([] if distinct else [f"({flat} >> 1)", f"({flat} & -4)", f"({flat} | 1)"]),
            )
        if self.chance(0.5):
            return f"({self.operand(shape, self.index_type)} & 1023) + {flat} * 0"
        rows = self.operand((*shape[:-1], 1), self.index_type)
        return f"({rows} & 7) * {min(shape[-1], 1024)} + {flat}"

    def offsets(self, shape, distinct):
        known = self.with_shape("i", shape)
        if known and self.chance(0.5):
            return self.recent(known)
        if not shape:
            return self.let(self.as_index(self.one_of(*SHIFTS, "pid")), "i")
        if self.plain():
            pattern = self.flat(shape) if self.chance(0.5) else self.strided(shape, True)
        else:
            pattern = self.one_of(self.strided, self.unravelled, self.scattered)(shape, distinct)
        return self.let(pattern, "i")

    def pointers(self, shape, dtype, distinct):
        known = [name for name in self.with_shape("p", shape) if self[name].dtype == dtype]
        length = shape[-1] if shape else 1
        if known and self.chance(0.5):
            old = self.recent(known)
            if self.chance(0.4):
                return old
            if self.chance(0.1):
                other = self.recent(known)
                return self.let(f"tl.where({self.mask(shape)}, {old}, {other})", "p")
            return self.let(f"{old} + {self.shift(length)}", "p")
        start = f"{self.one_of('a', 'b')}_{dtype.name} + {self.anchor}"
        integers = [each for each in self.dtypes if not each.is_real and each not in (int1, dtype)]
        if integers and not dtype.is_real and dtype != int1 and self.chance(0.15):
            start = f"(a_{self.one_of(*integers).name} + 1024).to(tl.pointer_type({dtype}))"
        if self.chance(0.5):
            start += f" + {self.shift(length)}"
        return self.let(f"{start} + {self.offsets(shape, distinct)}", "p")

    # Masks.

    def threshold(self, shape):
        axis = self.any_axis(shape)
        counter, length = self.lane(shape, axis), shape[axis]
        if self.chance(0.3):
            counter = f"{counter} + {self.shift(length)}"
        if self.plain():
            return f"{counter} < {self.limit(length)}"
        limit = self.limit(length)
        match self.random.randrange(10):
            case 0:
                counter, limit = self.flat(shape), self.limit(math.prod(shape))
            case 1 | 2:
                limit = f"{self.lane(shape, self.any_axis(shape))} + {self.shift(length)}"
            case 3:
                counter = f"({counter}) {self.one_of('%', '//')} {self.divisor()}"
                limit = self.limit(self.one_of(4, 16, 64))
            case 4:
                counter = self.one_of(f"({counter}) * 2", f"{length} - ({counter})")
            case 5:
                across = tuple(1 if each == axis else size for each, size in enumerate(shape))
                limit = f"({self.operand(across, self.index_type)} & {2 * length - 1})"
            case 6:
                narrow = BY_NAME[self.one_of("uint32", "int16", "int8", "uint8")]
                counter = f"({counter}).to({narrow})"
                limit = f"({self.one_of(*FRACTIONS)} * {length} // 1000).to({narrow})"
            case 7:
                high = self.index_type.limits[1] - self.random.randrange(2 * length)
                counter, limit = f"{counter} + {high}", self.one_of(limit, high)
        sides = (counter, limit) if self.chance(0.7) else (limit, counter)
        return f" {self.one_of('<', '<', '<=', '>', '>=', '==', '!=')} ".join(map(str, sides))

    def condition(self):
        """A scalar."""
        scalars = [name for name in self.named("v") if not self[name].shape]
        if scalars and self.chance(0.4):
            return f"({self.cast(self.recent(scalars), int32)} & 2) == 0"
        counters = [f"{name} % 2 == {self.one_of(0, 1)}" for name in ("pid", *self.counters)]
        return self.one_of(*counters, f"{self.one_of(*FRACTIONS)} > 400", "k0 < k1", "d0 != 16")

    def mask(self, shape):
        known = self.with_shape("m", shape) + self.with_shape("m", shape[-1:])
        known += self.with_shape("m", (1,) * (len(shape) - 1) + shape[-1:]) if shape else []
        if known and self.chance(0.6):
            return self.recent(known)
        if not shape:
            return self.let(self.condition(), "m")
        if self.plain():
            count = self.random.randint(1, len(shape))
            return self.let(" & ".join(f"({self.threshold(shape)})" for _ in range(count)), "m")
        match self.random.randrange(7):
            case 0:
                source = f"~{self.mask(shape)}"
            case 1 | 2:
                source = f"{self.mask(shape)} {self.one_of(*'&&|^')} ({self.threshold(shape)})"
            case 3:
                source = f"{self.mask(shape)} & ({self.condition()})"
            case 4:
                source = self.comparison(shape)
            case _:
                source = self.threshold(shape)
        return self.let(source, "m")

    # Loads and stores.

    def access(self, shape, dtype, distinct):
        """Pointers, and a mask or None."""
        if shape and self.chance(0.08):
            # The lanes that are masked off lie outside the tensor.
            flat, limit = self.flat(shape), self.limit(math.prod(shape))
            offsets, mask = self.one_of(
                (f"({SHARE} - {limit}) + {flat}", f"{flat} < {limit}"),
                (f"({flat} - {limit})", f"{flat} >= {limit}"),
                (f"tl.where({flat} < {limit}, {flat}, {1 << 30})", f"{flat} < {limit}"),
            )
            return self.let(f"a_{dtype.name} + {offsets}", "q"), self.let(mask, "m")
        pointers = self.pointers(shape, dtype, distinct)
        return pointers, self.mask(shape) if self.chance(0.65) else None

    def load_from(self, pointers, mask):
        shape, dtype = self[pointers].shape, self[pointers].dtype
        arguments = [pointers]
        if mask:
            arguments.append(f"mask={mask}")
            if self.chance(0.7):
                other = self.literal(dtype) if self.chance(0.8) else self.operand(shape, dtype)
                arguments.append(f"other={other}")
        if self.chance(0.05):
            arguments.append(self.one_of("volatile=True", "eviction_policy='evict_last'"))
        return self.let(f"tl.load({', '.join(arguments)})")

    def load(self, shape, dtype):
        return self.load_from(*self.access(shape, dtype, distinct=False))

    def store_to(self, pointers, value, mask):
        value = self.cast(value, self[pointers].dtype)
        self.write(f"tl.store({pointers}, {value}{f', mask={mask}' if mask else ''})")

    def store(self, value):
        dtype = self[value].dtype if self[value].dtype in self.dtypes else self.any_dtype()
        pointers, mask = self.access(self[value].shape, dtype, distinct=True)
        self.store_to(pointers, value, mask)
