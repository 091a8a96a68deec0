// How a running kernel tells the host what it prints, and that it has failed. The compiler gives
// such a kernel a last parameter, which points to the report buffer:
//
//     Header   Span of each pointer, if bounds are checked   printed records, if it prints
//
// The kernel writes only numbers. What they mean is in its `Site`s, which stay on the host.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gems::report {

/// What a site prints, asserts or accesses: a tile, or a scalar if `shape` is empty.
struct Operand {
  enum class Format : std::uint8_t { signed_integer, unsigned_integer, real, hexadecimal };

  Format format = Format::unsigned_integer;
  int bits = 0;  ///< Of one element.
  std::vector<std::int64_t> shape;

  std::int64_t lanes() const {
    std::int64_t count = 1;
    for (const std::int64_t size : shape) count *= size;
    return count;
  }
  /// In a printed record, an element is widened to 4 or 8 bytes, and an operand to a multiple of 8.
  std::int64_t element_bytes() const { return bits > 32 ? 8 : 4; }
  std::int64_t record_bytes() const { return (lanes() * element_bytes() + 7) / 8 * 8; }
};

/// An operation of the kernel that can report.
struct Site {
  enum class Kind : std::uint8_t { print, assertion, load, store, atomic };

  Kind kind = Kind::print;
  std::string text;    ///< A print's prefix, or an assertion's message.
  std::string place;   ///< Like "norm.py:12".
  std::string caller;  ///< The kernel's own line, if `place` is in a function that it calls.
  std::vector<Operand> operands;  ///< Only a print can have another number than one.
};

/// Which program has come to which site. A printed record is this, and then its operands.
struct Origin {
  std::uint32_t site;  ///< Counted from 1.
  std::int32_t x, y, z;
};

/// All zero before a launch.
struct Header {
  // The fault of the program that comes first in the grid. There is none while the site is 0.
  Origin fault;
  std::uint64_t address;     ///< Of an access, as the kernel sees it.
  std::int32_t lane;         ///< The first that failed, in row-major order.
  std::uint32_t precedence;  ///< Higher for an earlier program.
  std::uint32_t lock;        ///< Held while the members above are written.

  std::uint32_t reserved_bytes;  ///< Where the next printed record goes.
  std::uint32_t printed_bytes;   ///< Where the last one that had room ends.
  std::uint32_t lost_records;
};

/// The memory that goes with a pointer parameter. A driver may translate addresses on their way to
/// the kernel, so the host gives only distances.
struct Span {
  std::int64_t start;  ///< From the pointer, in bytes.
  std::uint64_t bytes;
  std::uint64_t pointer;  ///< The kernel writes here what it got.
};

/// The room for one launch's printed records.
inline constexpr std::uint32_t kPrintBytes = 8 << 20;

}  // namespace gems::report
