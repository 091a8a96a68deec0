#include "runtime/kernel/report_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <tuple>
#include <utility>

#include "runtime/core/elements.h"
#include "runtime/core/text.h"

namespace gems::report {
namespace {

using Kind = Site::Kind;

/// Null if the kernel has no such site.
const Site* site_of(const KernelTraits& kernel, const Origin& origin) {
  return origin.site - 1 < kernel.sites.size() ? &kernel.sites[origin.site - 1] : nullptr;
}

/// The index of a lane, with each number as wide as its largest if `aligned`.
std::string index_of(std::int64_t lane, const Operand& tile, bool aligned) {
  std::vector<std::string> index(tile.shape.size());
  for (std::size_t dim = index.size(); dim-- > 0; lane /= tile.shape[dim]) {
    const std::size_t width = aligned ? fmt::formatted_size("{}", tile.shape[dim] - 1) : 0;
    index[dim] = fmt::format("{:{}}", lane % tile.shape[dim], width);
  }
  return fmt::format("({})", fmt::join(index, ", "));
}

// Prints.

struct Record {
  Origin origin;
  const Site* site;
  const std::byte* operands;
};

/// Takes records from the front of `bytes`, as long as they are whole.
std::vector<Record> take_records(const KernelTraits& kernel, std::span<const std::byte>& bytes) {
  std::vector<Record> records;
  for (Origin origin{}; bytes.size() >= sizeof origin;) {
    std::memcpy(&origin, bytes.data(), sizeof origin);
    const Site* site = site_of(kernel, origin);
    if (site == nullptr || site->kind != Kind::print) break;
    std::size_t size = sizeof origin;
    for (const Operand& operand : site->operands) size += operand.record_bytes();
    if (size > bytes.size()) break;
    records.push_back({origin, site, bytes.data() + sizeof origin});
    bytes = bytes.subspan(size);
  }
  return records;
}

std::string element_text(const Operand& operand, const std::byte* element) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, element, operand.element_bytes());
  const int unused = 64 - operand.bits;
  switch (operand.format) {
    case Operand::Format::signed_integer:
      return std::to_string(static_cast<std::int64_t>(bits << unused) >> unused);
    case Operand::Format::unsigned_integer: return std::to_string(bits);
    case Operand::Format::real:
      return fmt::format("{:f}",
                         read_element(&bits, unused == 0 ? DType::f64 : DType::f32).to_double());
    case Operand::Format::hexadecimal: break;
  }
  return fmt::format("0x{:0{}x}", bits, (operand.bits + 3) / 4);
}

/// The prefix, set off from what is around it. Triton's front end has mostly done that already.
std::string spaced_prefix(const Site& site) {
  std::string prefix = site.text;
  if (!prefix.empty() && !prefix.starts_with(' ') && !prefix.starts_with(':'))
    prefix.insert(0, " ");
  if (site.operands.empty() || prefix.ends_with(' ')) return prefix;
  return prefix + (prefix.ends_with(':') ? " " : ": ");
}

void append_lines(std::string& lines, const Record& record) {
  const auto& [origin, site, operands] = record;
  const auto out = std::back_inserter(lines);
  const std::string program = fmt::format("pid ({}, {}, {})", origin.x, origin.y, origin.z);
  const std::string prefix = spaced_prefix(*site);
  if (site->operands.empty()) fmt::format_to(out, "{}{}\n", program, prefix);

  const std::byte* elements = operands;
  for (std::size_t i = 0; i < site->operands.size(); ++i) {
    const Operand& operand = site->operands[i];
    const std::string which = site->operands.size() > 1 ? fmt::format("(operand {}) ", i) : "";
    for (std::int64_t lane = 0; lane < operand.lanes(); ++lane) {
      fmt::format_to(out, "{} idx {}{}{}{}\n", program, index_of(lane, operand, /*aligned=*/true),
                     prefix, which,
                     element_text(operand, elements + lane * operand.element_bytes()));
    }
    elements += operand.record_bytes();
  }
}

// Faults.

