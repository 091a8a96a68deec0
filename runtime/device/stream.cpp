#include "gems/stream.h"

#include "runtime/core/error.h"
#include "runtime/core/lifetime.h"
#include "runtime/device/capture.h"
#include "runtime/device/device_state.h"
#include "runtime/device/queue.h"
#include "runtime/device/transfer.h"

namespace gems {
namespace {

void* hosts_stream(const DeviceState& device) {
  const auto source = immortal<Hook<StreamSource>>().get();
  return source ? (*source)(device.handle()) : nullptr;
}

std::shared_ptr<Queue> make_queue(const DeviceState& device) {
  return device.has_streams ? make_native_queue(device) : make_threaded_queue(device);
}

}  // namespace

void set_stream_source(StreamSource source) {
  const bool is_set = static_cast<bool>(source);
  immortal<Hook<StreamSource>>().set(std::move(source), is_set);
}

const std::shared_ptr<Queue>* Queue::scoped(const DeviceState& device) {
  for (const StreamScope* scope = innermost; scope; scope = scope->outer_) {
    if (&scope->queue_->device == &device) return &scope->queue_;
  }
  return nullptr;
}

Queue* Queue::deferring(const DeviceState& device) {
  const auto* queue = scoped(device);
  return queue != nullptr && (*queue)->defers() ? queue->get() : nullptr;
}

Stream Queue::unscoped(const DeviceState& device) {
  return Stream(device.has_streams ? borrow_native_queue(device, hosts_stream(device))
                                   : make_immediate_queue(device));
}

void* native_stream(const DeviceState& device) {
  if (!device.has_streams) return nullptr;
  const auto* queue = Queue::scoped(device);
  return queue ? (*queue)->handle : hosts_stream(device);
}

bool Event::is_reached() const { return marker_->is_reached(); }

void Event::synchronize() const { marker_->wait(); }

double Event::seconds_since(const Event& start) const {
  if (&start.marker_->device != &marker_->device) {
    fail(ErrorCode::invalid_argument,
         "[event] The events are of {} and of {}, which share no clock.",
         start.marker_->device.handle().id(), marker_->device.handle().id());
  }
  start.synchronize();
  synchronize();
  return marker_->seconds_since(*start.marker_);
}

Stream::Stream(Device device) : queue_(make_queue(DeviceState::of(device))) {}

Stream Stream::from_native(Device device, void* handle) {
  const DeviceState& state = DeviceState::of(device);
  if (!state.has_streams) {
    fail(ErrorCode::usage,
         "[stream] The driver of {} has no streams of its own. Make a gems::Stream.", device.id());
  }
  return Stream(borrow_native_queue(state, handle));
}

Stream Stream::current(Device device) {
  const DeviceState& state = DeviceState::of(device);
  const auto* queue = Queue::scoped(state);
  return queue ? Stream(*queue) : Queue::unscoped(state);
}

Device Stream::device() const { return queue_->device.handle(); }

void* Stream::native_handle() const {
  queue_->may_be_captured = true;
  return queue_->handle;
}

Event Stream::record() const { return Event(queue_->record()); }

void Stream::wait(const Event& event) const {
  queue_->wait(event.marker_);
  if (is_captured(queue_->device, queue_->handle)) queue_->may_be_captured = true;
}

void Stream::synchronize() const { queue_->synchronize(); }

void Stream::copy(const Tensor& to, const Tensor& from) const {
  check_transfer(from, to);
  for (const Device place : {to.device(), from.device()}) {
    if (place == device() || place == Device()) continue;
    fail(ErrorCode::invalid_argument,
         "[copy] A tensor is on {}, and the stream on {}. Use a stream of that device, or "
         "Tensor::to.",
         place.id(), device().id());
  }
  if (queue_->device.has_streams) {
    const StreamScope scope(*this);
    queue_transfer(queue_->device, from, to);
  } else {
    queue_->submit([from, to] { transfer(from, to); });
  }
}

bool operator==(const Stream& a, const Stream& b) {
  const Queue& x = *a.queue_;
  const Queue& y = *b.queue_;
  return &x == &y || (!x.defers() && !y.defers() && &x.device == &y.device && x.handle == y.handle);
}

StreamScope::StreamScope(const Stream& stream)
    : queue_(stream.queue_), outer_(std::exchange(Queue::innermost, this)) {
  ++Queue::scope_count;
}

StreamScope::~StreamScope() {
  --Queue::scope_count;
  Queue::innermost = outer_;
}

}  // namespace gems
