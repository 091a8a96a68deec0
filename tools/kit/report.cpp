// The script leaves N.out and N.err for each step, and in the file `steps` a line for each:
// N, kind, device, subject, exit status and seconds.
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tools/kit/goals.h"
#include "tools/kit/kit.h"

namespace gems::kit {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

std::string contents(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

void write(const fs::path& file, const std::string& text) {
  if (!(std::ofstream(file) << text << std::flush))
    throw std::runtime_error(fmt::format("Cannot write '{}'.", file.string()));
}

/// The last may have been cut off, and a library may have printed others.
Json objects_in(const std::string& text) {
  Json objects = Json::array();
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);)
    if (Json value = Json::parse(line, nullptr, false); value.is_object()) objects.push_back(value);
  return objects;
}

std::string result_of(int status) {
  return status == 0 ? "passed" : status == 77 ? "absent" : status == 124 ? "unfinished" : "failed";
}

/// The counts of a `gems check --json`, and its cases that failed.
Json summary_of_check(const Json& check) {
  Json summary{{"passed", check.at("passed")}, {"skipped", check.at("skipped")}};
  Json& failures = summary["failures"] = Json::array();
  int kernels = 0;
  for (const Json& each : check.at("cases")) {
    if (each.at("result") == "failed") failures.push_back(each);
    if (each.at("result") == "passed" && each.at("route") == "generic") ++kernels;
  }
  summary["passed_by_kernels"] = kernels;
  return summary;
}

Json read_steps(const fs::path& folder) {
  constexpr std::size_t kLogBytes = 2000;
  std::map<int, Json> steps;
  std::ifstream list(folder / "steps");
  int number = 0;
  int status = 0;
  int seconds = 0;
  for (std::string kind, device, subject;
       list >> number >> kind >> device >> subject >> status >> seconds;) {
    const std::string out = contents(folder / fmt::format("{}.out", number));
    const std::string log = contents(folder / fmt::format("{}.err", number));
    Json& step =
        steps[number] = {{"kind", kind},
                         {"device", device},
                         {"subject", subject},
                         {"result", result_of(status)},
                         {"status", status},
                         {"seconds", seconds},
                         {"log", log.substr(log.size() - std::min(log.size(), kLogBytes))}};
    if (kind == "time") {
      step["timings"] = objects_in(out);
    } else if (kind == "launch") {
      for (const Json& part : objects_in(out)) step.update(part);
    } else if (!kind.ends_with("check")) {
      step["output"] = out;
    } else if (const Json checks = objects_in(out); !checks.empty()) {
      step.update(summary_of_check(checks.back()));
    }
    // A check that passes without a kernel, or says nothing, has not passed.
    if (kind.ends_with("check") && status == 0 && step.value("passed_by_kernels", 0) == 0)
      step["result"] = "failed";
  }
  Json ordered = Json::array();
  for (const auto& [_, step] : steps) ordered.push_back(step);
  return ordered;
}

std::string text(const Json& object, const char* key) {
  const Json value = object.value(key, Json());
  return value.is_string() ? value.get<std::string>() : "";
}

std::string indented(const std::string& lines) {
  std::string result;
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream, line);)
    result += (line.empty() ? "" : "    ") + line + '\n';
  return result;
}

std::string details_of(const Json& step) {
  constexpr std::size_t kShown = 5;
  std::string details = text(step, "output");
  if (step.contains("bare_seconds"))
    details += fmt::format(
        "On the host, cuLaunchKernel takes {:.3f} us and a prepared launch {:.3f} us.\n",
        1e6 * step.value("bare_seconds", 0.), 1e6 * step.value("prepared_seconds", 0.));
  if (const int launches = step.value("launches_in_graph", 0); launches > 0)
    details += fmt::format("A graph of {} prepared launches replays correctly.\n", launches);
  const Json failures = step.value("failures", Json::array());
  for (std::size_t index = 0; index < std::min(failures.size(), kShown); ++index)
    details += text(failures[index], "call") + ": " + text(failures[index], "reason") + '\n';
  for (const Json& row : step.value("timings", Json::array()))
    if (!row.contains("seconds"))
      details += text(row, "case") + ": " + text(row, "error") + text(row, "skipped") + '\n';
  return indented(step["result"] == "passed" ? details : details + text(step, "log"));
}

std::string step_text(const Json& step) {
  std::string line =
      fmt::format("{:<11} {:<9} {:<11} {:<11}{:>3} s", text(step, "kind"), text(step, "device"),
                  text(step, "subject"), text(step, "result"), step["seconds"].get<int>());
  if (step.contains("failures"))
    line += fmt::format("  {} passed, {} failed, {} skipped", step["passed"].get<int>(),
                        step["failures"].size(), step["skipped"].get<int>());
  else if (step["result"] == "failed")
    line += fmt::format("  exit status {}", step["status"].get<int>());
  if (const Json rows = step.value("timings", Json::array()); !rows.empty())
    line += "  " + text(rows[0], "release");
  return line.substr(0, line.find_last_not_of(' ') + 1) + '\n' + details_of(step);
}

/// A row for each case, and a column for each contender.
std::string timing_table(const Json& steps, const std::string& device) {
  Json cases = Json::object();
  for (const Json& step : steps)
    if (step["device"] == device)
      for (const Json& row : step.value("timings", Json::array()))
        cases[text(row, "case")][text(row, "by")] = row;

  constexpr std::array kContenders{"Gems", "cuBLAS", "PyTorch", "Triton"};
  std::string table = fmt::format(
      "\nMicroseconds on {}, and each peer's time over ours: above 1x, Gems is faster.\n{:<28}",
      device, "");
  for (const char* name : kContenders) table += fmt::format("{:>20}", name);
  for (const auto& [name, rows] : cases.items()) {
    table += fmt::format("\n{:<28}", name);
    const double ours = rows.value("Gems", Json::object()).value("seconds", 0.);
    for (const std::string contender : kContenders) {
      const Json row = rows.value(contender, Json::object());
      std::string cell = row.contains("error") ? "failed" : "-";
      if (const double seconds = row.value("seconds", 0.); seconds > 0) {
        cell = fmt::format("{:.1f}", seconds * 1e6);
        if (contender != "Gems" && ours > 0) cell += fmt::format(" ({:.2f}x)", seconds / ours);
      }
      table += fmt::format("{:>20}", cell);
    }
  }
  return table + '\n';
}

}  // namespace

int write_report(const fs::path& steps_folder, const fs::path& output) {
  const Json steps = read_steps(steps_folder);
  std::map<std::string, int> count;
  std::string report;
  std::string tables;
  for (const Json& step : steps) {
    ++count[text(step, "result")];
    report += step_text(step);
    if (step["kind"] == "time" && step["subject"] == "gems")
      tables += timing_table(steps, text(step, "device"));
  }
  const Json goals = goals_of(steps);
  tables += goal_tables(goals);
  const int status = count["failed"] > 0 || steps.empty() ? 1 : count["unfinished"] > 0 ? 3 : 0;
  const std::string result = status == 0 ? "passed" : status == 1 ? "failed" : "unfinished";
  write(output / "report.txt",
        fmt::format("{}{}\nResult: {}. Of the steps, {} passed, {} failed, {} ran out of time and "
                    "{} lacked a peer.\n",
                    report, tables, result, count["passed"], count["failed"], count["unfinished"],
                    count["absent"]));
  write(output / "report.json", Json{{"result", result}, {"steps", steps}, {"goals", goals}}.dump(
                                    1, ' ', false, Json::error_handler_t::replace) +
                                    '\n');
  return status;
}

}  // namespace gems::kit
