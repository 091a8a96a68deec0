#include "runtime/compiler/cpu/extents.h"

#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/Dominance.h>
#include <mlir/IR/Matchers.h>

#include "runtime/compiler/cpu/mask_bounds.h"

namespace gems::compiler {

using namespace mlir;

namespace {

/// The parts of a mask that change along no loop but `loop`.
SmallVector<View> conditions_along(Program& program, const View& mask, int loop) {
  return llvm::filter_to_vector(conjuncts_of(program, mask), [&](const View& condition) {
    return llvm::all_of(condition.loops, [&](int other) {
      return other == loop || other == View::kFixed ||
             program.lanes.along(condition, other) == Lanes::uniform;
    });
  });
}

MaskBounds bounds_along(Program& program, const View& condition, int loop, std::int64_t length) {
  std::size_t loops = loop + 1;
  for (const std::int8_t each : condition.loops) loops = std::max<std::size_t>(loops, each + 1);
  Cursor start(program, Values(loops, program.emit.index(0)), 1, {.axis = loop});
  return bounds_of(program, start, condition, loop, length);
}

/// Follows one dimension of a tile to the stores that it ends in.
class Demand {
 public:
  explicit Demand(Program& program) : program_(program) {}

  /// False if a use wants every lane.
  bool follow(Value tile, int dim) {
    if (!seen_.insert({tile, dim}).second) return true;
    if (auto carried = dyn_cast<BlockArgument>(tile)) {
      auto loop = dyn_cast<scf::ForOp>(carried.getOwner()->getParentOp());
      if (!loop || !follow(loop.getTiedLoopResult(carried), dim)) return false;
      loops_.push_back(loop);
    }
    return llvm::all_of(tile.getUses(), [&](OpOperand& use) { return follow(use, dim); });
  }

  bool follow(tt::StoreOp store, int dim) {
    if (!store.getMask()) return false;
    SmallVector<Limit> own;
    for (const View& condition : conditions_along(program_, View::of(store.getMask()), dim)) {
      const Limit limit{condition.value, condition.dim_of(dim)};
      if (limit.second >= 0 && (limits_.empty() || llvm::is_contained(limits_, limit))) {
        own.push_back(limit);
      }
    }
    limits_ = own;
    return !limits_.empty();
  }

  Value extent(std::int64_t length, Operation* here) {
    Value extent = program_.emit.index(length);
    for (const auto& [condition, dim] : limits_) {
      if (!is_known(condition, here)) continue;
      extent =
          program_.emit.min(extent, bounds_along(program_, View::of(condition), dim, length).live);
    }
    return extent;
  }

 private:
  /// A condition of every store so far, and which of its dimensions is the one that is followed.
  using Limit = std::pair<Value, int>;

  bool follow(OpOperand& use, int dim) {
    Operation* op = use.getOwner();
    const auto operand = static_cast<int>(use.getOperandNumber());
    if (auto store = dyn_cast<tt::StoreOp>(op)) {
      return use.get() != store.getMask() && follow(store, dim);
    }
    if (auto dot = dyn_cast<tt::DotOp>(op)) {
      const auto rank = static_cast<int>(dot.getType().getRank());
      const bool is_summed = operand < 2 && dim == rank - 1 - operand;
      return !is_summed && follow(dot.getResult(), dim);
    }
    if (auto reduce = dyn_cast<tt::ReduceOp>(op)) {
      const auto axis = static_cast<int>(reduce.getAxis());
      return dim != axis && llvm::all_of(op->getResults(), [&](Value result) {
               return follow(result, dim > axis ? dim - 1 : dim);
             });
    }
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      return follow(loop.getTiedLoopRegionIterArg(&use), dim);
    }
    if (auto loop = dyn_cast<scf::ForOp>(op->getParentOp()); loop && isa<scf::YieldOp>(op)) {
      return follow(loop.getRegionIterArgs()[operand], dim);
    }
    return is_lanewise(op) && isMemoryEffectFree(op) &&
           llvm::all_of(op->getResults(), [&](Value result) {
             return follow(result, View::of(result).operand(use.get()).loops[dim]);
           });
  }

  /// Whether it can be evaluated `here`, and is the same in each turn that the tile is carried to.
  bool is_known(Value condition, Operation* here) const {
    const DominanceInfo dominance;
    bool known = true;
    program_.walk(View::of(condition), [&](const View& view) {
      Value value = view.value;
      Operation* op = value.getDefiningOp();
      const auto is_inside = [&](scf::ForOp loop) {
        return loop.getRegion().isAncestor(value.getParentRegion());
      };
      known &= program_.holds(value)
                   ? dominance.properlyDominates(value, here) && llvm::none_of(loops_, is_inside)
                   : is_lanewise(op) && isMemoryEffectFree(op);
    });
    return known;
  }

