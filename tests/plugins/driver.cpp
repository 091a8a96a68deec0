// The mock's devices, memory and kernels.

#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "tests/plugins/entry.h"
#include "tests/plugins/internal.h"

namespace gems::mock {
namespace {

/// No address with this bit can be read.
constexpr std::uintptr_t kOnDevice = std::uintptr_t{1} << 62;

constinit const gems_host* the_host = nullptr;
constinit std::mutex mutex;

struct Full : std::runtime_error {
  Full() : std::runtime_error("the chip is full") {}
};

std::uintptr_t bits_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

void* address_of(std::uintptr_t bits) {
  return reinterpret_cast<void*>(bits);  // NOLINT(performance-no-int-to-ptr)
}

gems_status open(const char* vendor, void* library, void** self) {
  *self = &board(vendor);
  return serve(*self, "open", [&](Board& board) {
    ++board.opens;
    board.library = library;
  });
}

gems_status count_devices(void* self, std::int32_t* count) {
  return serve(self, "count_devices", [&](Board& board) { *count = std::ssize(board.chips); });
}

gems_status describe_device(void* self, std::int32_t device, gems_device_info* info) {
  return serve(self, "describe_device", [&](Board& board) {
    const auto set = [](auto& field, const std::string& text) {
      field[text.copy(field, sizeof field - 1)] = '\0';
    };
    const Chip& chip = board.chips.at(device);
    set(info->name, chip.name);
    set(info->arch, chip.arch);
    set(info->platform_name, "Rack " + std::to_string(chip.platform));
    info->platform = chip.platform;
    info->type = GEMS_DEVICE_GPU;
    info->memory = chip.memory;
    info->compute_units = 12;
    info->warp_size = 32;
    info->max_work_group_size = chip.work_group;
    info->max_grid[1] = 65535;
    info->max_grid[2] = 64;
    info->local_memory = 48 << 10;
    info->fp64 = chip.fp64;
    info->has_native_handle = chip.handle.has_value();
    info->native_handle = chip.handle.value_or(0);
  });
}

gems_status allocate(void* self, std::int32_t device, std::size_t bytes, void** memory) {
  return serve(self, "allocate", [&](Board& board) {
    const Chip& chip = board.chips.at(device);
    if (chip.health == Health::dead) throw std::runtime_error("the chip fell off the bus");
    void* real = nullptr;
    if (board.bytes_taken(device) + bytes > chip.memory || posix_memalign(&real, 64, bytes) != 0) {
      throw Full();
    }
    std::memset(real, 0x55, bytes);
    board.blocks[device][bits_of(real)] = bytes;
    *memory = address_of(bits_of(real) | kOnDevice);
  });
}

void release(void* self, std::int32_t device, void* memory, std::size_t bytes) {
  serve(self, "release", [&](Board& board) {
    drain(board, device);
    auto& blocks = board.blocks[device];
    const auto block = blocks.find(bits_of(behind(memory)));
    if (block == blocks.end() || block->second != bytes) std::abort();  // It has no status to give.
    blocks.erase(block);
    std::free(behind(memory));
  });
}

void check_range(Board& board, int device, const void* start, std::size_t bytes, bool on_device) {
  if (((bits_of(start) & kOnDevice) != 0) != on_device) {
    throw std::runtime_error("the direction is wrong");
  }
  if (!on_device) return;
  const std::uintptr_t first = bits_of(behind(start));
  const auto& blocks = board.blocks[device];
  auto block = blocks.upper_bound(first);
  if (block != blocks.begin()) --block;
  if (block == blocks.end() || first < block->first ||
      first + bytes > block->first + block->second) {
    throw std::runtime_error("the range is in no block of this chip");
  }
}

gems_status copy(void* self, std::int32_t device, void* stream, void* to, const void* from,
                 std::size_t bytes, gems_direction direction) {
  return serve(self, "copy", [&](Board& board) {
    check_range(board, device, to, bytes, direction != GEMS_TO_HOST);
    check_range(board, device, from, bytes, direction != GEMS_TO_DEVICE);
    if (bits_of(to) < bits_of(from) + bytes && bits_of(from) < bits_of(to) + bytes) {
      throw std::runtime_error("the ranges overlap");
    }
    ++board.copies;
    if (board.chips.at(device).health == Health::forgetful && direction == GEMS_TO_DEVICE) return;
    submit(board, device, stream, [=] { std::memcpy(behind(to), behind(from), bytes); });
  });
}

const gems_driver& cpu() { return *host().builtin_driver("cpu"); }

struct Kernel {
  std::string symbol;
  std::string code;
  std::vector<gems_parameter> parameters;
  std::shared_ptr<void> on_cpu = nullptr;
};

gems_status load_kernel(void* self, std::int32_t /*device*/, const gems_binary* binary,
                        void** loaded) {
  return serve(self, "load_kernel", [&](Board&) {
    Kernel kernel{binary->symbol,
                  {static_cast<const char*>(binary->code), binary->code_size},
                  {binary->parameters, binary->parameters + binary->parameter_count}};
    if (kernel.code.starts_with("\177ELF")) {
      void* handle = nullptr;
      if (cpu().load_kernel(nullptr, 0, binary, &handle) != GEMS_OK) {
        throw std::runtime_error("the CPU cannot load the code");
      }
      kernel.on_cpu = {handle, [](void* unused) { cpu().unload_kernel(nullptr, 0, unused); }};
    }
    *loaded = new Kernel(std::move(kernel));
  });
}

void unload_kernel(void* /*self*/, std::int32_t /*device*/, void* loaded) {
  delete static_cast<Kernel*>(loaded);
}

gems_status launch(void* self, std::int32_t device, void* stream, void* loaded,
                   const std::int64_t* sizes, const std::uint64_t* given) {
  return serve(self, "launch", [&](Board& board) {
    const Kernel& kernel = *static_cast<Kernel*>(loaded);
    const std::array grid{sizes[0], sizes[1], sizes[2]};
    std::vector arguments(given, given + kernel.parameters.size());
    if (!kernel.on_cpu) {
      board.launches.push_back({kernel.symbol, kernel.code, grid, arguments});
      return;
    }
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (!kernel.parameters[i].is_pointer) continue;
      check_range(board, device, address_of(arguments[i]), 1, /*on_device=*/true);
      arguments[i] &= ~kOnDevice;
    }
    submit(board, device, stream, [code = kernel.on_cpu, grid, arguments] {
      cpu().launch(nullptr, 0, nullptr, code.get(), grid.data(), arguments.data());
    });
  });
}

}  // namespace

