#pragma once

#include <optional>
#include <span>
#include <vector>

#include "gems/tensor.h"
#include "runtime/kernel/protocol.h"

namespace gems {

/// The report buffer of one launch, from the host's side. report_format.h has its layout.
class ReportBuffer {
 public:
  /// `bounds` are the kernel's pointer arguments if it checks bounds, and else none.
  ReportBuffer(const KernelTraits& kernel, Device device, std::span<const Tensor> bounds);
  ReportBuffer(const ReportBuffer&) = delete;

  /// The kernel's last argument.
  std::uint64_t address() const {
    return reinterpret_cast<std::uintptr_t>(memory_ ? memory_->data() : &header_);
  }

  /// Waits for the launch, passes on what it has printed, and throws its fault.
  void deliver();

 private:
  std::size_t records_start() const { return sizeof header_ + std::span(spans_).size_bytes(); }

  const KernelTraits& kernel_;
  std::span<const Tensor> bounds_;
  report::Header header_{};
  std::vector<report::Span> spans_;
  /// Empty if the kernel works on `header_` itself.
  std::optional<Tensor> memory_;
};

}  // namespace gems