std::string where(const Site& site, const Header& header) {
  std::string text = site.place.empty() ? "" : " at " + site.place;
  if (!site.caller.empty()) text += fmt::format(" (called from {})", site.caller);
  const Origin& origin = header.fault;
  text += fmt::format(" in program ({}, {}, {})", origin.x, origin.y, origin.z);
  const Operand& tile = site.operands.at(0);
  return tile.shape.empty() ? text
                            : text + ", lane " + index_of(header.lane, tile, /*aligned=*/false);
}

/// How far an address is from a span; an empty one lies at its pointer.
std::uint64_t distance(std::uint64_t address, const Span& span) {
  const std::uint64_t begin = span.pointer + span.start;
  const std::uint64_t last = begin + std::max<std::uint64_t>(span.bytes, 1) - 1;
  return address < begin ? begin - address : address - std::min(address, last);
}

/// Like "argument 'out'", or "argument 2" if it has no name.
std::string pointer_name(const KernelTraits& kernel, std::size_t pointer) {
  std::size_t index = 0;
  while (!kernel.parameters.at(index).is_pointer || pointer-- > 0) ++index;
  const std::string& name = kernel.parameters[index].name;
  return name.empty() ? fmt::format("argument {}", index + 1) : fmt::format("argument '{}'", name);
}

/// Where an access of `size` bytes went, counted in the tensor's elements if it is one of them.
std::string miss(std::int64_t offset, std::int64_t size, const std::string& name, const Span& span,
                 const Tensor& tensor) {
  const bool is_element = std::cmp_equal(size, size_of(tensor.dtype())) && offset % size == 0;
  const std::int64_t unit = is_element ? size : 1;
  const std::string access = is_element ? fmt::format("is at element {}", offset / unit)
                                        : fmt::format("takes {} bytes from byte {}", size, offset);
  const std::string extent =
      span.bytes == 0
          ? "is empty"
          : fmt::format("spans {} {} to {}", is_element ? "elements" : "bytes", span.start / unit,
                        (span.start + static_cast<std::int64_t>(span.bytes)) / unit - 1);
  return fmt::format("It {} of the nearest tensor, {}: {} {}.", access, name, to_string(tensor),
                     extent);
}

}  // namespace

std::string printed_lines(const KernelTraits& kernel, std::span<const std::byte> records,
                          std::uint32_t lost_records) {
  std::vector<Record> whole = take_records(kernel, records);
  std::ranges::stable_sort(whole, {}, [](const Record& record) {
    return std::tuple(record.origin.z, record.origin.y, record.origin.x);
  });
  std::string lines;
  for (const Record& record : whole) append_lines(lines, record);
  if (!records.empty()) {
    lines += fmt::format("[{}] The kernel has overwritten some of what it printed.\n", kernel.name);
  }
  if (lost_records > 0) {
    lines += fmt::format(
        "[{}] The print buffer of {} MiB was too small for {} of the prints. Print from fewer "
        "programs, or smaller tiles.\n",
        kernel.name, kPrintBytes >> 20, lost_records);
  }
  return lines;
}

std::string fault_message(const KernelTraits& kernel, const Header& header,
                          std::span<const Span> spans, std::span<const Tensor> tensors) {
  const Site* site = site_of(kernel, header.fault);
  if (site == nullptr || site->kind == Kind::print) {
    return fmt::format("[{}] The kernel has written outside its tensors. Set GEMS_CHECK_BOUNDS=1.",
                       kernel.name);
  }
  if (site->kind == Kind::assertion) {
    const std::string_view text = trim(site->text);
    return fmt::format("[{}] An assertion failed{}{}{}{}", kernel.name, where(*site, header),
                       text.empty() ? "" : ": ", text, text.ends_with('.') ? "" : ".");
  }

  const char* access = site->kind == Kind::load    ? "A load"
                       : site->kind == Kind::store ? "A store"
                                                   : "An atomic access";
  const std::string opening =
      fmt::format("[{}] {} is out of bounds{}.", kernel.name, access, where(*site, header));
  if (spans.empty()) return opening + " The kernel was passed no tensor.";
  const std::size_t nearest =
      std::ranges::min_element(spans, {}, std::bind_front(distance, header.address)) -
      spans.begin();
  const auto offset = static_cast<std::int64_t>(header.address - spans[nearest].pointer);
  return opening + " " +
         miss(offset, site->operands.at(0).bits / 8, pointer_name(kernel, nearest), spans[nearest],
              tensors[nearest]);
}

}  // namespace gems::report
