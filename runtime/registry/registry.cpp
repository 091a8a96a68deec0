#include "runtime/registry/registry.h"

#include <fnmatch.h>

#include <algorithm>

#include "runtime/core/error.h"
#include "runtime/core/fork.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/log.h"
#include "runtime/core/status.h"
#include "runtime/core/text.h"

namespace gems {

struct Undo {
  Entry* entry;
  const Override* override;
};

namespace {

/// Guards every registry. No function of a user's runs or is destroyed under it.
ForkSafeMutex& mutex() {
  struct Registries : ForkSafeMutex {};
  return immortal<Registries>();
}

constinit std::atomic<std::size_t> entries_made = 0;
constinit std::uint64_t versions_made = 0;

/// What this thread last saw of an entry. It keeps no implementation alive.
struct Sighting {
  std::uint64_t version = 0;
  std::weak_ptr<const Candidates> candidates;
};

/// Why the rule cannot be taken, as a clause. Empty if it can.
std::string fault_in(const TuningRule& rule, const std::vector<Knob>& knobs) {
  const auto knob = std::ranges::find(knobs, rule.key, &Knob::name);
  if (knob == knobs.end()) {
    std::vector<std::string_view> names;
    names.reserve(knobs.size());
    for (const Knob& each : knobs) names.push_back(each.name);
    return fmt::format("but its keys are {}", fmt::join(names, ", "));
  }
  if (std::ranges::all_of(rule.values, std::bind_front(&Knob::admits, *knob))) return {};
  return fmt::format("but {} must be a power of two from {} to {}",
                     rule.lists_candidates ? "each" : "that", knob->least, knob->most);
}

/// The rules for one name: those of its own table, and then those of longer patterns. If there are
/// any knobs, a rule that fits none is left out, with a warning.
std::vector<TuningRule> rules_for(const std::vector<TuningRule>& all, std::string_view table,
                                  const std::vector<Knob>& knobs = {}) {
  std::vector<TuningRule> rules;
  for (const TuningRule& rule : all) {
    if (rule.table != table && !is_by_pattern(rule, table, knobs)) continue;
    const std::string fault = knobs.empty() ? "" : fault_in(rule, knobs);
    if (fault.empty()) {
      rules.push_back(rule);
    } else {
      // A pattern may reach every operator, and the first one speaks for them all.
      const std::string file = tuning_file(*rule.vendor).string();
      const std::string line =
          rule.lists_candidates
              ? fmt::format("candidates.{} = [{}]", rule.key, fmt::join(rule.values, ", "))
              : fmt::format("{} = {}", rule.key, rule.values.front());
      warn_once(fmt::format("{} {} {}", file, rule.table, line),
                fmt::format("[tuning] '{}' gives {} {}, {}. It is ignored{}.", file, table, line,
                            fault, is_pattern(rule.table) ? " wherever it does not fit" : ""));
    }
  }
  std::ranges::stable_sort(rules, std::greater(), [](const TuningRule& rule) {
    return is_pattern(rule.table) ? rule.table.size() : SIZE_MAX;
  });
  return rules;
}

}  // namespace

bool is_by_pattern(const TuningRule& rule, std::string_view op, const std::vector<Knob>& knobs) {
  return is_pattern(rule.table) && std::ranges::count(knobs, rule.key, &Knob::name) > 0 &&
         fnmatch(rule.table.c_str(), std::string(op).c_str(), 0) == 0;
}

Entry::Entry(Operator op, std::vector<TuningRule> rules)
    : Operator(std::move(op)), tuning(std::move(rules)), number_(entries_made++) {}

std::shared_ptr<const Candidates> Entry::candidates() const {
  auto& sightings = per_thread<std::vector<Sighting>>();
  if (number_ >= sightings.size()) sightings.resize(entries_made);
  Sighting& last = sightings[number_];
  if (last.version == version()) {
    if (auto known = last.candidates.lock()) return known;
  }
  const std::scoped_lock lock(mutex());
  last = {candidates_->version, candidates_};
  return candidates_;
}

Registry::Registry(std::vector<TuningRule> tuning)
    : tuning_(std::move(tuning)), filter_(std::make_shared<const OperatorFilter>()) {}

std::shared_ptr<const Candidates> Registry::publish(Entry& entry, Candidates next) {
  next.version = ++versions_made;
  auto earlier =
      std::exchange(entry.candidates_, std::make_shared<const Candidates>(std::move(next)));
  entry.version_.store(entry.candidates_->version, std::memory_order_release);
  return earlier;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): `try_emplace` moves it.
void Registry::define(Operator op) {
  const std::string_view name = op.schema.name();
  std::vector<TuningRule> rules = rules_for(tuning_, name, op.knobs);
  const std::scoped_lock lock(mutex());
  if (entries_.contains(name)) {
    fail(ErrorCode::usage, "[{}] An operator of this name is defined already.", name);
  }
  publish(entries_.try_emplace(name, std::move(op), std::move(rules)).first->second,
          {.filter = filter_});
}

Registration Registry::add(std::string_view op, Implementation implementation,
                           const VendorRecord* owner) {
  auto& entry = const_cast<Entry&>(find(op));
  const auto override = std::make_shared<Override>(op, std::move(implementation));
  override->owner = owner;
  override->tuning = rules_for(tuning_, normalized(override->name));
  auto undo = std::make_shared<const Undo>(&entry, override.get());

  const auto rank = [](const auto& each) {
    return std::pair(each->route, -std::int64_t{each->priority});
  };
  Registration registration;
  const std::scoped_lock lock(mutex());
  Candidates next = *entry.candidates_;
  next.overrides.insert(std::ranges::lower_bound(next.overrides, rank(override), {}, rank),
                        override);
  publish(entry, std::move(next));
  registration.undo_ = std::move(undo);
  return registration;
}

void Registry::remove(const Undo& undo) {
  std::shared_ptr<const Candidates> earlier;
  const std::scoped_lock lock(mutex());
  Candidates next = *undo.entry->candidates_;
  std::erase_if(next.overrides, [&](const auto& each) { return each.get() == undo.override; });
  earlier = publish(*undo.entry, std::move(next));
}

void Registry::renew(const Entry& op) {
  auto& entry = const_cast<Entry&>(op);
  const std::scoped_lock lock(mutex());
  publish(entry, *entry.candidates_);
}

void Registry::set_filter(OperatorFilter filter) {
  auto shared = std::make_shared<const OperatorFilter>(std::move(filter));
  const std::scoped_lock lock(mutex());
  filter_ = std::move(shared);
  for (auto& [name, entry] : entries_) {
    publish(entry, {.overrides = entry.candidates_->overrides, .filter = filter_});
  }
}

const Entry* Registry::look_up(std::string_view op) const {
  const std::scoped_lock lock(mutex());
  const auto found = entries_.find(op);
  return found == entries_.end() ? nullptr : &found->second;
}

const Entry& Registry::find(std::string_view op) const {
  if (const Entry* entry = look_up(op)) return *entry;
  fail(ErrorCode::usage, "There is no operator '{}'.{} `gems ops` lists them.", op,
       hint_if_unknown(op, Names::operators).value_or(""));
}

std::vector<const Entry*> Registry::entries() const {
  std::vector<const Entry*> all;
  const std::scoped_lock lock(mutex());
  all.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) all.push_back(&entry);
  return all;
}

std::optional<std::string> Registry::hint_if_unknown(std::string_view name, Names among) const {
  std::vector<std::string> names;
  for (const Entry* entry : entries()) {
    names.emplace_back(entry->schema.name());
    if (among == Names::operators) continue;
    const auto candidates = entry->candidates();
    for (const auto& override : candidates->overrides) names.push_back(normalized(override->name));
  }
  if (std::ranges::count(names, name) > 0) return std::nullopt;
  // Such as "softmax.generic", which is listed with the overrides but goes by its operator's name.
  const std::string_view first_part = name.substr(0, name.find('.'));
  // Such as "aten::softmax" or "torch.softmax".
  const std::string_view last_part = name.substr(name.find_last_of(".:") + 1);
  for (const std::string_view part : {name, first_part, last_part}) {
    if (std::string hint = suggestion(part, names); !hint.empty()) return hint;
  }
  return "";
}

Registration::~Registration() {
  // Only a lack of memory can fail it, and then the implementation stays.
  if (undo_) guarded([&] { Registry::remove(*undo_); });
}

void Registration::keep() { undo_.reset(); }

}  // namespace gems
