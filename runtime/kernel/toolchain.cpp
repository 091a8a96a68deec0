#include "runtime/kernel/toolchain.h"

#include <chrono>

#include "runtime/core/error.h"
#include "runtime/core/log.h"
#include "runtime/core/stats.h"
#include "runtime/core/status.h"
#include "runtime/device/driver.h"
#include "runtime/device/plugin_loader.h"
#include "runtime/kernel/digest.h"

namespace gems {
namespace {

std::string builtin_name(const Target& target) {
  return fmt::format("{}:{}", target.vendor->driver, target.arch);
}

std::string borrowed_name(const VendorRecord& vendor, std::string_view name) {
  try {
    const Target target = Target::parse(name);
    if (target.vendor->driver.empty()) fail(ErrorCode::usage, "It is not one of Gems' own.");
    return builtin_name(target);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::bad_setting) throw;
    fail(ErrorCode::unavailable, "[compile] The plug-in '{}' names the target '{}'. {}",
         vendor.plugin.string(), name, error.what());
  }
}

struct Request : gems_compile_request {
  std::optional<std::string>* code;
};

}  // namespace

Toolchain::Toolchain(const Target& target) : target_(target) {
  const Plugin& plugin = Plugin::of(*target.vendor);
  if (plugin.compiler && plugin.compiler->target) {
    name_ = borrowed_name(*target.vendor, plugin.compiler->target);
    is_borrowed_ = true;
  } else if (plugin.compiler) {
    own_ = &*plugin.compiler;
    name_ = fmt::format("{}:{}", target.vendor->name, target.arch);
  } else if (!plugin.driver) {
    name_ = builtin_name(target);
  }
}

bool Toolchain::runs(const std::string& name, const std::string& other) const {
  const std::size_t colon = name.find(':');
  if (colon == std::string::npos || !other.starts_with(name.substr(0, colon + 1))) return false;
  const gems_driver* driver =
      own_ ? Driver::table_for(*target_.vendor) : builtin_driver(name.substr(0, colon));
  return name == other || (driver != nullptr && driver->runs_code_for != nullptr &&
                           driver->runs_code_for(&name[colon + 1], &other[colon + 1]));
}

std::string Toolchain::key(const KernelSource& source) const {
  return own_ ? cache_key(source.ttir, fmt::format("{} by {}", name_, own_->identity))
              : cache_key(source.ttir, name_, source.check_bounds);
}

bool Toolchain::has_arch() const {
  return own_ != nullptr || target_.arch.empty() ||
         Driver::may_have_arch(*target_.vendor, target_.arch);
}

std::string Toolchain::obstacle() const {
  const VendorRecord& vendor = *target_.vendor;
  if (name_.empty()) return fmt::format("the plug-in of {} brings no compiler", vendor.name);
  if (has_arch()) return compiler_obstacle();
  return fmt::format("Gems cannot compile for {}, but only for {}", target_.arch,
                     fmt::join(Driver::archs_of(vendor), ", "));
}

KernelBinary Toolchain::compile(const KernelSource& source, const std::string& key) const {
  if (name_.empty() || !has_arch()) throw NoKernel(obstacle());
  const auto start = std::chrono::steady_clock::now();
  KernelBinary binary =
      own_ ? compile_by_plugin(source.ttir, key) : run_compiler(source, name_, key);
  const std::chrono::nanoseconds spent = std::chrono::steady_clock::now() - start;
  counters.compile_nanoseconds += spent.count();
  ++counters.kernels_compiled;
  log(LogLevel::info, fmt::format("[compile] {} for {} took {:.1f} ms; its key is {}.", binary.name,
                                  name_, 1e-6 * static_cast<double>(spent.count()), key));
  return binary;
}

KernelBinary Toolchain::compile_by_plugin(std::string_view ttir, const std::string& key) const {
  KernelBinary binary = run_compiler({ttir}, std::string(kDescribeOnly), key);
  check_types(binary, target_);
  const std::string text(ttir);
  const std::string arch(target_.arch);
  const std::string symbol = entry_symbol(binary.name);
  const auto emit = [](const gems_compile_request* request, const void* code, std::size_t size) {
    guarded([&] {
      static_cast<const Request*>(request)->code->emplace(static_cast<const char*>(code), size);
    });
  };
  std::optional<std::string> code;
  const Request request{
      {sizeof(gems_compile_request), text.c_str(), arch.c_str(), symbol.c_str(), emit}, &code};
  const std::string who = "The compiler of " + target_.vendor->name;
  if (const gems_status status = own_->compile(&request); status != GEMS_OK) {
    throw_failure(status, "compile", who);
  }
  if (!code) fail(ErrorCode::compile_failed, "[compile] {} gave no code for {}.", who, binary.name);
  binary.code = std::move(*code);
  return binary;
}

void check_types(std::string_view ttir, const Target& target) {
  if (target.capabilities == Capabilities() || !compiler_obstacle().empty()) return;
  check_types(run_compiler({ttir}, std::string(kDescribeOnly), digest_of(ttir)), target);
}

void check_types(const KernelTraits& kernel, const Target& target) {
  const auto check = [&](bool Capabilities::* type, const char* name) {
    if (!(kernel.uses.*type) || target.capabilities.*type) return;
    throw NoKernel(kernel.name, name, target.device_id());
  };
  check(&Capabilities::fp64, "f64");
  check(&Capabilities::bf16, "bf16");
  check(&Capabilities::int64, "i64");
}

}  // namespace gems
