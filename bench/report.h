#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <string>
#include <vector>

namespace gems::bench {

/// Collects the repetitions of the benchmarks CASE/ENTRANT, and compares their medians.
class Report : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;

  bool has_failures() const { return has_failures_; }
  void print_table() const;
  std::string json() const;

 private:
  struct Case {
    std::map<std::string, std::vector<double>> seconds;  ///< By entrant, in ascending order.
    double megabytes = 0;

    /// The median; 0 if the entrant did not run.
    double median(const std::string& entrant) const;
    /// How many times as fast as oneDNN Gems is; 0 if either did not run.
    double ratio() const;
  };

  std::map<std::string, Case> cases_;
  bool has_failures_ = false;
};

}  // namespace gems::bench