gems_status serve(void* self, std::string_view function, const std::function<void(Board&)>& work) {
  const std::scoped_lock lock(mutex);
  Board& board = *static_cast<Board*>(self);
  try {
    if (board.failing == function) throw std::runtime_error("the fuse has blown");
    work(board);
    return GEMS_OK;
  } catch (const Full& error) {
    return host().fail(GEMS_OUT_OF_MEMORY, error.what());
  } catch (const std::exception& error) {
    return host().fail(GEMS_UNAVAILABLE, error.what());
  }
}

std::uint64_t Board::bytes_taken(int device) const {
  std::uint64_t total = 0;
  if (!blocks.contains(device)) return total;
  for (const auto& [address, bytes] : blocks.at(device)) total += bytes;
  return total;
}

Board& board(const std::string& vendor) {
  static auto& boards = *new std::map<std::string, Board>;
  const std::scoped_lock lock(mutex);
  const auto [place, is_new] = boards.try_emplace(vendor);
  Board& made = place->second;
  if (!is_new) return made;
  made.driver = {.size = sizeof(gems_driver),
                 .api = "mock",
                 .open = open,
                 .count_devices = count_devices,
                 .describe_device = describe_device,
                 .allocate = allocate,
                 .release = release,
                 .copy = copy,
                 .load_kernel = load_kernel,
                 .unload_kernel = unload_kernel,
                 .launch = launch};
  made.compiler = {.size = sizeof(gems_compiler), .target = "cpu"};
  made.plugin = {.size = sizeof(gems_plugin),
                 .abi = GEMS_PLUGIN_ABI,
                 .driver = &made.driver,
                 .compiler = &made.compiler};
  return made;
}

const gems_host& host() { return *the_host; }

void* behind(const void* address) { return address_of(bits_of(address) & ~kOnDevice); }

const gems_plugin* enter(const char* file, const gems_host* host) {
  const std::string name = std::strrchr(file, '/') + 1;
  Board& entered = board(name.substr(0, name.find('.')));
  the_host = host;
  ++entered.entries;
  if (!entered.refusal.empty()) host->fail(GEMS_UNAVAILABLE, entered.refusal.c_str());
  return entered.table;
}

}  // namespace gems::mock
