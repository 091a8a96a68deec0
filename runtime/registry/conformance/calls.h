// Which calls `check` makes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gems/check.h"
#include "runtime/registry/conformance/trial.h"
#include "runtime/registry/registry.h"

namespace gems::conformance {

/// No `ops` stands for all. Throws `usage` for an unknown one.
std::vector<const Entry*> entries_called(const std::vector<std::string>& ops);

/// An operator's samples: those in the book, or else those that follow from its schema.
struct Calls {
  Calls(const Entry& op, const SampleBook& book);

  /// The positions of those that the operator takes, as far as the options' coverage and
  /// `only_case` go.
  std::vector<std::size_t> chosen(const CheckOptions& options) const;

  const Entry& op;
  const bool is_derived;
  const Samples samples;
};

/// Each call that can come to a kernel, on any device.
void for_each_trial(const std::vector<std::string>& ops, Coverage coverage,
                    const std::function<void(const Entry&, const Trial&)>& visit);

}  // namespace gems::conformance