  Program& program_;
  DenseSet<std::pair<Value, int>> seen_;
  SmallVector<Limit> limits_;
  SmallVector<scf::ForOp> loops_;
};

Values extents_of(Program& program, Value tile, Operation* here,
                  function_ref<bool(Demand&, int dim)> follow) {
  Values extents;
  for (auto [dim, length] : llvm::enumerate(tt::shape_of(tile))) {
    Demand demand(program);
    const bool is_limited = length > 1 && follow(demand, static_cast<int>(dim));
    extents.push_back(is_limited ? demand.extent(length, here) : program.emit.index(length));
  }
  return extents;
}

}  // namespace

Values wanted_extents(Program& program, Value tile, Operation* here) {
  return extents_of(program, tile, here,
                    [&](Demand& demand, int dim) { return demand.follow(tile, dim); });
}

Values stored_extents(Program& program, tt::StoreOp store) {
  return extents_of(program, store.getPointer(), store,
                    [&](Demand& demand, int dim) { return demand.follow(store, dim); });
}

std::optional<View> load_behind(const Program& program, Value tile) {
  View view = View::of(tile);
  while (!program.holds(view.value)) {
    Operation* op = view.value.getDefiningOp();
    if (isa<tt::LoadOp>(op)) return view;
    if (!isa<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp, tt::TransOp>(op)) break;
    view = view.operand(op->getOperand(0));
  }
  return std::nullopt;
}

SmallVector<View> contiguous_pointers(Program& program, const View& tile, int axis) {
  SmallVector<View> found;
  program.walk(tile, [&](const View& view) {
    auto load = view.value.getDefiningOp<tt::LoadOp>();
    if (!load || program.holds(view.value)) return;
    const View pointers = view.operand(load.getPointer());
    if (program.lanes.along(pointers, axis) == Lanes::affine) found.push_back(pointers);
  });
  return found;
}

bool is_zero(Value tile) {
  return matchPattern(tile, m_Zero()) || matchPattern(tile, m_AnyZeroFloat());
}

Value nonzero_extent(Program& program, Value tile, int dim) {
  const std::int64_t length = tt::shape_of(tile)[dim];
  Value extent = program.emit.index(length);
  const std::optional<View> view = load_behind(program, tile);
  if (!view) return extent;
  auto load = view->value.getDefiningOp<tt::LoadOp>();
  if (!load.getMask() || (load.getOther() && !is_zero(load.getOther()))) return extent;
  for (const View& condition : conditions_along(program, view->operand(load.getMask()), dim)) {
    if (condition.dim_of(dim) < 0) continue;
    extent = program.emit.min(extent, bounds_along(program, condition, dim, length).live);
  }
  return extent;
}

Interior::Interior(Program& program, ArrayRef<std::int64_t> shape, ArrayRef<View> tiles)
    : program_(program) {
  for (const std::int64_t length : shape) extents.push_back(program.emit.index(length));
  program.walk(tiles, [&](const View& view) {
    auto load = view.value.getDefiningOp<tt::LoadOp>();
    if (!load || !load.getMask() || program.holds(view.value)) return;
    for (const View& condition : conjuncts_of(program, view.operand(load.getMask()))) {
      const auto bounds_dim = [&](int dim) {
        if (conditions_along(program, condition, dim).empty()) return false;
        const MaskBounds bounds = bounds_along(program, condition, dim, shape[dim]);
        extents[dim] = program.emit.min(extents[dim], bounds.full);
        conditions_.append(bounds.conditions);
        return !bounds.conditions.empty();
      };
      has_other_conditions |= llvm::none_of(llvm::seq(static_cast<int>(shape.size())), bounds_dim);
    }
  });
}

Value Interior::read(const View& tile, const Values& position, int axis, int width,
                     bool is_inside) const {
  // Counted from the start of a row, neighbouring reads share most of their address.
  Values origin = position;
  origin[axis] = program_.emit.index(0);
  Cursor start(program_, origin, 1, {.axis = axis});
  std::map<View, Value> origins;
  for (const View& pointers : contiguous_pointers(program_, tile, axis)) {
    origins[pointers] = start.at(pointers);
  }
  Cursor cursor(program_, position, width, {.axis = axis, .origins = &origins});
  if (is_inside) {
    for (const View& condition : conditions_) cursor.assume(condition, true);
  }
  return cursor.lanes(tile);
}

}  // namespace gems::compiler
