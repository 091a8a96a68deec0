"""Writes random computations on tiles."""

import itertools
import math

from tests.differential.accesses import MOST_LANES, Accesses
from tests.differential.dtypes import BY_NAME, float16, float32, float64, int1, int8, int32
from tests.differential.tiles import require

# Combiners of `library.py`, with the number of their operands.
COMMUTATIVE = {
    **dict.fromkeys(["wrapping_sum", "product", "either", "both", "differing", "larger"], 1),
    "sum_and_least": 2,
    "best_pair": 2,
    "best_with_totals": 3,
}
ASSOCIATIVE = {"latest_nonzero": 1, "recurrence": 2, "segmented_sum": 2}


def placements(shape, within):
    """The subscripts with which a tile broadcasts to a shape."""
    if not shape:
        return [""]
    return [
        "" if len(shape) == len(within) else f"[{', '.join(marks)}]"
        for axes in itertools.combinations(range(len(within)), len(shape))
        if all(size in (1, within[axis]) for size, axis in zip(shape, axes, strict=True))
        for marks in [[":" if axis in axes else "None" for axis in range(len(within))]]
    ]


class Expressions(Accesses):
    def __init__(self, seed, dtypes):
        super().__init__(seed, dtypes)
        self.home = self.new_shape()

    # Shapes and operands.

    def new_shape(self):
        rank = self.one_of(1, 1, 1, 2, 2, 2, 2, 3, 4)
        long = self.chance(0.5)
        shape = [1 << (self.random.randint(6, 13 - rank) if long else self.random.randint(0, 5))]
        while len(shape) < rank:
            size = 1 << self.random.randint(0, 6 if rank == 2 else 3)
            shape.insert(0, min(size, MOST_LANES // math.prod(shape)))
        if self.chance(0.15):
            self.random.shuffle(shape)
        return tuple(shape)

    def any_shape(self):
        if self.chance(0.1):
            return self.new_shape() if self.chance(0.8) else ()
        if self.named("v") and self.chance(0.4):
            return self[self.recent(self.named("v"))].shape
        return self.home

    def any_value(self):
        if not self.named("v") or self.chance(0.1):
            return self.load(self.any_shape(), self.any_dtype())
        return self.recent(self.named("v"))

    def any_tile(self):
        tiles = [name for name in self.named("v") if self[name].shape]
        return self.recent(tiles) if tiles else self.load(self.home, self.any_dtype())

    def literal(self, dtype):
        if dtype == int1:
            return self.one_of("True", "False")
        if dtype.is_real:
            infinities = [] if dtype.is_fp8 else ["float('-inf')"]
            return self.one_of("0.0", "0.0", "0.0", "1.0", "-2.0", "0.5", "3.0", *infinities)
        low, high = dtype.limits
        return str(self.one_of(0, 0, 1, 2, 3, 7, 100, max(low, -1), max(low, -5), low, high))

    def cast(self, value, dtype):
        source = self[value].dtype
        if source == dtype:
            return value
        if (source.is_fp8 and (dtype.is_fp8 or not dtype.is_real)) or (
            dtype.is_fp8 and not source.is_real
        ):
            return self.cast(self.cast(value, float32), dtype)
        return self.first_of(
            lambda: self.let(f"{value}.to({dtype})"),
            lambda: self.let(f"{self.tamed(value)}.to({dtype})"),
            lambda: self.let(f"{self.tamed(value)}.to(tl.int32).to({dtype})"),
        )

    def tamed(self, value):
        """Reals become small whole numbers, which convert and add up exactly."""
        dtype = self[value].dtype
        if dtype.is_fp8:
            return self.let(f"small({value}.to(tl.float32)).to({dtype})")
        return self.let(f"small({value})") if dtype.is_real else value

    def numeric(self, value):
        dtype = self[value].dtype
        return self.cast(value, float32 if dtype.is_fp8 else int32 if dtype == int1 else dtype)

    def integral(self, value):
        value = self.numeric(value)
        return self.cast(value, int32) if self[value].dtype.is_real else value

    def operand(self, shape, dtype):
        """A variable that broadcasts to the shape."""
        letters = "v" if self.chance(0.85) else "vmij"
        known = [name for name in self.named(letters) if placements(self[name].shape, shape)]
        if known and self.chance(0.75):
            value = self.recent(known)
            subscript = self.one_of(*placements(self[value].shape, shape))
            return self.cast(self.let(value + subscript) if subscript else value, dtype)
        if self.chance(0.6):
            if self.chance(0.3):
                shape = tuple(self.one_of(1, size) for size in shape)
            return self.cast(self.load(shape, dtype if dtype in self.dtypes else int32), dtype)
        if shape and self.chance(0.6):
            index = self.one_of(self.strided, self.unravelled)(shape, distinct=False)
            return self.cast(self.let(index), dtype)
        return self.let(f"tl.full({list(shape)}, {self.literal(dtype)}, {dtype})")

    def spread(self, value, shape):
        if self[value].shape == shape:
            return value
        return self.let(f"tl.broadcast_to({value}, {list(shape)})")

    def exactly(self, shape, dtype):
        return self.spread(self.operand(shape, dtype), shape)

    # Lane by lane.

    def comparison(self, shape):
        a = self.numeric(self.operand(shape, self.any_dtype()))
        dtype = self[a].dtype
        b = self.literal(dtype) if self.chance(0.4) else self.operand(shape, dtype)
        return f"{a} {self.one_of('<', '<=', '>', '>=', '==', '!=')} {b}"

    def combined(self, a, shape):
        """The source of a result with the type of `a`, from it and other operands."""
        dtype = self[a].dtype
        b = self.operand(shape, dtype)
        if dtype.is_fp8 or self.chance(0.15):
            a, b = self.one_of((a, b), (b, a))
            return f"tl.where({self.mask(shape)}, {a}, {b})"
        if dtype == int1:
            return self.one_of(f"{a} & {b}", f"{a} | {b}", f"{a} ^ {b}", f"{a} == {b}", f"~{a}")
        extremum = self.one_of("tl.maximum", "tl.minimum")
        forms = [f"{a} + {b}", f"{a} + {b}", f"{a} - {b}", f"{b} - {a}", f"{a} * {b}"]
        forms += [f"{extremum}({a}, {b}).to({dtype})", f"{a} * {self.literal(dtype)} + {b}"]
        if self.plain():
            return self.one_of(*forms)
        if not dtype.is_real:
            divisor = self.one_of(
                f"tl.where(({b} == 0) | (~{b} == 0), 3, {b})", self.one_of(1, 2, 3, 7, 16, 100)
            )
            forms = [f"{a} {sign} {b}" for sign in "&|^"] + [f"~{a}", f"-{a}", f"tl.abs({a})"]
            forms += [f"{a} {sign} {divisor}" for sign in ("//", "%")]
            forms += [f"{a} {sign} ({b} & {dtype.bits - 1})" for sign in ("<<", ">>")]
            forms += [f"{a} {sign} {self.random.randrange(dtype.bits)}" for sign in ("<<", ">>")]
            if dtype.name in ("uint32", "uint64"):
                forms += [f"tl.umulhi({a}, {b})"]
            return self.one_of(*forms)
        # Some releases of Triton negate by subtracting from 0, which only the sign of 0 shows.
        forms = [f"-{a} + 0.0", f"tl.abs({a})", f"({a} / {b}).to({dtype})"][: 2 + (dtype.bits > 16)]
        forms += [f"{extremum}({a}, {b}, propagate_nan=tl.PropagateNan.ALL).to({dtype})"]
        if dtype.bits > 16:
            forms += [f"tl.floor({a})", f"tl.ceil({a})", f"coarse_exp({a})"]
        if dtype == float32:
            forms += [f"tl.sqrt_rn(tl.abs({a}))", f"tl.div_rn({a}, {b})", f"coarse_exp({a} - {b})"]
            forms += [f"tl.fma({a}, {a}, {a})"]
        return self.one_of(*forms)

    def elementwise(self):
        shape = self.any_shape()
        value = self.operand(shape, self[self.any_value()].dtype)
        for _ in range(self.one_of(1, 1, 2, 5)):
            value = self.let(self.combined(value, shape))
        return value

    def conversion(self):
        value = self.any_value()
        source = self[value].dtype
        twins = [each for each in self.allowed if each.bits == source.bits and each != int1]
        if source != int1 and self.chance(0.25):
            return self.let(f"{value}.to({self.one_of(*twins)}, bitcast=True)")
        return self.cast(value, self.one_of(*self.allowed))

    # Across lanes.

    def rearrangement(self):
        x = self.any_tile()
        shape, dtype = self[x].shape, self[x].dtype
        rank, lanes = len(shape), math.prod(shape)
        match self.random.randrange(8):
            case 0 | 1 if rank > 1:
                return self.let(f"tl.permute({x}, {self.random.sample(range(rank), rank)})")
            case 2 if lanes < MOST_LANES:
                function = self.one_of("interleave", "join" if rank < 4 else "interleave")
                return self.let(f"tl.{function}({x}, {self.exactly(shape, dtype)})")
            case 3 if shape[-1] > 1:
                pairs = [*shape[:-1], shape[-1] // 2, 2]
                x = x if shape[-1] == 2 else f"tl.reshape({x}, {pairs})"
                return self.one_of(*self.let_all(2, f"tl.split({x})"))
            case 4:
                axis = self.any_axis(shape)
                size = min(1 << self.random.randrange(8), MOST_LANES * shape[axis] // lanes)
                picks = (*shape[:axis], self.one_of(size, shape[axis]), *shape[axis + 1 :])
                index = f"{self.exactly(picks, int32)} & {shape[axis] - 1}"
                return self.let(f"tl.gather({x}, {index}, {axis})")
            case 5 if rank < 4 and lanes < MOST_LANES:
                grown = list(shape)
                size = min(1 << self.random.randint(1, 5), MOST_LANES // lanes)
                grown.insert(self.random.randint(0, rank), size)
                placed = self.let(x + self.one_of(*placements(shape, grown)))
                return self.spread(placed, tuple(grown))
        doublings = lanes.bit_length() - 1
        cuts = sorted(self.random.randint(0, doublings) for _ in range(self.random.randrange(4)))
        sizes = [1 << (b - a) for a, b in itertools.pairwise([0, *cuts, doublings])]
        return self.let(f"tl.reshape({x}, {sizes})")

    def ordering(self):
        """Triton unrolls these into many reductions, so their rows are short."""
        x = self.numeric(self.any_tile())
        shape = self[x].shape
        if len(shape) == 1 and self.chance(0.5):
            bins = 1 << self.random.randint(1, 7)
            mask = f", mask={self.spread(self.mask(shape), shape)}" if self.chance(0.5) else ""
            return self.let(f"tl.histogram({self.cast(x, int32)} & {bins - 1}, {bins}{mask})")
        axis = self.any_axis(shape)
        require(1 < shape[axis] <= 16 and math.prod(shape) <= 512, "too long to compile")
        if axis < len(shape) - 1 or self.chance(0.3):
            return self.let(f"tl.flip({x}, {axis})")
        return self.with_tame_fallback(x, f"tl.sort({{}}, descending={self.chance(0.5)})")

    def with_tame_fallback(self, x, form):
        return self.first_of(
            lambda: self.let(form.format(x)), lambda: self.let(form.format(self.tamed(x)))
        )

    def with_combiner(self, x, function, combiners, axis, option):
        combiner = self.one_of(*combiners)
        first = self.integral(x)
        shape, dtype = self[first].shape, self[first].dtype
        operands = [first]
        for _ in range(1, combiners[combiner]):
            other = dtype if combiner == "recurrence" else self.any_dtype()
            operands.append(self.integral(self.exactly(shape, other)))
        if combiner in ("product", "recurrence"):
            operands[0] = self.let(f"{first} | 1")
        tiles = f"({', '.join(operands)})" if len(operands) > 1 else operands[0]
        call = f"tl.{function}({tiles}, {axis}, {combiner}, {option})"
        return self.one_of(*self.let_all(len(operands), call))

    def reduction(self, x=None, keep_dims=None):
        x = self.numeric(x or self.any_tile())
        axis = self.any_axis(self[x].shape)
        option = f"keep_dims={self.chance(0.4) if keep_dims is None else keep_dims}"
        if self.chance(0.25):
            return self.with_combiner(x, "reduce", COMMUTATIVE, axis, option)
        functions = ["sum", "sum", "sum", "max", "max", "min", "argmax", "argmin"]
        function = self.one_of(*functions, "sum" if self[x].dtype.is_real else "xor_sum")
        if not function.startswith("arg") and self.chance(0.1):
            axis = None
        return self.with_tame_fallback(x, f"tl.{function}({{}}, {axis}, {option})")

    def scan(self):
        x = self.numeric(self.any_tile())
        axis, option = self.any_axis(self[x].shape), f"reverse={self.chance(0.3)}"
        if self.chance(0.6):
            combiners = self.one_of(COMMUTATIVE, ASSOCIATIVE)
            return self.with_combiner(x, "associative_scan", combiners, axis, option)
        dtype = self[x].dtype
        return self.with_tame_fallback(x, f"tl.cumsum({{}}, {axis}, {option}).to({dtype})")

    def product_plan(self):
        """The type of a `dot`'s operands and of its result, and their three shapes."""
        names = ["int8", "float16", "bfloat16", "float64", "float8e4nv", "float8e5"]
        dtype = self.one_of(*[BY_NAME[n] for n in names if BY_NAME[n] in self.allowed])
        dtype = float32 if self.chance(0.5) else dtype
        result = {int8: int32, float64: float64}.get(dtype, float32)
        result = float16 if dtype == float16 and self.chance(0.2) else result
        batch = (self.one_of(1, 2, 4),) if self.chance(0.15) else ()
        sizes = (4, 16, 16, 32) if batch else (1, 2, 8, 16, 16, 32, 32, 64, 64)
        m, n, k = (self.one_of(*sizes) for _ in range(3))
        if len(self.home) == 2 and not batch and max(self.home) <= 64 and self.chance(0.6):
            m, n = self.home
            k = self.one_of(k, n)
        if dtype not in self.dtypes:
            self.dtypes.append(dtype)
        return dtype, result, (*batch, m, k), (*batch, k, n), (*batch, m, n)

    def dot_of(self, a, b, result, accumulator=None):
        operands = ", ".join([a, b, accumulator] if accumulator else [a, b])
        return f"tl.dot({operands}, input_precision='ieee', out_dtype={result})"

    def dot(self):
        dtype, result, left, right, shape = self.product_plan()
        a = self.exactly(left, dtype)
        if len(right) == 2 and self.chance(0.3):
            b = self.let(f"tl.permute({self.exactly(right[::-1], dtype)}, [1, 0])")
        else:
            b = self.exactly(right, dtype)
        operands = [a, b, *([self.exactly(shape, result)] if self.chance(0.5) else [])]

        def write(a, b, accumulator=None):
            return self.let(self.dot_of(a, b, result, accumulator))

        return self.first_of(lambda: write(*operands), lambda: write(*map(self.tamed, operands)))
