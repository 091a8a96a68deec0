// gems-bench [FILTER] [--json FILE] [--benchmark_...]. docs/performance.md has the method.

#include <fmt/format.h>

#include <fstream>
#include <span>

#include "bench/latency.h"
#include "bench/report.h"

namespace gems::bench {
namespace {

int run(const std::vector<std::string>& arguments) {
  if (arguments.size() == 2 && arguments[0] == "--first-softmax") {
    time_first_softmax(std::stoll(arguments[1]));
    return 0;
  }
  if (arguments == std::vector<std::string>{"--first-detection"}) {
    time_first_detection();
    return 0;
  }
  // Short repetitions in a random order, so that a noisy moment favours no one.
  std::vector<std::string> flags{"gems-bench", "--benchmark_repetitions=11",
                                 "--benchmark_min_time=0.04",
                                 "--benchmark_enable_random_interleaving=true"};
  std::string json_path;
  for (auto each = arguments.begin(); each != arguments.end(); ++each) {
    if (*each == "--json" && each + 1 != arguments.end()) {
      json_path = *++each;
    } else {
      flags.push_back(each->starts_with('-') ? *each : "--benchmark_filter=" + *each);
    }
  }
  std::vector<char*> argv;
  argv.reserve(flags.size());
  for (std::string& flag : flags) argv.push_back(flag.data());
  int argc = static_cast<int>(argv.size());
  benchmark::Initialize(&argc, argv.data());
  if (benchmark::ReportUnrecognizedArguments(argc, argv.data())) return 2;

  add_latency_benchmarks();
  Report report;
  if (benchmark::RunSpecifiedBenchmarks(&report) == 0) return 2;
  report.print_table();
  if (!json_path.empty() && !(std::ofstream(json_path) << report.json() << std::flush)) {
    throw std::runtime_error(fmt::format("Cannot write '{}'.", json_path));
  }
  return report.has_failures() ? 1 : 0;
}

}  // namespace
}  // namespace gems::bench

int main(int argc, char** argv) {
  try {
    return gems::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gems-bench: %s\n", error.what());  // NOLINT(modernize-use-std-print)
    return 1;
  }
}
