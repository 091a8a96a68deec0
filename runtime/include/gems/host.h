// What a host with a runtime of its own can do in Gems' place. Each hook applies to all later work,
// may be called on any thread, and is taken away by setting an empty one. See also gems/log.h.
#pragma once

#include <cstdint>
#include <functional>

#include "gems/device.h"

namespace gems {

struct HostAllocator {
  /// Memory that is aligned to 64 bytes, for use on the native `stream`. Null if there is none.
  std::function<void*(std::size_t bytes, void* stream)> allocate;
  /// Work that is queued on that same stream may still use it. It must not throw.
  std::function<void(void* memory, std::size_t bytes, void* stream)> release;
};

/// Replaces the device's caching allocator. Memory always goes back to where it came from.
GEMS_API void set_allocator(Device device, HostAllocator allocator);

/// Calls `task` once with each number in [0, count), on any threads and in any order, and returns
/// when all are done. `task` does not throw, and never waits for another.
using ParallelLoop = std::function<void(int count, const std::function<void(int)>& task)>;

/// Runs CPU kernels on the host's threads. `Options::threads` still bounds `count`.
GEMS_API void set_parallel_loop(ParallelLoop loop);

/// The native handle of the host's current stream on this thread. The stream must last for good.
using StreamSource = std::function<void*(Device device)>;

/// Outside any `StreamScope`, devices whose driver has streams work on the one that this gives.
GEMS_API void set_stream_source(StreamSource source);

}  // namespace gems
