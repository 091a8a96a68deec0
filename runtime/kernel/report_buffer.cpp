#include "runtime/kernel/report_buffer.h"

#include <algorithm>

#include "runtime/core/log.h"
#include "runtime/core/shape.h"
#include "runtime/device/transfer.h"
#include "runtime/kernel/report_text.h"

namespace gems {
namespace {

report::Span span_of(const Tensor& tensor) {
  if (tensor.numel() == 0) return {};
  const auto [begin, end] = Bytes::of(tensor);
  const auto pointer = reinterpret_cast<std::uintptr_t>(tensor.data());
  return {.start = static_cast<std::int64_t>(begin - pointer), .bytes = end - begin};
}

bool prints(const KernelTraits& kernel) {
  return std::ranges::count(kernel.sites, report::Site::Kind::print, &report::Site::kind) > 0;
}

/// Some of the host's memory, and the part of the buffer that it stands for.
struct Mirror {
  template <class T>
  Mirror(std::span<T> items, const Tensor& buffer, std::size_t start)
      : host(Tensor::wrap(items.data(), DType::u8, {std::ssize(std::as_bytes(items))})),
        device(buffer.as_strided(host.shape(), {1}, static_cast<std::int64_t>(start))) {}

  void upload() const { transfer(host, device); }
  void download() const { transfer(device, host); }

  Tensor host;
  Tensor device;
};

}  // namespace

ReportBuffer::ReportBuffer(const KernelTraits& kernel, Device device,
                           std::span<const Tensor> bounds)
    : kernel_(kernel), bounds_(bounds) {
  const std::size_t print_bytes = prints(kernel) ? report::kPrintBytes : 0;
  if (device == Device() && bounds.empty() && print_bytes == 0) return;

  std::ranges::transform(bounds, std::back_inserter(spans_), span_of);
  const auto bytes = static_cast<std::int64_t>(records_start() + print_bytes);
  memory_ = Tensor::empty({bytes}, DType::u8, device);
  Mirror(std::span(&header_, 1), *memory_, 0).upload();
  Mirror(std::span(spans_), *memory_, sizeof header_).upload();
}

void ReportBuffer::deliver() {
  if (memory_) {
    Mirror(std::span(&header_, 1), *memory_, 0).download();
    if (header_.printed_bytes > 0 || header_.lost_records > 0) {
      std::vector<std::byte> records(std::min(header_.printed_bytes, report::kPrintBytes));
      Mirror(std::span(records), *memory_, records_start()).download();
      print_lines(report::printed_lines(kernel_, records, header_.lost_records));
    }
    if (header_.fault.site != 0) Mirror(std::span(spans_), *memory_, sizeof header_).download();
  }
  if (header_.fault.site == 0) return;
  throw Error(ErrorCode::kernel_fault, report::fault_message(kernel_, header_, spans_, bounds_));
}

}  // namespace gems
