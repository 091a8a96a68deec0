// More functions of single elements.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "gems/tl/core.h"

namespace gems::tl {

GEMS_API Value exp2(const Operand& x);
GEMS_API Value log2(const Operand& x);
GEMS_API Value sin(const Operand& x);
GEMS_API Value cos(const Operand& x);
GEMS_API Value floor(const Operand& x);
GEMS_API Value ceil(const Operand& x);
/// `a * b + c`, in f32 and f64 rounded once on any device. Where either will do, `multiply_add` is
/// never slower.
GEMS_API Value fma(const Operand& a, const Operand& b, const Operand& c);
/// Rounded to nearest even on any device.
GEMS_API Value sqrt_rn(const Operand& x);
GEMS_API Value div_rn(const Operand& a, const Operand& b);
/// A function of libdevice, by a name from docs/triton-ir.md: `libdevice("pow", {x, 1.5})`.
GEMS_API Value libdevice(std::string_view name, const std::vector<Operand>& operands,
                         Location at = Location::current());

GEMS_API Value clamp(const Operand& x, const Operand& low, const Operand& high,
                     Nan nan = Nan::ignore);
/// `a / b` rounded up, for integers `a >= 0` and `b > 0`.
GEMS_API Value cdiv(const Operand& a, const Operand& b);
/// The high half of the product of two 32-bit or 64-bit integers, both taken as unsigned.
GEMS_API Value umulhi(const Operand& a, const Operand& b);
/// Where position (i, j) of a row-major order comes if each `group` rows go column by column.
GEMS_API std::pair<Value, Value> swizzle2d(const Operand& i, const Operand& j, const Operand& rows,
                                           const Operand& columns, const Operand& group);

/// Applies a function of scalars to each lane. Unlike `where`, a `branch` in it may skip work.
GEMS_API Values map_elementwise(const Values& tiles,
                                const std::function<Values(const Values&)>& function,
                                Location at = Location::current());

}  // namespace gems::tl
