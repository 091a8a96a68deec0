#include "bench/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace gems::bench {
namespace {

std::string duration(double seconds) {
  if (seconds < 1e-6) return fmt::format("{:.1f} ns", seconds * 1e9);
  if (seconds < 1e-3) return fmt::format("{:.1f} us", seconds * 1e6);
  return fmt::format("{:.2f} ms", seconds * 1e3);
}

}  // namespace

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
      Case& entry = cases_[name];
      if (run.counters.contains("MB")) entry.megabytes = run.counters.at("MB");
      auto& samples = entry.seconds;
      const double seconds = run.real_accumulated_time / static_cast<double>(run.iterations);
      samples.insert(std::ranges::upper_bound(samples, seconds), seconds);
    }
  }
}

void Report::print_table() const {
  constexpr auto kRow = "{:<56} {:>10} {:>6} {:>9}\n";
  fmt::print(kRow, "case", "Gems", "spread", "");
  for (const auto& [name, entry] : cases_) {
    const std::vector<double>& ranked = entry.seconds;
    const double median = ranked[ranked.size() / 2];
    const double spread = (ranked[ranked.size() * 3 / 4] - ranked[ranked.size() / 4]) / median;
    fmt::print(kRow, name, duration(median), fmt::format("{:.0f}%", 100 * spread),
               entry.megabytes > 0 ? fmt::format("{:.1f} MB", entry.megabytes) : "");
  }
}

std::string Report::json() const {
  auto list = nlohmann::json::array();
  for (const auto& [name, entry] : cases_) {
    nlohmann::json item{{"case", name}, {"seconds", {{"gems", entry.seconds}}}};
    if (entry.megabytes > 0) item["megabytes"] = entry.megabytes;
    list.push_back(std::move(item));
  }
  return list.dump(2) + "\n";
}

}  // namespace gems::bench
