#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "gems/registry.h"
#include "runtime/registry/schema.h"

namespace gems {

/// A size in a generic kernel that a vendor's tuning.toml may set, to a power of two.
struct Knob {
  std::string_view name;
  std::int64_t least;
  std::int64_t most;
};

/// An `OperatorDefinition` with its schema parsed. Its functions see only prepared calls whose
/// tensors are on one device and not empty, and whose `out` overlaps no input, unless `in_place`
/// allows it.
struct Operator {
  Schema schema;
  std::function<Result(const Call&)> prepare;
  KernelFunction generic;
  std::function<void(const Call&)> reference;
  InPlace in_place = InPlace::no;
  std::vector<Knob> knobs;
};

/// Throws `usage` if it is incomplete or malformed.
Operator parsed(OperatorDefinition definition);

}  // namespace gems
