// The commands. Each returns all that is to go to standard output, or throws, so a failure never
// leaves half a report.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gems::cli {

/// What the command line asks for. Each command reads only its own part.
struct Request {
  /// The words that are not options: the operator or the kernel's file, and then its arguments.
  std::string subject;
  std::vector<std::string> arguments;

  bool json = false;
  std::string root = "/";
  std::string vendor;
  std::string arch;
  std::string target;
  std::optional<std::string> device;
  std::vector<std::string> outputs;
};

std::string detect_command(const Request& request);
std::string vendors_command(const Request& request);
std::string ops_command(const Request& request);
std::string explain_command(const Request& request);
std::string run_command(const Request& request);
std::string compile_command(const Request& request);

}  // namespace gems::cli
