#include "runtime/compiler/simt/steps.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Analysis/TopologicalSortUtils.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/Matchers.h>

#include "runtime/compiler/analysis/view.h"
#include "runtime/compiler/lowering/emitter.h"

namespace gems::compiler::simt {

using namespace mlir;

namespace {

Amount operator+(const Amount& a, const Amount& b) {
  if (!a.exact || !b.exact) return {std::min(a.zeros, b.zeros)};
  return Amount::of(static_cast<std::int64_t>(static_cast<std::uint64_t>(*a.exact) + *b.exact));
}

Amount operator*(const Amount& a, const Amount& b) {
  if (a.is_zero() || b.is_zero()) return Amount::of(0);
  if (!a.exact || !b.exact) return {std::min(a.zeros + b.zeros, Amount::kAllZeros)};
  return Amount::of(static_cast<std::int64_t>(static_cast<std::uint64_t>(*a.exact) * *b.exact));
}

Amount either(const Amount& a, const Amount& b) {
  return a == b ? a : Amount{std::min(a.zeros, b.zeros)};
}

Steps uniform(Value model, Amount amount, bool is_natural) {
  Steps steps{.first = amount, .is_natural = is_natural};
  steps.by_bit.assign(std::popcount(bits_of(model)), Amount::of(0));
  return steps;
}

/// Any element of the tile.
Amount any_of(const Steps& x) {
  const bool is_uniform = llvm::all_of(x.by_bit, [](const Amount& step) { return step.is_zero(); });
  return is_uniform ? x.first : Amount{x.zeros()};
}

Steps zip(const Steps& x, const Steps& y, Amount (*both)(const Amount&, const Amount&)) {
  Steps steps{.first = both(x.first, y.first), .is_natural = x.is_natural && y.is_natural};
  for (const auto [a, b] : llvm::zip(x.by_bit, y.by_bit)) steps.by_bit.push_back(both(a, b));
  return steps;
}

Steps sum(const Steps& x, const Steps& y) { return zip(x, y, operator+); }

Steps product(const Steps& x, const Steps& y) {
  Steps steps{.first = x.first * y.first, .is_natural = x.is_natural && y.is_natural};
  for (const auto [a, b] : llvm::zip(x.by_bit, y.by_bit)) {
    steps.by_bit.push_back(a * any_of(y) + b * any_of(x));
  }
  return steps;
}

/// Bits that move `x` only between two neighbouring multiples of a power of two that divides `n`.
struct Stretch {
  Bits bits = 0;
  int zeros = 0;

