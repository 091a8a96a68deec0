#pragma once

#include <atomic>
#include <chrono>
#include <optional>

#include "gems/recorder.h"
#include "gems/registry.h"

namespace gems {

inline constinit std::atomic<int> recorder_count = 0;

inline bool has_call_recorder() { return recorder_count.load(std::memory_order_relaxed) > 0; }

/// Times a call from now to the end of the scope, and gives it to every `CallRecorder`.
class RecordedCall {
 public:
  explicit RecordedCall(const Call& call);
  RecordedCall(const RecordedCall&) = delete;
  ~RecordedCall();

  /// Where the implementation's name goes; null if no one is recording.
  std::string* implementation() { return record_ ? &record_->implementation : nullptr; }
  void succeed(Route route);

 private:
  std::optional<CallRecord> record_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace gems
