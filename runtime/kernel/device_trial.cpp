#include "runtime/kernel/device_trial.h"

#include <array>
#include <numeric>

#include "gems/kernel.h"
#include "gems/stream.h"
#include "runtime/core/error.h"
#include "runtime/device/device_state.h"
#include "runtime/device/plugin_loader.h"
#include "runtime/kernel/toolchain.h"

namespace gems {
namespace {

constexpr int kBlock = 32;
constexpr int kLength = 2 * kBlock;
/// The second program has lanes that must store nothing.
constexpr int kUsed = kLength - 5;
using Numbers = std::array<float, kLength>;

void twice_plus_one(const tl::Ptr& x, const tl::Index& count) {
  const tl::Value index = tl::program_id(0) * kBlock + tl::arange(kBlock);
  const tl::Value inside = index < count;
  tl::store(x + index, 2 * tl::load(x + index, inside) + 1, inside);
}

auto the_kernel() {
  return tl::Kernel(tl::detail::BuiltinName{"doctor", "twice_plus_one"}, twice_plus_one,
                    tl::Overlap::any);
}

Tensor view_of(Numbers& numbers) { return Tensor::wrap(numbers.data(), DType::f32, {kLength}); }

void expect(const Tensor& tensor, const Numbers& right, std::string_view what) {
  Numbers got{};
  view_of(got).assign(tensor);
  for (int i = 0; i < kLength; ++i) {
    if (got[i] == right[i]) continue;
    fail(ErrorCode::unavailable, "{}: element {} is {}, not {}.", what, i, got[i], right[i]);
  }
}

/// Why the vendor does not mean the device to run kernels. Empty if it does.
std::string why_native_only(const DeviceState& device) {
  const Plugin& plugin = Plugin::of(device.driver.vendor);
  if (!device.driver.table->launch) return "its driver runs no kernels";
  return plugin.driver && !plugin.compiler ? "its plug-in brings no compiler" : "";
}

/// Sets `advice` before each step, for the case that it throws.
void run_steps(DeviceTrial& trial) {
  trial.advice = "Check that the device is not full or hung, and that its driver is current.";
  Numbers numbers{};
  std::iota(numbers.begin(), numbers.end(), 1.0F);
  const Tensor tensor = Tensor::empty({kLength}, DType::f32, trial.device);
  tensor.assign(view_of(numbers));
  expect(tensor, numbers, "It does not give back what is written to it");

  trial.limit = why_native_only(DeviceState::of(trial.device));
  if (!trial.limit.empty()) return;

  const bool is_installed = compiler_obstacle().empty();
  trial.advice = is_installed ? "Set GEMS_DUMP to a folder to keep the kernel, and report it to "
                                "whoever supplies the compiler."
                              : "Install gems-compiler, or set GEMS_COMPILER to it.";
  const std::string ttir = trial_kernel(Target::of(trial.device)).ttir;
  const Toolchain toolchain(Target::of(trial.device));
  if (!toolchain.has_arch()) trial.advice = "Use another device, such as GEMS_DEVICE=cpu.";
  // A cached kernel would hide a compiler that is gone or broken. Bundles need none.
  if (settings().jit && (is_installed || settings().bundles.empty())) {
    if (!is_installed)
      fail(ErrorCode::unavailable, "No kernel can be compiled: {}.", compiler_obstacle());
    toolchain.compile({ttir}, toolchain.key({ttir}));
  }

  trial.advice = "Report it to whoever supplies the driver and the compiler.";
  try {
    the_kernel().launch({kLength / kBlock}, tensor, kUsed);
  } catch (const NoKernel& missing) {
    trial.limit = missing.reason;
    return;
  }
  Stream::current(trial.device).synchronize();
  for (int i = 0; i < kUsed; ++i) numbers[i] = 2 * numbers[i] + 1;
  expect(tensor, numbers, "A kernel gives a wrong result");
}

}  // namespace

KernelText trial_kernel(const Target& target) {
  std::vector<KernelText> traces;
  tl::Launcher(target, traces)
      .launch(the_kernel(), {}, Tensor::placeholder({kLength}, DType::f32), kUsed);
  return traces.front();
}

DeviceTrial try_device(Device device) {
  DeviceTrial trial{.device = device};
  try {
    run_steps(trial);
    trial.advice.clear();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::bad_setting) throw;
    trial.failure = error.what();
  }
  return trial;
}

}  // namespace gems
