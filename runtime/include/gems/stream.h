// Work that goes on while the caller does something else.
//
// Operators and kernels go to the thread's current stream for their device. Outside any
// `StreamScope` that is the device's default stream, on which the CPU works at once. `Tensor::to`,
// `contiguous`, `at` and `set` wait for the current stream. Queued work keeps the memory of its
// tensors from being freed or reused, unless that was wrapped without an owner.
#pragma once

#include <memory>

#include "gems/tensor.h"

namespace gems {

/// A point in a stream. Copies are the same point.
class GEMS_API Event {
 public:
  /// Whether all the work before it has ended.
  bool is_reached() const;
  /// Waits for that. Throws if some of the work failed.
  void synchronize() const;
  /// Waits for both events, which must be of one device.
  double seconds_since(const Event& start) const;

 private:
  friend class Stream;
  explicit Event(std::shared_ptr<class Marker> marker) : marker_(std::move(marker)) {}

  std::shared_ptr<Marker> marker_;
};

/// Work that runs in order. Copies are the same stream, and any thread may use it.
class GEMS_API Stream {
 public:
  /// A new stream. Where the driver has none, as on the CPU, inter-op threads run it.
  explicit Stream(Device device = default_device());
  /// The host's own stream, such as a CUstream. It must outlive this and its copies, and be idle
  /// when the host destroys it. Throws `usage` if the device's driver has no streams.
  static Stream from_native(Device device, void* handle);
  /// Where this thread's work on `device` goes.
  static Stream current(Device device = default_device());

  Device device() const;
  /// Null for a default stream, and where the driver has no streams.
  void* native_handle() const;

  /// The point after all that is queued now.
  Event record() const;
  /// Makes later work wait for an event of any device. It fails if the work before that has.
  void wait(const Event& event) const;
  /// Waits for all that is queued now. If some of it failed, what followed was skipped: this throws
  /// that error, and the stream then works again.
  void synchronize() const;

  /// Queues a copy between tensors of one type and shape, each on this device or on the CPU.
  void copy(const Tensor& to, const Tensor& from) const;

  friend GEMS_API bool operator==(const Stream& a, const Stream& b);

 private:
  friend class Queue;
  friend class StreamScope;
  explicit Stream(std::shared_ptr<class Queue> queue) : queue_(std::move(queue)) {}

  std::shared_ptr<Queue> queue_;
};

/// Makes a stream this thread's current one for its device until the end of the scope.
class GEMS_API StreamScope {
 public:
  explicit StreamScope(const Stream& stream);
  StreamScope(const StreamScope&) = delete;
  ~StreamScope();

 private:
  friend class Queue;
  std::shared_ptr<Queue> queue_;
  const StreamScope* outer_;
};

}  // namespace gems
