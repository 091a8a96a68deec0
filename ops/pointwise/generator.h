// Makes a pointwise operator from a scalar expression.
#pragma once

#include <cmath>

#include "gems/tl/math.h"
#include "ops/common/family.h"
#include "ops/common/map.h"

namespace gems::ops::pointwise {

using tl::Value;
using tl::Values;

/// Holds any sum or product of two integers, so a reference wraps only once, at its end.
__extension__ using Wide = __int128;

using Reals = const double*;
using Integers = const Wide*;

enum Traits : unsigned {
  gives_reals = 1,  ///< Integers and booleans become f32.
  gives_bool = 2,
  takes_truth = 4,  ///< Each operand is cast to bool.
  /// Numbers are rounded to the promoted type. Else those beside a 16-bit real are f32, as in
  /// PyTorch.
  rounds_numbers = 8,
  refuses_bool = 16,
  keeps_type = 32,  ///< The result has the first operand's.
  divides = 64,     ///< For integers, the second operand must not be 0.
};

/// A function of the operands `x`, which have one type. It is written twice, so that each form
/// checks the other. A plain form takes `Reals`, `Integers`, or `auto` for both. The name is
/// that of its `Function`.
struct Formula {
  template <class OnReals, class OnIntegers>
    requires std::is_class_v<OnIntegers>
  constexpr Formula(const char* name, auto on_tiles, OnReals /*plain*/, OnIntegers /*plain*/,
                    unsigned traits = 0)
      : kernel(name, on_tiles), traits(traits) {
    if constexpr (std::is_invocable_v<OnReals, Reals>) {
      on_reals = [](Reals x) -> double { return OnReals()(x); };
    }
    if constexpr (std::is_invocable_v<OnIntegers, Integers>) {
      on_integers = [](Integers x) -> Wide { return OnIntegers()(x); };
    }
  }
  template <class Plain>
  constexpr Formula(const char* name, auto on_tiles, Plain plain, unsigned traits = 0)
      : Formula(name, on_tiles, plain, plain, traits) {}

  Function kernel;
  unsigned traits;
  double (*on_reals)(Reals) = nullptr;
  Wide (*on_integers)(Integers) = nullptr;
};

using Operands = SmallVector<Argument, 6>;

/// Picks the formula for a call in `type`, and may change the operands that it gets. It throws for
/// arguments that it cannot take.
using Chooser = std::function<Formula(const Call& call, DType type, Operands& operands)>;

/// The operands are the schema's first parameters: those of type Tensor and Tensor|Scalar, which
/// broadcast and are promoted, and then those of type Scalar, which must fit the promoted type. Any
/// that is None is left out.
Operator from_formula(std::string_view schema, std::string_view summary, const Formula& formula);
Operator from_formula(std::string_view schema, std::string_view summary, const Chooser& choose);

void define_arithmetic(const Family& define);
void define_unary(const Family& define);
void define_activations(const Family& define);
void define_logic(const Family& define);

}  // namespace gems::ops::pointwise
