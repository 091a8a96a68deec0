// Makes a pointwise operator from a scalar expression.
#pragma once

#include <span>

#include "runtime/registry/operator.h"

namespace gems::ops::pointwise {

/// A function of the operands `x`, which have one type. It is written twice, so that each form
/// checks the other.
struct Formula {
  using Kernel = tl::Value (*)(const tl::Values& x);

  /// A `plain` that takes `auto` also serves integers, which wrap; else the formula is for reals.
  template <class Plain>
  constexpr Formula(Kernel kernel, Plain plain) : kernel(kernel), on_reals(plain) {
    if constexpr (std::is_invocable_v<Plain, const std::uint64_t*>) on_integers = plain;
  }

  Kernel kernel;
  double (*on_reals)(const double* x);
  std::uint64_t (*on_integers)(const std::uint64_t* x) = nullptr;
};

/// The operands are the schema's first parameters: those of type Tensor and Tensor|Scalar, which
/// broadcast and are promoted, and then those of type Scalar, which must fit the promoted type.
Operator generate(std::string_view schema, const Formula& formula);
/// With a formula that depends on the further arguments.
Operator generate(std::string_view schema, const std::function<Formula(const Call&)>& choose);

/// Sets `call.out` to `formula` of the operands, which it sees as `working`.
void launch(const Call& call, const tl::Launcher& launcher, std::span<const Argument> operands,
            Formula::Kernel formula, DType working);

}  // namespace gems::ops::pointwise
