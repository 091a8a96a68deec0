#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "gems/ttir.h"

namespace gems {

/// A compiled kernel, as a driver needs it.
struct KernelImage {
  std::string symbol;
  std::string_view code;
  /// A file that starts with `code` and is never changed in place. Empty if there is none.
  std::filesystem::path file;
  std::int64_t scratch_bytes = 0;
  std::int64_t cost = 0;  ///< Of one program, in rough cycles.
};

/// A kernel on a device. Destroying it unloads the code.
class Executable {
 public:
  virtual ~Executable() = default;

  /// Runs a grid that is not empty, and waits for it. Each argument is in the low bytes of its
  /// slot. Many threads may call this at once.
  virtual void launch(const Grid& grid, const std::uint64_t* arguments) const = 0;
};

/// Runs kernels on one kind of device, whose memory the host can address. It is never destroyed.
class Driver {
 public:
  /// What records call it, and the first half of its targets' names.
  virtual std::string_view name() const = 0;
  /// Every arch that it can be compiled for. The texts last for good.
  virtual std::span<const std::string_view> archs() const = 0;
  virtual int device_count() const = 0;
  /// One of `archs()`. It is asked on every call, so it must be quick.
  virtual std::string_view arch(int device) const = 0;
  virtual std::unique_ptr<Executable> load(const KernelImage& image, int device) const = 0;

 protected:
  ~Driver() = default;
};

/// Those of vendors/*/driver.cpp. The build writes this function.
std::span<const Driver* const> builtin_drivers();

}  // namespace gems
