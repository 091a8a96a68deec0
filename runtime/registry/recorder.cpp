#include "runtime/registry/recorder.h"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "runtime/core/fork.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/status.h"

namespace gems {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct Recording {
  std::size_t limit;
  Clock::time_point start = Clock::now();
  std::vector<CallRecord> records = {};
  std::uint64_t dropped = 0;
};

namespace {

/// Its mutex guards the recordings too.
struct Recordings {
  ForkSafeMutex mutex;
  std::vector<Recording*> all;
};

void file(CallRecord& record, Clock::time_point start) {
  auto& recordings = immortal<Recordings>();
  const std::scoped_lock lock(recordings.mutex);
  for (Recording* recording : recordings.all) {
    if (start < recording->start) continue;
    if (recording->records.size() == recording->limit) {
      ++recording->dropped;
    } else {
      record.start = Seconds(start - recording->start).count();
      recording->records.push_back(record);
    }
  }
}

}  // namespace

RecordedCall::RecordedCall(const Call& call) {
  if (!has_call_recorder()) return;
  record_ = {.op = std::string(call.op),
             .device = call.device(),
             .thread = static_cast<std::uint64_t>(gettid())};
  call.for_each_input([&](const Tensor& input) { record_->inputs.push_back(to_string(input)); });
  for (const Tensor& result : call.outs()) {
    record_->output += (record_->output.empty() ? "" : ", ") + to_string(result);
  }
  start_ = Clock::now();
}

void RecordedCall::succeed(Route route) {
  if (record_) record_->route = route;
}

RecordedCall::~RecordedCall() {
  if (!record_) return;
  record_->seconds = Seconds(Clock::now() - start_).count();
  if (record_->route == Route::none) record_->implementation.clear();
  guarded([&] { file(*record_, start_); });
}

CallRecorder::CallRecorder(std::size_t limit) : recording_(std::make_unique<Recording>(limit)) {
  auto& recordings = immortal<Recordings>();
  const std::scoped_lock lock(recordings.mutex);
  recordings.all.push_back(recording_.get());
  ++recorder_count;
}

CallRecorder::~CallRecorder() {
  auto& recordings = immortal<Recordings>();
  const std::scoped_lock lock(recordings.mutex);
  std::erase(recordings.all, recording_.get());
  --recorder_count;
}

std::vector<CallRecord> CallRecorder::records() const {
  const std::scoped_lock lock(immortal<Recordings>().mutex);
  return recording_->records;
}

std::uint64_t CallRecorder::dropped() const {
  const std::scoped_lock lock(immortal<Recordings>().mutex);
  return recording_->dropped;
}

std::string CallRecorder::chrome_trace() const {
  using Json = nlohmann::json;
  std::string text = R"({"traceEvents":[)";
  for (const CallRecord& record : records()) {
    const Json event{{"name", record.op},
                     {"cat", to_string(record.route)},
                     {"ph", "X"},
                     {"ts", 1e6 * record.start},
                     {"dur", 1e6 * record.seconds},
                     {"pid", getpid()},
                     {"tid", record.thread},
                     {"args",
                      {{"inputs", record.inputs},
                       {"output", record.output},
                       {"device", record.device.id()},
                       {"route", to_string(record.route)},
                       {"implementation", record.implementation}}}};
    text += text.ends_with('[') ? "\n" : ",\n";
    text += event.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return text + "\n],\"otherData\":{\"dropped\":" + std::to_string(dropped()) + "}}\n";
}

}  // namespace gems
