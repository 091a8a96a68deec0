// The one kernel that serves every pointwise operator.

#include "ops/common/tiles.h"
#include "ops/pointwise/generator.h"
#include "runtime/core/elements.h"

namespace gems::ops::pointwise {
namespace {

/// A kernel parameter for the operands: each a tensor or a number.
struct Operands : std::vector<std::variant<Strided, tl::Value>> {
  struct Given {
    std::span<const Argument> arguments;
    const Tiling& tiling;
    DType type;
    DType working;
  };
};

struct Types {
  DType promoted;
  DType working;
};

}  // namespace
}  // namespace gems::ops::pointwise

template <>
struct gems::tl::detail::Parameter<gems::ops::pointwise::Operands> {
  using Operands = ops::pointwise::Operands;

  static void bind(Binding& binding, const Operands::Given& given) {
    binding.add_length(given.arguments.size());
    for (std::size_t slot = 0; const Argument& argument : given.arguments) {
      const Scalar* number = argument.number();
      binding.add_constant(number != nullptr);
      ++slot;
      if (number) {
        binding.add_number(is_floating(given.type) ? *number : round_to(given.type, *number),
                           given.working);
      } else {
        Parameter<ops::Strided>::bind(binding, given.tiling[slot]);
      }
    }
  }

  static Operands read(KeyReader& key) {
    Operands operands;
    for (auto left = key.length(); left > 0; --left) {
      if (key.constant<bool>()) {
        operands.emplace_back(key.argument());
      } else {
        operands.emplace_back(Parameter<ops::Strided>::read(key));
      }
    }
    return operands;
  }
};

namespace gems::ops::pointwise {
namespace {

void apply_formula(const Tiles& tiles, const Strided& out, const Operands& operands,
                   tl::Const<Formula::Kernel> formula, tl::Const<Types> types) {
  tl::Value across = tl::program_id(0).to(tl::index_type());
  tl::Value down = tl::full({}, 0, tl::index_type());
  if (!tiles.rows.sizes.empty()) {
    const tl::Value blocks_in_row = (tiles.columns.count() - 1) / tiles.block.columns + 1;
    down = across / blocks_in_row;
    across = across % blocks_in_row;
  }
  const RowBlock rows(tiles, down);
  const Tile tile(rows, across * tiles.block.columns);

  tl::Values x;
  for (const auto& operand : operands) {
    const auto* tensor = std::get_if<Strided>(&operand);
    tl::Value value = tensor ? tile.load(*tensor) : std::get<tl::Value>(operand);
    if (!is_floating(value.type())) value = value.to(types.promoted);
    x.push_back(value.to(types.working));
  }
  tile.store(out, formula(x).to(types.promoted));
}

}  // namespace

void launch(const Call& call, const tl::Launcher& launcher, std::span<const Argument> operands,
            Formula::Kernel formula, DType working) {
  Tensors tensors{call.out};
  for (std::size_t i = 0; i < operands.size(); ++i) tensors.at(i + 1) = operands[i].tensor();
  const Tiling tiling = Tiling::of_elements(tensors);
  launcher.launch(tl::Kernel(call.op, apply_formula, tl::Overlap::lanewise),
                  {tiling.row_blocks() * tiling.column_blocks()}, tiling, tiling[0],
                  Operands::Given{operands, tiling, call.type, working}, formula,
                  Types{call.type, working});
}

}  // namespace gems::ops::pointwise
