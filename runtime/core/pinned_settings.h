#pragma once

#include "runtime/core/settings.h"

namespace gems {

/// Until the end of the scope, `settings()` gives these on this thread. Work that was queued thus
/// runs under the options that were in force then.
class PinnedSettings {
 public:
  explicit PinnedSettings(const Settings& settings);
  PinnedSettings(const PinnedSettings&) = delete;
  ~PinnedSettings();

 private:
  const Settings* outer_;
};

/// The process's settings, whatever this thread has pinned.
const Settings& latest_settings();

}  // namespace gems
