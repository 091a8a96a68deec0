// The commands. Each returns all that is to go to standard output, or throws, so a failure never
// leaves half a report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gems/devices.h"
#include "gems/tuning.h"
#include "tools/gems/command_line.h"

namespace gems::cli {

/// What the command line asks for. Each command reads only its own part.
struct Request {
  /// The words that are not options: the operator or the kernel's file, and then its arguments.
  /// For `check`, `tune` and `bundle`, all are arguments.
  std::string subject;
  std::vector<std::string> arguments;

  bool json = false;
  bool quick = false;
  bool progress = false;
  std::string implementation;
  std::optional<int> only_case;
  std::string part;
  std::string root = "/";
  std::string vendor;
  std::string arch;
  std::string target;
  std::optional<std::string> device;
  std::vector<std::string> outputs;
  std::optional<std::string> trace;
  std::optional<std::string> calls;
  double time_limit = TuneOptions().time_limit;
  bool dry_run = false;
  DeviceFilter filter;
  std::string preference;
  std::vector<std::string> targets;
  bool for_check = false;
  std::optional<std::string> shown;
  bool clear = false;
  bool with_tunings = false;
};

Report detect_command(const Request& request);
Report vendors_command(const Request& request);
Report devices_command(const Request& request);
Report resolve_command(const Request& request);
Report ops_command(const Request& request);
Report explain_command(const Request& request);
Report run_command(const Request& request);
Report compile_command(const Request& request);
Report check_command(const Request& request);
Report tune_command(const Request& request);
Report bundle_command(const Request& request);
Report cache_command(const Request& request);
Report doctor_command(const Request& request);

}  // namespace gems::cli
