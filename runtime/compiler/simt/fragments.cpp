#include "runtime/compiler/simt/fragments.h"

#include "runtime/compiler/simt/axes.h"
#include "runtime/compiler/simt/shared_memory.h"

namespace gems::compiler::simt {

using namespace mlir;

namespace {

bool holds(Axes axes, const MatrixInstruction::Fragment& fragment) {
  return !llvm::is_contained(axes.find(fragment.lanes), kNoBit) &&
         !llvm::is_contained(axes.find(fragment.registers), kNoBit);
}

std::optional<MatrixInstruction::Factors> factors_of(tt::DotOp product) {
  using enum MatrixInstruction::Factors;
  const Type factor = getElementTypeOrSelf(product.getA());
  const Type sum = getElementTypeOrSelf(product.getC());
  if (bytes_of(sum) > kWordBytes || factor != getElementTypeOrSelf(product.getB())) return {};
  if (sum.isInteger()) return factor.isInteger(8) ? std::optional(i8) : std::nullopt;
  if (factor.isF16()) return f16;
  if (factor.isBF16()) return bf16;
  if (factor.isF32() && product.getInputPrecision() == tt::Precision::k_tf32) return tf32;
  return {};
}

/// Terms may be summed in any order, so any bits of the depth can be those that the lanes give.
/// These are the best, in the order of the lanes, as bits of the left factor.
BitList depth_in_lanes(tt::DotOp product, const MatrixInstruction& instruction, const Gpu& gpu,
                       const Threads& held) {
  Axes left(product.getA(), "mk");
  const Bits depth = set_of(left.k);
  BitList usual;
  BitList present;
  bool is_in_place = true;
  for (const auto [wanted, bit] : llvm::zip(left.find(instruction.a.lanes), held)) {
    if ((only(wanted) & depth) == 0) {
      is_in_place &= wanted == bit;
      continue;
    }
    is_in_place &= (only(bit) & depth) != 0;
    usual.push_back(wanted);
    present.push_back(bit);
  }
  if (is_in_place) return present;
  // A lane that reads for itself then finds a whole vector of its terms side by side.
  const std::int64_t size = bytes_of(getElementTypeOrSelf(product.getA()));
  while (!gpu.loads_matrices && size << usual.front() < kWidestAccess &&
         usual.back() < left.k.back()) {
    for (Bit& bit : usual) ++bit;
  }
  return usual;
}

/// For each bit of the depth as the instructions count it, its place in the tiles' depth.
BitList order_of_depth(tt::DotOp product, const MatrixInstruction& instruction, BitList in_lanes) {
  Axes left(product.getA(), "mk");
  const Bits of_lanes = set_of(left.find(instruction.a.lanes));
  BitList others = list_of(set_of(left.k) & ~set_of(in_lanes));
  BitList order;
  for (const Bit bit : llvm::reverse(left.k)) {
    order.insert(order.begin(), ((only(bit) & of_lanes) != 0 ? in_lanes : others).pop_back_val());
  }
  return order;
}

Factor factor_of(tt::DotOp product, bool is_left, const MatrixInstruction::Fragment& fragment,
                 const Layout& result, ArrayRef<Bit> depth_order) {
  Value operand = is_left ? product.getA() : product.getB();
  Axes axes(operand, is_left ? "mk" : "kn");
  axes.k = llvm::map_to_vector<kMaxIndexBits>(depth_order, [&](Bit at) { return axes.k[at]; });
  for (; operand != untransposed(operand); operand = operand.getDefiningOp()->getOperand(0)) {
    const BitList map = source_bits(operand);
    for (Bit& bit : llvm::concat<Bit>(axes.m, axes.n, axes.k, axes.batch)) bit = map[bit];
  }

  Factor factor{.tile = operand, .from_result = axes.from_result(product)};
  Threads threads = result.threads.mapped(factor.from_result);
  llvm::copy(axes.find(fragment.lanes), threads.begin());
  factor.layout = Layout::of(threads, bits_of(operand));

  const BitList registers = axes.find(fragment.registers);
  const int in_word = log2_of(kWordBytes / bytes_of(getElementTypeOrSelf(operand)));
  factor.packed.assign(registers.begin(), registers.begin() + in_word);
  factor.words.assign(registers.begin() + in_word, registers.end());
  llvm::copy_if(axes.k, std::back_inserter(factor.steps), [&](Bit bit) {
    return (only(bit) & factor.layout.registers & ~set_of(registers)) != 0;
  });
  return factor;
}

}  // namespace

const MatrixInstruction* instruction_for(tt::DotOp product, const Gpu& gpu) {
  // Both factors must fit shared memory whole.
  const std::int64_t bytes = bytes_in(product.getA()) + bytes_in(product.getB());
  if (bytes + kAllSmallBuffers > gpu.shared_bytes) return nullptr;
  for (const MatrixInstruction& instruction : gpu.matrix_instructions) {
    if (instruction.factors == factors_of(product) &&
        holds({product.getA(), "mk"}, instruction.a) &&
        holds({product.getB(), "kn"}, instruction.b)) {
      return &instruction;
    }
  }
  return nullptr;
}

Layout layout_of_sums(tt::DotOp product, const MatrixInstruction& instruction, GroupShape group,
                      bool by_rows) {
  Axes axes(product, "mn");
  BitList order = axes.find(instruction.sums.lanes);
  const Bits in_instruction = set_of(order) | set_of(axes.find(instruction.sums.registers));
  order.append(axes.batch);
  // Halving the longer side leaves each sub-group the squarest block, which reads the least.
  const auto can_halve = [&](const BitList& side) {
    return !side.empty() && (only(side.back()) & in_instruction) == 0;
  };
  while (can_halve(axes.m) || can_halve(axes.n)) {
    const bool halves_rows =
        can_halve(axes.m) && (by_rows || axes.m.size() >= axes.n.size() || !can_halve(axes.n));
    order.push_back((halves_rows ? axes.m : axes.n).pop_back_val());
  }
  order.truncate(std::min<std::size_t>(order.size(), group.thread_bits));
  std::sort(order.begin() + group.lane_bits, order.end());
  return Layout::dealt(order, bits_of(product), group.thread_bits);
}

Value untransposed(Value value) {
  while (auto trans = value.getDefiningOp<tt::TransOp>()) value = trans->getOperand(0);
  return value;
}

std::optional<MatrixProduct> MatrixProduct::of(tt::DotOp product, const Gpu& gpu,
                                               const Layout& result, const Threads& left) {
  const MatrixInstruction* instruction = instruction_for(product, gpu);
  if (!instruction) return std::nullopt;
  Axes axes(product, "mn");
  const BitList lanes = axes.find(instruction->sums.lanes);
  const BitList sums = axes.find(instruction->sums.registers);
  if (!std::equal(lanes.begin(), lanes.end(), result.threads.begin()) ||
      (set_of(sums) & ~result.registers) != 0) {
    return std::nullopt;
  }
  const BitList depth =
      order_of_depth(product, *instruction, depth_in_lanes(product, *instruction, gpu, left));
  return MatrixProduct{
      .instruction = static_cast<std::size_t>(instruction - gpu.matrix_instructions.data()),
      .factors = {factor_of(product, /*is_left=*/true, instruction->a, result, depth),
                  factor_of(product, /*is_left=*/false, instruction->b, result, depth)},
      .sums = sums};
}

}  // namespace gems::compiler::simt
