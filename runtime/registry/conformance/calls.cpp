#include "runtime/registry/conformance/calls.h"

#include <algorithm>
#include <set>

#include "runtime/core/status.h"
#include "runtime/registry/conformance/derived.h"

namespace gems::conformance {

std::vector<const Entry*> entries_called(const std::vector<std::string>& ops) {
  if (ops.empty()) return Registry::instance().entries();
  std::vector<const Entry*> entries;
  for (const std::string& op : ops) {
    const Entry* entry = &Registry::instance().find(op);
    if (std::ranges::count(entries, entry) == 0) entries.push_back(entry);
  }
  return entries;
}

Calls::Calls(const Entry& op, const SampleBook& book)
    : op(op),
      is_derived(!book.contains(op.schema.name())),
      samples(is_derived ? derived_samples(op.schema) : book.at(op.schema.name())) {}

std::vector<std::size_t> Calls::chosen(const CheckOptions& options) const {
  const auto is_taken = [&](const Sample& sample) {
    if (sample.in_place && op.in_place == InPlace::no) return false;
    return !is_derived || guarded([&] { const Trial trial(op, sample); }) == GEMS_OK;
  };
  std::vector<std::size_t> positions;
  std::set<DType> types;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (options.only_case && std::cmp_not_equal(*options.only_case, i + 1)) continue;
    if (options.coverage == Coverage::quick && types.contains(samples[i].type())) continue;
    if (!is_taken(samples[i])) continue;
    types.insert(samples[i].type());
    positions.push_back(i);
  }
  return positions;
}

void for_each_trial(const std::vector<std::string>& ops, Coverage coverage,
                    const std::function<void(const Entry&, const Trial&)>& visit) {
  SampleBook book;
  add_builtin_samples(book);
  for (const Entry* op : entries_called(ops)) {
    if (!op->reference) continue;
    const Calls calls(*op, book);
    for (const std::size_t position : calls.chosen({.coverage = coverage})) {
      const Sample& sample = calls.samples[position];
      if (!sample.is_refused) visit(*op, Trial(*op, sample));
    }
  }
}

}  // namespace gems::conformance