  Stretch(const Steps& x, const Steps& n) {
    for (zeros = std::min({x.first.zeros, n.zeros(), kMaxIndexBits}); zeros > 0; --zeros) {
      std::int64_t room = std::int64_t{1} << zeros;
      bits = 0;
      for (const auto [bit, step] : llvm::enumerate(x.by_bit)) {
        if (step.zeros >= zeros) continue;
        const bool is_known = step.exact > 0 && n.by_bit[bit].is_zero();
        room -= is_known ? std::min(step.exact.value_or(0), room) : room;
        bits |= only(static_cast<Bit>(bit));
      }
      if (room > 0) return;
    }
    bits = 0;
  }
};

/// `result`, given that it changes with `x` only where that reaches a multiple of `n`.
Steps level_in_stretches(Steps result, const Steps& x, const Steps& n) {
  for (const Bit bit : list_of(Stretch(x, n).bits)) result.by_bit[bit] = Amount::of(0);
  return result;
}

Steps remainder(Steps result, const Steps& x, const Steps& n) {
  const Stretch stretch(x, n);
  result.first = {stretch.zeros};
  for (auto [bit, step] : llvm::enumerate(result.by_bit)) {
    if ((stretch.bits >> bit & 1) != 0) {
      step = x.by_bit[bit];
    } else if (!step.is_zero()) {
      step = {stretch.zeros};
    }
  }
  result.is_natural = x.is_natural;
  return result;
}

/// Whether it is a program's number, or a count from it, or what dividing that gives or leaves.
bool is_part_of_program_id(Value value) {
  if (auto loop = scf::getForInductionVarOwner(value)) {
    return is_part_of_program_id(loop.getLowerBound());
  }
  Operation* op = value.getDefiningOp();
  if (isa_and_present<arith::DivSIOp, arith::RemSIOp, arith::ExtSIOp>(op)) {
    return is_part_of_program_id(op->getOperand(0));
  }
  return isa_and_present<tt::ProgramIdOp>(op);
}

Steps comparison(arith::CmpIPredicate how, Steps result, const Steps& x, const Steps& y) {
  using enum arith::CmpIPredicate;
  if (how == eq || how == ne) return result;
  const bool bounds_x = how == slt || how == ult || how == sge || how == uge;
  return level_in_stretches(std::move(result), bounds_x ? x : y, bounds_x ? y : x);
}

Steps viewed(Value result, const Steps& source) {
  Steps steps = uniform(result, source.first, source.is_natural);
  for (auto [step, bit] : llvm::zip(steps.by_bit, source_bits(result))) {
    if (bit != kNoBit) step = source.by_bit[bit];
  }
  return steps;
}

/// What holds for any element-wise operation: it changes only where an operand does.
void blur_where_it_changes(Steps& result, const Steps& operand) {
  for (auto [step, other] : llvm::zip(result.by_bit, operand.by_bit)) {
    if (!other.is_zero()) step = {};
  }
}

/// Each element is that of `a` or of `b`, and the choice may change wherever `chooser` does.
Steps one_of(const Steps& a, const Steps& b, const Steps& chooser) {
  Steps steps = zip(a, b, either);
  for (auto [step, choice] : llvm::zip(steps.by_bit, chooser.by_bit)) {
    if (!choice.is_zero()) step = {std::min(a.zeros(), b.zeros())};
  }
  return steps;
}

/// Narrow integers do wrap round.
Steps within_type(Steps steps, Type element) {
  if (!element.isInteger() || element.getIntOrFloatBitWidth() >= 32) return steps;
  const auto width = static_cast<int>(element.getIntOrFloatBitWidth());
  const auto blur = [&](Amount& amount) {
    if (!amount.is_zero()) amount = {std::min(amount.zeros, width)};
  };
  blur(steps.first);
  llvm::for_each(steps.by_bit, blur);
  steps.is_natural = false;
  return steps;
}

/// One number for each dimension, or for a scalar; empty if the hint is missing or malformed.
SmallVector<int> hinted_zeros(Attribute hint, Value value) {
  SmallVector<APInt> numbers;
  if (const auto one = dyn_cast_if_present<IntegerAttr>(hint)) numbers.push_back(one.getValue());
  if (const auto many = dyn_cast_if_present<DenseIntElementsAttr>(hint)) {
    llvm::append_range(numbers, many);
  }
  if (numbers.size() != std::max<std::size_t>(tt::shape_of(value).size(), 1)) return {};
  return llvm::map_to_vector(numbers, [](const APInt& number) {
    return number.isZero() ? 0 : static_cast<int>(number.countr_zero());
  });
}

/// Adds what `tl.max_constancy`, `tl.max_contiguous` and `tl.multiple_of` promise.
void trust_hints(Steps& steps, Value value, DictionaryAttr hints) {
  if (!hints || hints.empty()) return;
  const bool is_pointer = isa<tt::PointerType>(getElementTypeOrSelf(value));
  const std::int64_t unit = is_pointer ? bytes_behind(value) : 1;
  const auto raise = [](Amount& amount, int zeros) {
    if (amount.zeros < zeros) amount = {zeros};
  };
  const auto divisors = hinted_zeros(hints.get("tt.divisibility"), value);
  if (!tt::is_tile(value)) {
    if (!divisors.empty()) raise(steps.first, divisors[0]);
    return;
  }
  for (const auto& [name, step] : {std::pair("tt.constancy", 0L), {"tt.contiguity", unit}}) {
    for (const auto [dim, length] : llvm::enumerate(hinted_zeros(hints.get(name), value))) {
      for (const auto [place, bit] : llvm::enumerate(list_of(bits_of(value, dim)))) {
        if (std::cmp_less(place, length)) steps.by_bit[bit] = Amount::of(step << place);
      }
    }
  }
  // The promise is for the start of each run, and the author may know of longer runs than we do.
  const BitList run = steps.run(unit);
  if (run.empty() && !divisors.empty() && value.getDefiningOp<tt::LoadOp>()) {
    const int zeros = *llvm::min_element(divisors);  // Loaded offsets form no runs.
    raise(steps.first, zeros);
    for (Amount& step : steps.by_bit) raise(step, zeros);
  }
  for (const auto [dim, promised] : llvm::enumerate(divisors)) {
    if (run.empty() || (set_of(run) & ~bits_of(value, dim)) != 0) continue;
    const int zeros = std::min(promised, log2_of(unit << run.size()));
    raise(steps.first, zeros);
    for (const Bit bit : list_of(bits_of(value) & ~set_of(run))) raise(steps.by_bit[bit], zeros);
  }
}

}  // namespace

std::int64_t bytes_behind(Value pointers) {
  return bytes_of(getElementTypeOrSelf(tt::pointee_of(pointers.getType())));
}

int Steps::zeros(Bits clear) const {
  int least = first.zeros;
  for (const auto [bit, step] : llvm::enumerate(by_bit)) {
    if ((clear >> bit & 1) == 0) least = std::min(least, step.zeros);
  }
  return least;
}

BitList Steps::run(std::int64_t unit) const {
  BitList bits;
  for (;; unit *= 2) {
    const auto* found = llvm::find(by_bit, Amount::of(unit));
    if (found == by_bit.end()) return bits;
    bits.push_back(static_cast<Bit>(found - by_bit.begin()));
  }
}

StepAnalysis::StepAnalysis(tt::FuncOp kernel) {
  for (const BlockArgument parameter : kernel.getArguments()) {
    Steps steps;
    trust_hints(steps, parameter, kernel.getArgAttrDict(parameter.getArgNumber()));
    known_[parameter] = steps;
  }
  visit(kernel.getBody());
}

Steps StepAnalysis::of(Value value) const {
  if (const auto found = known_.find(value); found != known_.end()) return found->second;
  Steps unknown;
  unknown.by_bit.resize(std::popcount(bits_of(value)));
  return unknown;
}

Contiguity StepAnalysis::contiguity_of(const Access& access) const {
  const Steps pointers = of(access.pointer);
  const std::int64_t size = bytes_behind(access.pointer);
  Contiguity found{.run = pointers.run(size)};
  for (const auto [place, bit] : llvm::enumerate(found.run)) {
    const std::int64_t bytes = size << (place + 1);
    if (bytes > kWidestAccess || (access.mask && !of(access.mask).by_bit[bit].is_zero())) break;
    if (pointers.zeros(set_of(ArrayRef(found.run).take_front(place + 1))) < log2_of(bytes)) break;
    ++found.vector_bits;
  }
  return found;
}

std::optional<std::int64_t> StepAnalysis::distance(Value pointers, Bit bit) const {
  return has_hinted_runs_ ? std::nullopt : of(pointers).by_bit[bit].exact;
}

void StepAnalysis::visit(Region& region) {
  if (region.empty()) return;
  for (Block* block : getBlocksSortedByDominance(region)) {
    for (Operation& op : *block) visit(&op);
  }
}

void StepAnalysis::visit(Operation* op) {
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    const Steps begin = of(loop.getLowerBound());
    known_[loop.getInductionVar()] = {
        .first = {std::min(begin.first.zeros, of(loop.getStep()).first.zeros)},
        .is_natural = begin.is_natural && !loop.getUnsignedCmp()};
    admit(loop.getRegionIterArgs(), loop.getInitArgs());
    do {
      visit(loop.getRegion());
    } while (admit(loop.getRegionIterArgs(), loop.getYieldedValues()));
    admit(loop.getResults(), loop.getRegionIterArgs());
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    admit(loop.getBeforeArguments(), loop.getInits());
    do {
      visit(loop.getBefore());
      admit(loop.getAfterArguments(), loop.getConditionOp().getArgs());
      visit(loop.getAfter());
    } while (admit(loop.getBeforeArguments(), loop.getYieldOp().getOperands()));
    admit(loop.getResults(), loop.getAfterArguments());
  } else if (isa<scf::IfOp, scf::ExecuteRegionOp>(op)) {
    for (Region& region : op->getRegions()) {
      visit(region);
      for (auto yield : region.getOps<scf::YieldOp>()) admit(op->getResults(), yield.getOperands());
    }
  } else {
    has_hinted_runs_ |= op->hasAttr("tt.contiguity") || op->hasAttr("tt.constancy");
    for (const OpResult result : op->getResults()) {
      Steps steps = derive(result);
      if (!isa<arith::RemSIOp, arith::RemUIOp>(op)) {
        trust_hints(steps, result, op->getRawDictionaryAttrs());
      }
      known_[result] = within_type(std::move(steps), getElementTypeOrSelf(result));
    }
  }
}

