#pragma once

#include "runtime/device/target.h"
#include "runtime/kernel/kernel_text.h"
#include "runtime/kernel/survey.h"

namespace gems {

/// Writes to the device and reads back, and then compiles and runs a tiny kernel and checks its
/// result. Throws only `bad_setting`.
DeviceTrial try_device(Device device);

/// The kernel that it runs. Every bundle has it, so that a trial shows whether that code works.
KernelText trial_kernel(const Target& target);

}  // namespace gems
