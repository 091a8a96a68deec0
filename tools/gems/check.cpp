// `gems check`.

#include "gems/check.h"

#include <fmt/format.h>

#include <algorithm>

#include "gems/call.h"
#include "runtime/core/error.h"
#include "runtime/core/escape.h"
#include "runtime/core/text.h"
#include "tools/gems/commands.h"
#include "tools/gems/progress.h"
#include "tools/gems/report.h"

namespace gems::cli {
namespace {

using enum Verdict;
using Checked = std::vector<CheckedImplementation>;

int total(const Checked& all, Verdict verdict) {
  int sum = 0;
  for (const CheckedImplementation& each : all) sum += each.count(verdict);
  return sum;
}

Checked run_check(const Request& request, Device device, CheckOptions options) {
  const Progress progress(request.progress);
  options.progress = [&](std::string_view op, int done, int total) {
    progress.show(op, done, total);
  };
  return check(device, request.arguments, options);
}

CheckOptions options_for(const Request& request) {
  CheckOptions options{.coverage = request.quick ? Coverage::quick : Coverage::full,
                       .implementation = request.implementation,
                       .only_case = request.only_case};
  if (request.part.empty()) return options;
  const std::vector<std::string> numbers = split(request.part, '/');
  const std::int64_t part = parse_integer(numbers.front()).value_or(0);
  const std::int64_t parts = parse_integer(numbers.back()).value_or(0);
  if (numbers.size() != 2 || part < 1 || part > parts || parts > INT32_MAX) {
    fail(ErrorCode::usage, "[check] --part is '{}', but must be like 2/8.", request.part);
  }
  options.part = static_cast<int>(part);
  options.parts = static_cast<int>(parts);
  return options;
}

/// As one word for a shell.
std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-.:/").find(c) != std::string_view::npos;
  };
  return std::ranges::all_of(text, is_plain) ? std::string(text) : shell_quoted(text);
}

std::string command_to_repeat(const CheckedImplementation& checked, const CheckedCase& failure,
                              Device device) {
  // The reference runs for any implementation.
  const std::string who =
      checked.route == Route::reference ? "" : " --implementation " + shell_word(checked.name);
  return fmt::format("gems check {} --device {}:{}{} --case {}", checked.op, device.vendor(),
                     device.index(), who, failure.number);
}

Json as_json(const Checked& all, Device device) {
  Json implementations = Json::array();
  Json cases = Json::array();
  for (const CheckedImplementation& each : all) {
    const Json who{
        {"op", each.op}, {"implementation", each.name}, {"route", to_string(each.route)}};
    implementations.emplace_back(who).update({{"result", to_string(each.verdict())},
                                              {"passed", each.count(passed)},
                                              {"failed", each.count(failed)},
                                              {"skipped", each.count(skipped)}});
    for (const CheckedCase& one : each.cases) {
      cases.emplace_back(who).update({{"case", one.number},
                                      {"call", or_null(one.call)},
                                      {"result", to_string(one.verdict)},
                                      {"reason", or_null(one.reason)}});
      if (one.verdict == failed) cases.back()["repeat"] = command_to_repeat(each, one, device);
    }
  }
  return {{"device", device.id()},
          {"passed", total(all, passed)},
          {"failed", total(all, failed)},
          {"skipped", total(all, skipped)},
          {"implementations", implementations},
          {"cases", cases}};
}

std::string result_of(const CheckedImplementation& checked) {
  const Verdict verdict = checked.verdict();
  return verdict == passed ? "ok" : verdict == failed ? "FAILED" : "NOT CHECKED";
}

/// Each reason once, with the number of its cases.
void add_skips(const CheckedImplementation& checked, Table& table) {
  std::vector<std::pair<std::string, int>> reasons;
  for (const CheckedCase& each : checked.cases) {
    if (each.verdict != skipped) continue;
    auto known = std::ranges::find(reasons, each.reason, &std::pair<std::string, int>::first);
    if (known == reasons.end()) known = reasons.emplace(known, each.reason, 0);
    ++known->second;
  }
  for (const auto& [reason, count] : reasons) {
    table.push_back({checked.name, fmt::to_string(count), reason});
  }
}

std::string failures_of(const CheckedImplementation& checked, Device device) {
  constexpr int kShown = 5;
  std::string text;
  int count = 0;
  for (const CheckedCase& each : checked.cases) {
    if (each.verdict != failed || count++ >= kShown) continue;
    text += fmt::format("  {}\n    {}\n    To repeat it: {}\n", each.call,
                        printable_lines(each.reason), command_to_repeat(checked, each, device));
  }
  if (count > kShown) text += fmt::format("  and {} more, which --json lists\n", count - kShown);
  return count > 0 ? fmt::format("\n{} failed:\n{}", printable(checked.name), text) : "";
}

std::string as_text(const Checked& all, Device device) {
  Table counts{{"IMPLEMENTATION", "ROUTE", "PASSED", "FAILED", "SKIPPED", "RESULT"}};
  Table skips{{"SKIPPED BY", "CASES", "REASON"}};
  std::string failures;
  for (const CheckedImplementation& each : all) {
    counts.push_back({each.name, std::string(to_string(each.route)),
                      fmt::to_string(each.count(passed)), fmt::to_string(each.count(failed)),
                      fmt::to_string(each.count(skipped)), result_of(each)});
    add_skips(each, skips);
    failures += failures_of(each, device);
  }
  const auto unchecked = std::ranges::count(all, skipped, &CheckedImplementation::verdict);
  const std::string gap =
      unchecked > 0 ? fmt::format("; {} of {} implementations not checked", unchecked, all.size())
                    : "";
  return fmt::format("{}{}{}\n{}: {} passed, {} failed, {} skipped{}\n", to_text(counts),
                     skips.size() > 1 ? '\n' + to_text(skips) : "", failures, device.id(),
                     total(all, passed), total(all, failed), total(all, skipped), gap);
}

}  // namespace

Report check_command(const Request& request) {
  // Wrong usage outranks a missing device.
  for (const std::string& op : request.arguments) find_operator(op);
  const CheckOptions options = options_for(request);
  const Device device = request.device ? Device::open(*request.device) : default_device();
  const Checked all = run_check(request, device, options);

  Report report(request.json ? to_text(as_json(all, device)) : as_text(all, device));
  std::vector<std::string> culprits;
  for (const CheckedImplementation& each : all) {
    if (each.verdict() == failed) culprits.push_back(each.name);
  }
  if (!culprits.empty()) {
    report.failure =
        fmt::format("[check] On {}, these fail: {}.", device.id(), fmt::join(culprits, ", "));
  } else if (total(all, passed) == 0) {
    report.failure = "[check] Every case was skipped, so nothing was checked.";
  }
  return report;
}

}  // namespace gems::cli
