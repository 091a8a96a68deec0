#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>

#include "gems/host.h"
#include "gems/memory.h"
#include "runtime/core/hook.h"

namespace gems {

class Allocator;
class Marker;
class Queue;

/// The deleter of memory from an `Allocator`.
struct Lease {
  Allocator* allocator;
  std::size_t bytes;
  /// The native stream that it was taken for. Only that one may get it again.
  void* stream;
  /// Keeps that stream alive, so that the memory has one to go back to. Null outside any scope.
  std::shared_ptr<Queue> queue = nullptr;
  /// If it was used before, the point at which that stream is done with it.
  std::shared_ptr<Marker> ready = nullptr;
  /// Null unless the memory is the host's.
  std::shared_ptr<const HostAllocator> source = nullptr;

  void operator()(void* memory) const noexcept;
};

/// One device's memory. Sizes are rounded up by at most an eighth, and a block that comes back
/// waits for a request of its size on its stream. Blocks are never split.
class Allocator {
 public:
  /// `capacity` is the device's memory, or 0.
  Allocator(const DeviceState& device, std::uint64_t capacity);

  /// For the current stream. Throws `out_of_memory`.
  std::shared_ptr<void> allocate(std::size_t bytes);
  /// Of one stream, or of all.
  void empty_cache(std::optional<void*> stream = std::nullopt);
  MemoryStats stats() const;

  Hook<HostAllocator> host;

 private:
  friend Lease;
  using Cache = std::multimap<std::pair<void*, std::size_t>, void*>;

  /// These give null if there is none.
  void* take_cached(const Lease& lease);
  void* take_fresh(const Lease& lease);

  bool keep(void* memory, const Lease& lease);
  void release(void* memory, std::size_t bytes) const;
  void take_back(void* memory, const Lease& lease) noexcept;

  const DeviceState& device_;
  const std::uint64_t capacity_;
  std::size_t smallest_cached_ = 0;
  std::uint64_t most_cached_ = UINT64_MAX;

  ForkSafeMutex mutex_;
  Cache cache_;

  using Counter = std::atomic<std::uint64_t>;
  Counter in_use_ = 0;
  Counter peak_ = 0;
  Counter cached_ = 0;
  Counter allocations_ = 0;
  Counter hits_ = 0;
  Counter retries_ = 0;
};

}  // namespace gems
