// The portable product. Both factors go to shared memory with the depth outermost. For each term, a
// thread then reads a piece of a column of `a` and of a row of `b`, and adds their outer product to
// its block.

#include "runtime/compiler/simt/axes.h"
#include "runtime/compiler/simt/matrix_dot.h"

namespace gems::compiler::simt {

using namespace mlir;

namespace {

/// One turn of the loop over the depth has about this many multiply-adds.
constexpr std::size_t kWorkInATurn = 64;

/// One factor, in the type of the sums.
struct Side : Axes {
  Tile tile;
  BitList own;  ///< The rows of `a`, or the columns of `b`.
  BitList of_result;

  Side(Program& program, tt::DotOp op, Value factor, StringRef names, Type sum)
      : Axes(factor, names),
        tile(program.tile(factor)),
        own(m.empty() ? n : m),
        of_result(from_result(op)) {
    for (Value& element : tile.registers) element = program.group.resize(element, sum);
  }

  /// With only the lowest `depth_bits`.
  Arrangement arrange(Type sum, std::size_t depth_bits) const {
    BitList order = own;
    order.append(k.begin(), k.begin() + depth_bits);
    order.append(batch);
    // A factor that comes with its depth contiguous is written down the columns.
    const bool is_across = !k.empty() && k[0] == 0 && own.size() >= 4;
    return {sum, order, own.size(), is_across ? 16 / bytes_of(sum) : 0};
  }

  Slice slice(std::size_t depth_bits, Bits number) const {
    const Bits bits = set_of(ArrayRef(k).drop_front(depth_bits));
    return {bits, number * (bits & -bits)};
  }

  /// What this thread needs of one term.
  Tile read(WorkGroup& group, const Buffer& buffer, const Layout& result, Value term) const {
    const std::int64_t stride = k.empty() ? 0 : buffer.arrangement.offset(only(k[0]));
    return buffer.read(group,
                       {result.threads.mapped(of_result), mapped(result.registers, of_result)},
                       group.mul(term, stride));
  }
};

}  // namespace

void emit_dot(Program& program, tt::DotOp op) {
  if (const auto product = matrix_product(program, op)) {
    emit_matrix_dot(program, op, *product);
    return;
  }
  WorkGroup& group = program.group;
  const Type type = op.getType().getElementType();
  const Type sum = group.widened(type);
  const Side a(program, op, op.getA(), "mk", sum);
  const Side b(program, op, op.getB(), "kn", sum);
  const Layout layout = program.plan.of(op);
  Values sums = program.tile(op.getC(), layout).registers;
  for (Value& each : sums) each = group.resize(each, sum);

  std::size_t depth_bits = a.k.size();
  const auto arrangements = [&] {
    return std::array{a.arrange(sum, depth_bits), b.arrange(sum, depth_bits)};
  };
  while (depth_bits > 0 && !program.shared.has_room_for(arrangements())) --depth_bits;
  const auto buffers = program.shared.allocate(arrangements());

  const std::size_t terms = std::size_t{1} << depth_bits;
  const auto unrolled =
      static_cast<int>(std::min(terms, std::clamp<std::size_t>(kWorkInATurn / sums.size(), 1, 4)));
  const auto add_terms = [&](Value first, Values next) {
    for (const int later : llvm::seq(unrolled)) {
      const Value term = group.add(first, later);
      const Tile left = a.read(group, buffers[0], layout, term);
      const Tile right = b.read(group, buffers[1], layout, term);
      for (auto [index, each] : llvm::zip(indices_within(layout.registers), next)) {
        each = group.multiply_add(left.at(mapped(index, a.of_result)),
                                  right.at(mapped(index, b.of_result)), each);
      }
    }
    return next;
  };
  for (const Bits number : llvm::seq(Bits{1} << (a.k.size() - depth_bits))) {
    group.touch(buffers[0].memory, /*writes=*/true);
    buffers[0].write(group, a.tile, a.slice(depth_bits, number));
    buffers[1].write(group, b.tile, b.slice(depth_bits, number));
    group.touch(buffers[0].memory, /*writes=*/false);
    const Value begin = group.word(0);
    sums =
        group.loop(begin, group.word(static_cast<std::int64_t>(terms)), unrolled, sums, add_terms);
  }
  for (Value& each : sums) each = group.resize(each, type);
  program.hold(op, Tile{layout, sums});
}

}  // namespace gems::compiler::simt
