#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "runtime/registry/operator.h"
#include "runtime/registry/override.h"
#include "runtime/registry/tuning/learnt.h"

namespace gems {

/// What can change about an operator, at one moment. A change makes a new one.
struct Candidates {
  /// No two are the same.
  std::uint64_t version = 0;
  /// In the order in which they are asked.
  std::vector<std::shared_ptr<const Override>> overrides;
  std::shared_ptr<const OperatorFilter> filter;
};

/// An operator in a registry, where it stays for good.
class Entry : public Operator {
 public:
  Entry(Operator op, std::vector<TuningRule> rules);

  /// That of `candidates()`.
  std::uint64_t version() const { return version_.load(std::memory_order_acquire); }
  /// Takes no lock, unless they have changed since this thread last asked.
  std::shared_ptr<const Candidates> candidates() const;

  /// For its knobs.
  const std::vector<TuningRule> tuning;
  /// For all its implementations.
  mutable Learnt learnt;

 private:
  friend class Registry;

  const std::size_t number_;
  std::atomic<std::uint64_t> version_ = 0;
  std::shared_ptr<const Candidates> candidates_;
};

/// Operators by name. Any thread may use any member.
class Registry {
 public:
  /// With the built-in operators and overrides, and those of every plug-in.
  static Registry& instance();

  /// An empty one. `tuning` is for what is defined and added later.
  explicit Registry(std::vector<TuningRule> tuning = {});

  /// Throws `usage` if the name is taken.
  void define(Operator op);
  /// Throws `usage`. The registry must outlive the result.
  [[nodiscard]] Registration add(std::string_view op, Implementation implementation,
                                 const VendorRecord* owner = nullptr);
  static void remove(const Undo& undo);
  /// Gives the operator a new version, so that nothing that was planned for it is used again.
  static void renew(const Entry& op);
  /// Unknown names are allowed.
  void set_filter(OperatorFilter filter);

  /// Throws `usage`, with the nearest name, if there is none.
  const Entry& find(std::string_view op) const;
  /// Null if there is none.
  const Entry* look_up(std::string_view op) const;
  /// By name.
  std::vector<const Entry*> entries() const;

  enum class Names { operators, and_implementations };
  /// Nothing if `name` is one of those; else " Did you mean 'x'?" or "".
  std::optional<std::string> hint_if_unknown(std::string_view name, Names among) const;

 private:
  /// Gives the entry's earlier candidates, to be destroyed once the lock is released.
  static std::shared_ptr<const Candidates> publish(Entry& entry, Candidates next);

  const std::vector<TuningRule> tuning_;
  std::map<std::string_view, Entry> entries_;
  std::shared_ptr<const OperatorFilter> filter_;
};

/// Whether the rule's table is a pattern that matches the operator, and its key one of those knobs.
bool is_by_pattern(const TuningRule& rule, std::string_view op, const std::vector<Knob>& knobs);

/// Adds ops/FAMILY and then vendors/NAME/ops. The build writes this function.
void install_builtins(Registry& registry);

/// A built-in operator, for the typed functions, which give every argument in the schema's order.
class Builtin {
 public:
  explicit constexpr Builtin(const char* name) noexcept : name_(name) {}

  std::vector<Tensor> operator()(std::initializer_list<Argument> arguments) const;
  void into(std::span<const Tensor> outs, std::initializer_list<Argument> arguments) const;

 private:
  const Entry& entry() const;

  std::string_view name_;
  mutable std::atomic<const Entry*> entry_ = nullptr;
};

}  // namespace gems
