#pragma once

#include "runtime/kernel/survey.h"

namespace gems {

/// Writes to the device and reads back, and then compiles and runs a tiny kernel and checks its
/// result. Throws only `bad_setting`.
DeviceTrial try_device(Device device);

}  // namespace gems
