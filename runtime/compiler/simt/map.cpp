// A map calls a function of scalars on each element of its tiles.

#include "runtime/compiler/simt/program.h"

namespace gems::compiler::simt {

using namespace mlir;

namespace {

// Which elements form a pack is left open, so each is packed with itself.
Values call_on_packs(tt::MapOp op, const Values& elements, function_ref<Values(Values)> call) {
  const std::size_t pack = op.getPack();
  Values arguments;
  for (const Value element : elements) arguments.append(pack, element);
  const Values packs = call(arguments);
  return llvm::map_to_vector(llvm::seq(op->getNumResults()),
                             [&](std::size_t result) { return packs[result * pack]; });
}

/// All threads call the function together, on one element after the other, and so can halt.
Tiles map_in_turn(Program& program, tt::MapOp op, const Tiles& sources) {
  WorkGroup& group = program.group;
  const Layout layout = sources[0].layout;
  const Value mine = group.index_in(layout.threads);
  const auto buffers = program.shared.allocate(llvm::map_to_vector(
      sources, [](const Tile& tile) { return Arrangement(tile.registers[0].getType(), {}); }));
  const auto indices = indices_within(layout.registers);

  const auto turn = [&](Value index, Values results) {
    const auto is_at = [&](Bits own) {
      return group.compare(WorkGroup::Predicate::eq, group.add(mine, own), index);
    };
    group.touch(buffers[0].memory, /*writes=*/true);
    for (const Bits own : indices) {
      group.when(group.both(group.is_owner(layout.threads), is_at(own)), [&] {
        for (const auto [buffer, tile] : llvm::zip(buffers, sources)) {
          group.write(buffer.address, tile.at(own));
        }
      });
    }
    group.touch(buffers[0].memory, /*writes=*/false);
    const Values found = call_on_packs(
        op,
        llvm::map_to_vector(buffers, [&](const Buffer& one) { return one.read(group, {}).at(0); }),
        [&](const Values& arguments) {
          return program.lower_function(op.getFunction(), arguments);
        });
    for (auto [number, result] : llvm::enumerate(results)) {
      result = group.select(is_at(indices[number % indices.size()]), found[number / indices.size()],
                            result);
    }
    return results;
  };
  Values all;
  for (const Type type : op.getResultTypes()) {
    all.append(indices.size(), group.zero(group.held_as(type)));
  }
  const Value begin = group.word(0);
  all = group.loop(begin, group.word(layout.all() + 1), 1, all, turn);
  return llvm::map_to_vector<2>(llvm::seq(op->getNumResults()), [&](std::size_t result) {
    return Tile{layout, Values(ArrayRef(all).slice(result * indices.size(), indices.size()))};
  });
}

}  // namespace

void emit_map(Program& program, tt::MapOp op) {
  const Tiles sources = program.tiles(op.getSources());
  const auto holds = [&](auto found) {
    return op.walk([](decltype(found)) { return WalkResult::interrupt(); }).wasInterrupted();
  };
  Tiles results;
  // Only what lower-reports has added can update memory.
  if (holds(tt::AtomicRMWOp())) {
    results = map_in_turn(program, op, sources);
  } else {
    if (holds(tt::LoadOp())) program.group.touch(kGlobalMemory, /*writes=*/false);
    results = tiles_from(sources[0].layout, [&](Bits index) {
      return call_on_packs(op, elements_at(sources, index), [&](const Values& arguments) {
        return program.call_apart(op, arguments);
      });
    });
  }
  for (const auto [result, tile] : llvm::zip(op->getResults(), results)) program.hold(result, tile);
}

}  // namespace gems::compiler::simt
