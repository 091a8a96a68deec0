#include "ops/pointwise/generator.h"

#include "ops/common/reference.h"
#include "ops/common/tiles.h"
#include "ops/common/types.h"
#include "ops/pointwise/promotion.h"

namespace gems::ops::pointwise {
namespace {

void evaluate(const Call& call, std::span<const Argument> operands, const Formula& formula) {
  std::vector<double> reals(operands.size());
  std::vector<std::uint64_t> integers(operands.size());
  for_each_index(call.out->shape(), [&](const Dims& index) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Tensor* tensor = operands[i].tensor();
      const Scalar given = tensor ? element(*tensor, index) : *operands[i].number();
      const Scalar value = round_to(read_as(operands[i], call.type, widened(call.type)), given);
      reals[i] = value.to_double();
      integers[i] = value.to_int();
    }
    const Scalar result = is_floating(call.type) ? Scalar(formula.on_reals(reals.data()))
                                                 : Scalar(formula.on_integers(integers.data()));
    set_element(*call.out, index, round_to(call.type, result));
  });
}

}  // namespace

Operator generate(std::string_view schema, const Formula& formula) {
  return generate(schema, [formula](const Call&) { return formula; });
}

Operator generate(std::string_view schema, const std::function<Formula(const Call&)>& choose) {
  Operator op{.schema = Schema(schema), .in_place = InPlace::on_any, .knobs = {kTileKnob}};
  std::size_t promoted = 0;
  std::vector<std::string> coefficients;
  for (const ParameterInfo& parameter : op.schema.parameters()) {
    const ParameterKind kind = parameter.kind;
    if (kind == ParameterKind::tensor || kind == ParameterKind::operand) ++promoted;
    if (kind == ParameterKind::number) coefficients.push_back(parameter.name);
  }
  const std::size_t arity = promoted + coefficients.size();

  op.prepare = [=](const Call& call) {
    Result result = broadcast_and_promote(call, call.arguments.first(promoted));
    if (!choose(call).on_integers) require_real(call, "The input", result.works_in);
    for (std::size_t i = promoted; i < arity; ++i) {
      check_coefficient(call, coefficients[i - promoted], call.number(i), result.works_in);
    }
    return result;
  };
  op.generic = [=](const Call& call, const tl::Launcher& launcher) {
    launch(call, launcher, call.arguments.first(arity), choose(call).kernel, widened(call.type));
  };
  op.reference = [=](const Call& call) {
    evaluate(call, call.arguments.first(arity), choose(call));
  };
  return op;
}

}  // namespace gems::ops::pointwise
