// What a report buffer says, in words. A kernel with a stray store may have written anything there.
#pragma once

#include <span>
#include <string>

#include "gems/tensor.h"
#include "runtime/kernel/protocol.h"

namespace gems::report {

/// A line for each printed lane, in the order of the grid's programs.
std::string printed_lines(const KernelTraits& kernel, std::span<const std::byte> records,
                          std::uint32_t lost_records);

/// `spans` and `tensors` have one item for each pointer if the kernel checks bounds.
std::string fault_message(const KernelTraits& kernel, const Header& header,
                          std::span<const Span> spans, std::span<const Tensor> tensors);

}  // namespace gems::report
