// The one kernel that serves every pointwise operator.

#include "ops/common/tiles.h"
#include "ops/pointwise/generator.h"
#include "ops/pointwise/promotion.h"
#include "runtime/core/elements.h"

namespace gems::ops::pointwise {
namespace {

/// A tensor or a number.
struct Input {
  std::variant<Strided, tl::Value> source;
  DType read_as;
};

/// A kernel parameter for the operands.
struct Inputs : std::vector<Input> {
  struct Given {
    const Call& call;
    std::span<const Argument> operands;
    const Tiling& tiling;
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
struct gems::tl::detail::Parameter<gems::ops::pointwise::Inputs> {
  using Inputs = ops::pointwise::Inputs;

  static void bind(Binding& binding, const Inputs::Given& given) {
    binding.add_length(given.operands.size());
    for (std::size_t i = 0; i < given.operands.size(); ++i) {
      const DType type = ops::pointwise::read_as(given.operands[i], given.call.type, given.working);
      const Scalar* number = given.operands[i].number();
      binding.add_constant(type);
      binding.add_constant(number != nullptr);
      if (number) {
        binding.add_number(is_floating(type) ? *number : round_to(type, *number), given.working);
      } else {
        Parameter<ops::Strided>::bind(binding, given.tiling[i + 1]);
      }
    }
  }

  static Inputs read(KeyReader& key) {
    Inputs inputs;
    for (auto left = key.length(); left > 0; --left) {
      const auto type = key.constant<DType>();
      if (key.constant<bool>()) {
        inputs.push_back({key.argument(), type});
      } else {
        inputs.push_back({Parameter<ops::Strided>::read(key), type});
      }
    }
    return inputs;
  }
};

namespace gems::ops::pointwise {
namespace {

void apply_formula(const Tiles& tiles, const Strided& out, const Inputs& inputs,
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
  for (const auto& [source, type] : inputs) {
    const auto* tensor = std::get_if<Strided>(&source);
    const tl::Value value = tensor ? tile.load(*tensor) : std::get<tl::Value>(source);
    x.push_back(value.to(type).to(types.working));
  }
  tile.store(out, formula(x).to(types.promoted));
}

}  // namespace

void launch(const Call& call, const tl::Launcher& launcher, std::span<const Argument> operands,
            Formula::Kernel formula, DType working) {
  Tensors tensors{call.out};
  for (std::size_t i = 0; i < operands.size(); ++i) tensors.at(i + 1) = operands[i].tensor();
  const Tiling tiling = Tiling::of_elements(call, tensors);
  launcher.launch(tl::Kernel(call.op, apply_formula, tl::Overlap::lanewise),
                  {tiling.row_blocks() * tiling.column_blocks()}, tiling, tiling[0],
                  Inputs::Given{call, operands, tiling, working}, formula,
                  Types{call.type, working});
}

}  // namespace gems::ops::pointwise
