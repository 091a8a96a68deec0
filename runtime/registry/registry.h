#pragma once

#include <atomic>
#include <map>
#include <string_view>
#include <vector>

#include "runtime/registry/operator.h"

namespace gems {

/// An operator with its overrides, in the order in which they are asked.
struct Entry : Operator {
  std::vector<Override> overrides;
  /// No two entries have the same, nor has one before and after a change.
  std::uint64_t id = 0;
};

/// Operators by name. It is filled first, and then only read, so that calls need no lock.
class Registry {
 public:
  /// The built-in operators and overrides.
  static const Registry& instance();

  /// Throws `usage` if the name is taken.
  void define(Operator op);
  /// Throws `usage` if there is no such operator, or the override is incomplete.
  void add(std::string_view op, Override implementation);

  /// Throws `usage`, with the nearest name, if there is none.
  const Entry& find(std::string_view op) const;
  const std::map<std::string_view, Entry>& entries() const { return entries_; }

  /// Warns of each name on the vendor's `unused` list that is no operator.
  void check_unused(const VendorRecord& vendor) const;

 private:
  std::string nearest(std::string_view op) const;

  std::map<std::string_view, Entry> entries_;
};

/// Adds ops/FAMILY and then vendors/NAME/ops. The build writes this function.
void install_builtins(Registry& registry);

/// A built-in operator, for the typed functions, which give every argument in the schema's order.
class Builtin {
 public:
  explicit constexpr Builtin(const char* name) noexcept : name_(name) {}

  Tensor operator()(std::initializer_list<Argument> arguments) const;
  void into(const Tensor& out, std::initializer_list<Argument> arguments) const;

 private:
  const Entry& entry() const;

  std::string_view name_;
  mutable std::atomic<const Entry*> entry_ = nullptr;
};

}  // namespace gems