bool StepAnalysis::admit(ValueRange values, ValueRange sources) {
  bool loses = false;
  for (const auto [value, source] : llvm::zip(values, sources)) {
    const Steps other = of(source);
    Steps& steps = known_.try_emplace(value, other).first->second;
    const Steps common = zip(steps, other, either);
    loses |= common != steps;
    steps = common;
  }
  return loses;
}

Steps StepAnalysis::derive(OpResult result) const {
  Operation* op = result.getOwner();
  const auto x = [&] { return of(op->getOperand(0)); };
  const auto y = [&] { return of(op->getOperand(1)); };
  const auto times = [&](const Steps& steps, std::int64_t factor) {
    return product(steps, uniform(result, Amount::of(factor), factor >= 0));
  };
  if (APInt number; matchPattern(result, m_ConstantInt(&number))) {
    return uniform(result, Amount::of(number.getSExtValue()), number.isNonNegative());
  }
  if (is_view(op) || isa<tt::ReshapeOp>(op)) {
    return viewed(result, x());
  }

  Steps plain = uniform(result, {}, isa<tt::ProgramIdOp, tt::NumProgramsOp>(op));
  if (!is_lanewise(op) || isa<tt::LoadOp>(op)) {
    llvm::fill(plain.by_bit, Amount());
    return plain;
  }
  for (const Value operand : op->getOperands()) blur_where_it_changes(plain, of(operand));

  return llvm::TypeSwitch<Operation*, Steps>(op)
      .Case([&](tt::MakeRangeOp range) {
        const std::int64_t start = range.getStartAttr().getInt();
        Steps steps = uniform(result, Amount::of(start), start >= 0);
        for (auto [bit, step] : llvm::enumerate(steps.by_bit)) step = Amount::of(1L << bit);
        return steps;
      })
      .Case([&](arith::AddIOp) { return sum(x(), y()); })
      .Case([&](arith::SubIOp) { return sum(x(), times(y(), -1)); })
      .Case([&](arith::MulIOp) { return product(x(), y()); })
      .Case([&](tt::AddPtrOp) { return sum(x(), times(y(), bytes_behind(result))); })
      .Case([&](arith::ShLIOp) {
        const std::int64_t count = any_of(y()).exact.value_or(-1);
        return count >= 0 && count < 31 ? times(x(), std::int64_t{1} << count) : plain;
      })
      .Case<arith::ExtSIOp, tt::IntToPtrOp, tt::PtrToIntOp>([&](auto) { return x(); })
      .Case([&](arith::TruncIOp) {
        Steps steps = x();
        if (steps.first.exact > INT32_MAX) steps.is_natural = false;
        return steps;
      })
      .Case(
          [&](tt::BitcastOp) { return getElementTypeOrSelf(result).isIntOrFloat() ? plain : x(); })
      .Case([&](arith::ExtUIOp) { return x().is_natural ? x() : plain; })
      .Case<arith::DivSIOp, arith::DivUIOp>([&](auto) {
        // Kernels find their tile by dividing their number by counts, of which we know no sign.
        const bool is_count = !y().first.exact && is_part_of_program_id(op->getOperand(0));
        plain.is_natural = x().is_natural && (y().is_natural || is_count);
        return x().is_natural ? level_in_stretches(plain, x(), y()) : plain;
      })
      .Case<arith::RemSIOp, arith::RemUIOp>([&](auto) {
        // Authors promise that `rows % M` is contiguous whatever M is. Only the sign is believed.
        const bool is_natural = x().is_natural || op->hasAttr("tt.contiguity");
        return is_natural ? remainder(plain, x(), y()) : plain;
      })
      .Case([&](arith::CmpIOp test) { return comparison(test.getPredicate(), plain, x(), y()); })
      .Case<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp>(
          [&](auto) { return one_of(x(), y(), plain); })
      .Case([&](arith::SelectOp choice) { return one_of(y(), of(choice.getFalseValue()), x()); })
      .Default(plain);
}

}  // namespace gems::compiler::simt
