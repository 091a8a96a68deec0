#include "runtime/registry/registry.h"

#include <algorithm>

#include "runtime/core/error.h"
#include "runtime/core/log.h"
#include "runtime/core/text.h"
#include "runtime/device/once.h"
#include "runtime/registry/dispatch.h"

namespace gems {
namespace {

std::uint64_t new_id() {
  static constinit std::atomic<std::uint64_t> last = 0;
  return ++last;
}

}  // namespace

const Registry& Registry::instance() {
  static constinit Once<Registry> builtins;
  return builtins.get([] {
    Registry registry;
    install_builtins(registry);
    for (const VendorRecord& vendor : vendor_records()) registry.check_unused(vendor);
    return registry;
  });
}

void Registry::define(Operator op) {
  const std::string_view name = op.schema.name();
  if (!entries_.emplace(name, Entry{std::move(op), {}, new_id()}).second) {
    fail(ErrorCode::usage, "[{}] An operator of this name is defined already.", name);
  }
}

void Registry::add(std::string_view op, Override implementation) {
  find(op);
  if (implementation.name.empty() || implementation.vendors.empty() || !implementation.run) {
    fail(ErrorCode::usage, "[{}] An override needs a name, a function, and the vendors it serves.",
         op);
  }
  entries_.at(op).id = new_id();
  auto& overrides = entries_.at(op).overrides;
  const auto rank = [](const Override& each) {
    return std::pair(each.route(), -std::int64_t{each.priority});
  };
  const auto place = std::ranges::lower_bound(overrides, rank(implementation), {}, rank);
  overrides.insert(place, std::move(implementation));
}

const Entry& Registry::find(std::string_view op) const {
  if (const auto found = entries_.find(op); found != entries_.end()) return found->second;
  fail(ErrorCode::usage, "There is no operator '{}'.{} `gems ops` lists them.", op, nearest(op));
}

void Registry::check_unused(const VendorRecord& vendor) const {
  for (const std::string& op : vendor.unused) {
    if (entries_.contains(op)) continue;
    log(LogLevel::warn, fmt::format("[vendor] {} lists '{}' as unused, which is no operator.{}",
                                    vendor.name, op, nearest(op)));
  }
}

std::string Registry::nearest(std::string_view op) const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) names.emplace_back(name);
  return suggestion(op, names);
}

Tensor Builtin::operator()(std::initializer_list<Argument> arguments) const {
  return dispatch(entry(), {.op = name_, .arguments = arguments});
}

void Builtin::into(const Tensor& out, std::initializer_list<Argument> arguments) const {
  Call call{.op = name_, .arguments = arguments, .out = &out};
  dispatch_into(entry(), call);
}

const Entry& Builtin::entry() const {
  const Entry* entry = entry_.load(std::memory_order_acquire);
  if (!entry) entry_ = entry = &Registry::instance().find(name_);
  return *entry;
}

}  // namespace gems
