// What operators and vendors give the registry. Their functions may run on many threads at once.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gems/stats.h"
#include "runtime/kernel/launcher.h"
#include "runtime/registry/schema.h"

namespace gems {

/// What a call gives.
struct Result {
  Dims shape;
  DType dtype;
  /// Becomes `Call::type`.
  DType works_in = dtype;
  /// If there is one, every element has this value, and no implementation runs. An operator must
  /// give one wherever an input is empty and the result is not.
  std::optional<Scalar> filler = std::nullopt;
};

/// The inputs on which `out` may lie, element for element.
enum class InPlace { no, on_first, on_any };

/// The implementations of an operator see only prepared calls whose tensors are on one device and
/// not empty, and whose `out` overlaps no input, unless `in_place` allows it.
struct Operator {
  Schema schema;
  /// Checks the arguments; throws `invalid_argument`. It must not read any element.
  std::function<Result(const Call&)> prepare;
  /// Launches tile kernels, of which only the last may write to `out`. It does nothing else, since
  /// for a call like an earlier one it may be skipped, and just its launch repeated.
  std::function<void(const Call&, const tl::Launcher&)> generic;
  /// Plain C++ on host memory.
  std::function<void(const Call&)> reference;
  InPlace in_place = InPlace::no;
};

/// A vendor's own implementation of an operator. It sees a 0-dim tensor as one of shape [1], and
/// is not asked about types that the device lacks.
struct Override {
  std::string name;
  /// The vendors that it can serve.
  std::vector<std::string> vendors;
  /// With an arch it is on route `arch`, with a dispatch key on route `key`, and else on `vendor`.
  std::string arch;
  std::string dispatch_key;
  /// Within a route the higher is asked first, and of equals the one that was added last.
  int priority = 0;
  /// Why it does not take the call, as a clause that outlives it. Null if it does. A refusal is
  /// remembered, so of a tensor's memory it may depend only on whether that is aligned to 16 bytes.
  std::function<const char*(const Call&)> declines;
  std::function<void(const Call&, const Target&)> run;

  Route route() const {
    if (!arch.empty()) return Route::arch;
    return dispatch_key.empty() ? Route::vendor : Route::key;
  }
};

}  // namespace gems
