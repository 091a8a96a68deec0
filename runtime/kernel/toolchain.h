#pragma once

#include <string>
#include <string_view>

#include "gems/plugin.h"
#include "runtime/device/target.h"
#include "runtime/kernel/compiler_client.h"

namespace gems {

/// What compiles for a target: gems-compiler, or a plug-in's function.
class Toolchain {
 public:
  /// Throws if a plug-in names a target that we do not have.
  explicit Toolchain(const Target& target);

  /// Of the target that it makes code for, like "cpu:x86-64-v3". Empty if a plug-in brings a driver
  /// and nothing to compile for it.
  const std::string& name() const { return name_; }
  /// Whether that is a built-in target which a plug-in has named, whatever its device's arch.
  bool is_borrowed() const { return is_borrowed_; }
  /// Whether a device that runs the code of one target of this kind runs that of `other` too.
  bool runs(const std::string& name, const std::string& other) const;

  /// Only our own compiler can.
  bool can_check_bounds() const { return own_ == nullptr; }
  /// What the kernel is cached under.
  std::string key(const KernelSource& source) const;
  /// Why nothing can be compiled now, as a clause. Empty if it can.
  std::string obstacle() const;
  /// Throws `NoKernel`, or as `run_compiler` and `check_types` do.
  KernelBinary compile(const KernelSource& source, const std::string& key) const;

  /// False for a device that is too old or too new for the compiler.
  bool has_arch() const;

 private:
  KernelBinary compile_by_plugin(std::string_view ttir, const std::string& key) const;

  const Target& target_;
  std::string name_;
  bool is_borrowed_ = false;
  const gems_compiler* own_ = nullptr;
};

/// Throws `NoKernel` if the kernel holds a type that the target lacks.
void check_types(const KernelTraits& kernel, const Target& target);
/// The same with no code made, as far as there is a compiler to ask.
void check_types(std::string_view ttir, const Target& target);

}  // namespace gems
