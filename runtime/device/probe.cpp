#include "runtime/device/probe.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>

#include "runtime/core/text.h"

namespace gems {
namespace {

namespace fs = std::filesystem;
using Ending = CommandResult::Ending;

// For tools whose output has no known form: how they say that they have no card, and how they
// say that they failed. The second is a rough guess, for use only when the exit status is lost.
constexpr std::array kNoDevice{"*no device*"};
constexpr std::array kFailure{"error*", "*error:*", "*failed*", "*not found*"};

/// Relative folders are passed over, so that nothing is ever run from the working directory.
std::optional<fs::path> find_program(const Probe& probe, const System& system) {
  const auto runnable = [](const fs::path& file) {
    std::error_code ignored;
    return file.is_absolute() && access(file.c_str(), X_OK) == 0 &&
           fs::is_regular_file(file, ignored);
  };
  const fs::path program = probe.command.front();
  if (program.has_parent_path()) return runnable(program) ? std::optional(program) : std::nullopt;
  for (const std::string& folder : system.program_path) {
    if (fs::path file = folder / program; runnable(file)) return file;
  }
  for (const std::string& folder : probe.folders) {
    fs::path file = system.root / fs::path(folder).relative_path() / program;
    if (runnable(file)) return file;
  }
  return std::nullopt;
}

const std::string* find_line(std::span<const std::string> lines, const auto& patterns) {
  for (const std::string& line : lines) {
    for (const auto& pattern : patterns) {
      if (fnmatch(normalized(pattern).c_str(), normalized(line).c_str(), 0) == 0) return &line;
    }
  }
  return nullptr;
}

/// A tool may print anything, and this goes to terminals and into JSON.
std::string excerpt(std::string_view line) {
  constexpr std::size_t kLength = 80;
  std::string text(line.substr(0, kLength));
  std::ranges::replace_if(text, [](char c) { return c < ' ' || c > '~'; }, '?');
  return fmt::format("\"{}{}\"", text, line.size() > kLength ? "..." : "");
}

Finding judge_output(const Probe& probe, const CommandResult& answer) {
  std::vector<std::string> lines = split(answer.output, '\n');
  std::erase(lines, "");
  if (lines.empty()) return {false, "printed nothing"};

  const std::string* denial = find_line(lines, probe.rejects);
  if (probe.output.empty()) {
    if (!denial) denial = find_line(lines, kNoDevice);
    if (!denial && answer.ending == Ending::status_lost) denial = find_line(lines, kFailure);
  }
  if (denial) return {false, "listed no device, but printed " + excerpt(*denial)};
  if (probe.output.empty()) return {true, "found a device"};
  if (const std::string* device = find_line(lines, probe.output)) {
    return {true, "found " + excerpt(*device)};
  }
  return {false, "listed no device"};
}

}  // namespace

Finding judge_answer(const Probe& probe, const CommandResult& answer) {
  switch (answer.ending) {
    case Ending::not_started: return {false, "could not start: " + system_message(answer.code)};
    case Ending::signalled: return {false, fmt::format("died of signal {}", answer.code)};
    case Ending::timed_out: return {false, "timed out; GEMS_PROBE_TIMEOUT_MS sets the deadline"};
    case Ending::flooded:
      return {false, fmt::format("printed more than {} MiB", kMaxCommandOutput >> 20)};
    case Ending::exited:
      if (answer.code != 0) return {false, fmt::format("exited with status {}", answer.code)};
      break;
    case Ending::status_lost: break;
  }
  return judge_output(probe, answer);
}

std::vector<Finding> run_probes(std::span<const VendorRecord* const> vendors,
                                const System& system) {
  std::vector<Command> commands;
  std::vector<bool> installed;
  for (const VendorRecord* vendor : vendors) {
    const auto program = find_program(vendor->probe, system);
    installed.push_back(program.has_value());
    if (program) commands.emplace_back(vendor->probe.command).front() = *program;
  }
  const std::vector<CommandResult> answers = run_commands(commands, system.probe_timeout);

  std::vector<Finding> findings;
  auto answer = answers.begin();
  for (std::size_t i = 0; i < vendors.size(); ++i) {
    const Probe& probe = vendors[i]->probe;
    const auto [present, reason] =
        installed[i] ? judge_answer(probe, *answer++) : Finding{false, "is not installed"};
    findings.push_back({present, fmt::format("`{}` {}", fmt::join(probe.command, " "), reason)});
  }
  return findings;
}

}  // namespace gems
