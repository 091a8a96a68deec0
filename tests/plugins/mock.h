// A mock of vendors' hardware, with a board for each vendor's name. It links nothing of Gems.
//
// The host faults if it reads through a device address, and copies are checked for their direction
// and bounds. Kernels run through the CPU's driver. Streams are lazy: work runs only when something
// waits for it, so a missing wait or an early reuse gives a wrong value in every run.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gems/plugin.h"

namespace gems::mock {

enum class Health {
  good,
  dead,       ///< It is listed, but cannot allocate.
  forgetful,  ///< It drops what the host writes.
};

struct Chip {
  std::string name = "Mock";
  int platform = 0;
  std::int64_t work_group = 256;
  std::string arch = "m1";
  std::uint64_t memory = 1 << 30;
  std::optional<std::uintptr_t> handle = std::nullopt;
  bool fp64 = true;
  Health health = Health::good;
};

/// A launch of code that is not the CPU's, which is only noted.
struct Launch {
  std::string symbol;
  std::string code;
  std::array<std::int64_t, 3> grid;
  std::vector<std::uint64_t> arguments;
};

struct Board {
  /// Gives the driver streams of its own.
  void add_streams();
  /// Whether a handle is that of a stream which was made and not destroyed.
  bool has_stream(void* handle) const;
  std::uint64_t bytes_taken(int device) const;

  std::vector<Chip> chips;
  /// The name of a driver's function that fails, with the cause "the fuse has blown".
  std::string failing;

  // What the plug-in brings: at first a driver without streams, and the compiler target "cpu".
  gems_driver driver{};
  gems_compiler compiler{};
  gems_plugin plugin{};
  /// What the entry point gives. If that is null, it refuses with `refusal`.
  const gems_plugin* table = &plugin;
  std::string refusal;

  // What has happened.
  int entries = 0;
  int opens = 0;
  void* library = nullptr;
  int copies = 0;
  int live_events = 0;
  std::vector<Launch> launches;
  /// For each device, the size of the block at each address.
  std::map<int, std::map<std::uintptr_t, std::size_t>> blocks;
};

/// Made at first use, with no chips, and never destroyed.
Board& board(const std::string& vendor);

/// What Gems gave to the last entry point.
const gems_host& host();

/// Where the bytes at a device address really are.
void* behind(const void* address);

}  // namespace gems::mock
