#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <string>
#include <vector>

namespace gems::bench {

/// Collects the repetitions of each benchmark.
class Report : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;

  bool has_failures() const { return has_failures_; }
  void print_table() const;
  std::string json() const;

 private:
  struct Case {
    std::vector<double> seconds;  ///< In ascending order.
    double megabytes = 0;
  };

  std::map<std::string, Case> cases_;
  bool has_failures_ = false;
};

}  // namespace gems::bench
