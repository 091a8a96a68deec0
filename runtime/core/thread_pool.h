#pragma once

#include <cstdint>

namespace gems {

/// The threads that a loop may use, the caller included.
int thread_count();

/// The threads that may run streams at once.
int inter_op_thread_count();

using LoopBody = void (*)(const void* context, std::int64_t begin, std::int64_t end);

/// Calls `body` on ranges that cover [0, count) once, on at most `max_threads` threads, and returns
/// when all are done. The caller works too, and works alone if the pool is busy, so loops may nest
/// and may start on many threads. The first exception from `body` is thrown again here.
void parallel_for(std::int64_t count, std::int64_t max_threads, LoopBody body, const void* context);

template <class Body>
void parallel_for(std::int64_t count, std::int64_t max_threads, const Body& body) {
  if (count <= 1 || max_threads <= 1) {
    body(0, count);
    return;
  }
  const LoopBody call = [](const void* context, std::int64_t begin, std::int64_t end) {
    (*static_cast<const Body*>(context))(begin, end);
  };
  parallel_for(count, max_threads, call, &body);
}

}  // namespace gems
