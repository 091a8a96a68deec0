// `gems tune`.

#include <algorithm>
#include <cmath>

#include "gems/tuning.h"
#include "runtime/core/error.h"
#include "tools/gems/arguments.h"
#include "tools/gems/call_list.h"
#include "tools/gems/commands.h"
#include "tools/gems/progress.h"
#include "tools/gems/report.h"

namespace gems::cli {
namespace {

using Words = std::vector<std::string>;

struct Task {
  /// Checks the call, with no device.
  explicit Task(const Words& words)
      : op(find_operator(words.front())), arguments(words.begin() + 1, words.end()) {
    Arguments types(op, arguments);
    types.imagine();
    explain(op.name, types.for_call(), {.vendor = "cpu"});
    text = fmt::format("{}({})", op.name, types.to_string());
  }

  OperatorInfo op;
  Words arguments;
  std::string text;

  std::optional<TuneResult> result = {};
  std::string error = {};
};

/// All of the file is checked before any time is spent on it.
std::vector<Task> tasks_in(const std::string& file) {
  std::vector<Task> tasks;
  for_each_call_in(file, "tune", [&](const Words& words, const std::string& /*place*/) {
    tasks.emplace_back(words);
  });
  return tasks;
}

std::vector<Task> tasks_of(const Request& request) {
  if (request.calls.has_value() != request.arguments.empty()) {
    fail(
        ErrorCode::usage,
        "`gems tune` needs an operator or --calls, and not both. `gems tune --help` has examples.");
  }
  if (std::isnan(request.time_limit) || request.time_limit < 0) {
    fail(ErrorCode::usage, "[tune] --time-limit is {}, but must be 0 seconds or more.",
         request.time_limit);
  }
  return request.calls ? tasks_in(*request.calls) : std::vector{Task(request.arguments)};
}

std::string in_words(double seconds) {
  if (seconds < 1e-3) return fmt::format("{:.2f} us", 1e6 * seconds);
  return seconds < 1 ? fmt::format("{:.2f} ms", 1e3 * seconds) : fmt::format("{:.2f} s", seconds);
}

std::string in_words(const Knobs& knobs) {
  Words parts;
  for (const auto& [name, value] : knobs) parts.push_back(fmt::format("{}={}", name, value));
  return parts.empty() ? "no knobs" : fmt::to_string(fmt::join(parts, " "));
}

void run(std::vector<Task>& tasks, const Request& request, Device device) {
  const Progress progress(request.progress);
  const DeviceScope there(device);
  for (Task& task : tasks) {
    const auto show = [&](const TuneTrial& trial) {
      progress.show(fmt::format("{} {}: {}", task.op.name, in_words(trial.knobs),
                                trial.fault.empty() ? in_words(trial.seconds) : "rejected"),
                    &task - tasks.data(), tasks.size());
    };
    try {
      Arguments arguments(task.op, task.arguments);
      arguments.load_or_imagine(device);
      task.result =
          tune(task.op.name, arguments.for_call(),
               {.keep = !request.dry_run, .time_limit = request.time_limit, .progress = show});
    } catch (const Error& error) {
      const bool hits_all =
          error.code() == ErrorCode::usage || error.code() == ErrorCode::bad_setting;
      if (!request.calls || hits_all) throw;
      task.error = error.what();
    }
  }
}

Json as_json(const std::vector<Task>& tasks, Device device) {
  Json calls = Json::array();
  for (const Task& task : tasks) {
    Json& call = calls.emplace_back(
        Json{{"op", task.op.name}, {"call", task.text}, {"error", or_null(task.error)}});
    if (!task.result) continue;
    const TuneResult& result = *task.result;
    Json trials = Json::array();
    for (const auto& [knobs, seconds, fault] : result.trials) {
      trials.push_back({{"knobs", knobs},
                        {"seconds", fault.empty() ? Json(seconds) : Json()},
                        {"fault", or_null(fault)}});
    }
    call.update({{"implementation", result.implementation},
                 {"key", result.key},
                 {"default_knobs", result.default_knobs},
                 {"tuned_knobs", result.tuned_knobs},
                 {"default_seconds", result.default_seconds},
                 {"tuned_seconds", result.tuned_seconds},
                 {"file", or_null(result.file)},
                 {"trials", trials}});
  }
  return {{"device", device.id()}, {"calls", calls}};
}

std::string as_text(const std::vector<Task>& tasks, Device device) {
  std::string text;
  int stored = 0;
  for (const Task& task : tasks) {
    text += task.text + '\n';
    if (!task.result) {
      text += to_text(Table{{"  failed", task.error}}) + '\n';
      continue;
    }
    const TuneResult& result = *task.result;
    const std::string winner = result.tuned_knobs == result.default_knobs
                                   ? "the default"
                                   : fmt::format("{} ({:.2f}x)", in_words(result.tuned_knobs),
                                                 result.default_seconds / result.tuned_seconds);
    text += to_text(Table{
                {"  default", in_words(result.default_seconds), in_words(result.default_knobs)},
                {fmt::format("  best of {}", result.trials.size()), in_words(result.tuned_seconds),
                 winner}}) +
            '\n';
    stored += result.file.empty() ? 0 : 1;
  }
  return text + fmt::format("{}: {} of {} stored\n", device.id(), stored, tasks.size());
}

/// Of the first call that has failed, or whose result would be lost.
std::string failure_of(const std::vector<Task>& tasks, const Request& request) {
  for (const Task& task : tasks) {
    if (!task.result) return fmt::format("{} is not tuned. {}", task.text, task.error);
    const TuneResult& result = *task.result;
    if (request.dry_run || !result.file.empty() || result.trials.size() == 1) continue;
    return fmt::format(
        "[tune] The result for {} is not stored, so no later run has it. See to any warning above, "
        "and that GEMS_CACHE_MAX_MB is not 0.",
        task.text);
  }
  return {};
}

}  // namespace

Report tune_command(const Request& request) {
  std::vector<Task> tasks = tasks_of(request);
  const Device device = request.device ? Device::open(*request.device) : default_device();
  run(tasks, request, device);
  Report report(request.json ? to_text(as_json(tasks, device)) : as_text(tasks, device));
  report.failure = failure_of(tasks, request);
  return report;
}

}  // namespace gems::cli
