#include "bench/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace gems::bench {
namespace {

std::string duration(double seconds) {
  if (seconds == 0) return "";
  if (seconds < 1e-6) return fmt::format("{:.1f} ns", seconds * 1e9);
  if (seconds < 1e-3) return fmt::format("{:.1f} us", seconds * 1e6);
  return fmt::format("{:.2f} ms", seconds * 1e3);
}

}  // namespace

double Report::Case::median(const std::string& entrant) const {
  const auto found = seconds.find(entrant);
  return found == seconds.end() ? 0 : found->second[found->second.size() / 2];
}

double Report::Case::ratio() const {
  return median("gems") == 0 ? 0 : median("onednn") / median("gems");
}

bool Report::ReportContext(const Context& context) {
  PrintBasicContext(&GetErrorStream(), context);
  return true;
}

void Report::ReportRuns(const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    const std::string& name = run.run_name.function_name;
    if (run.error_occurred) {
      has_failures_ = true;
      fmt::print(stderr, "{}: {}\n", name, run.error_message);
    } else if (run.run_type == Run::RT_Iteration) {
      const std::size_t slash = name.rfind('/');
      Case& entry = cases_[name.substr(0, slash)];
      if (run.counters.contains("MB")) entry.megabytes = run.counters.at("MB");
      auto& samples = entry.seconds[name.substr(slash + 1)];
      const double seconds = run.real_accumulated_time / static_cast<double>(run.iterations);
      samples.insert(std::ranges::upper_bound(samples, seconds), seconds);
    }
  }
}

void Report::print_table() const {
  constexpr auto kRow = "{:<38} {:>10} {:>7} {:>10} {:>10} {:>9}\n";
  fmt::print(kRow, "case", "Gems", "spread", "oneDNN", "memcpy", "ratio");
  std::vector<double> memory_bound;
  for (const auto& [name, entry] : cases_) {
    if (entry.median("gems") == 0) continue;
    const std::vector<double>& ours = entry.seconds.at("gems");
    const double spread = (ours[ours.size() * 3 / 4] - ours[ours.size() / 4]) / entry.median("gems");
    std::string last = entry.ratio() > 0 ? fmt::format("{:.2f}x", entry.ratio()) : "";
    if (entry.megabytes > 0) last = fmt::format("{:.1f} MB", entry.megabytes);
    fmt::print(kRow, name, duration(entry.median("gems")), fmt::format("{:.0f}%", 100 * spread),
               duration(entry.median("onednn")), duration(entry.median("memcpy")), last);
    if (entry.ratio() > 0 && entry.median("memcpy") > 0) memory_bound.push_back(entry.ratio());
  }
  if (memory_bound.empty()) return;
  double logs = 0;
  for (const double ratio : memory_bound) logs += std::log(ratio);
  fmt::print("\nThe {} cases beside memcpy: geometric mean {:.2f}x oneDNN's speed, least {:.2f}x.\n",
             memory_bound.size(), std::exp(logs / static_cast<double>(memory_bound.size())),
             std::ranges::min(memory_bound));
}

std::string Report::json() const {
  auto list = nlohmann::json::array();
  for (const auto& [name, entry] : cases_) {
    nlohmann::json item{{"case", name}, {"seconds", entry.seconds}};
    if (entry.ratio() > 0) item["ratio"] = entry.ratio();
    if (entry.megabytes > 0) item["megabytes"] = entry.megabytes;
    list.push_back(std::move(item));
  }
  return list.dump(2) + "\n";
}

}  // namespace gems::bench
