// Streams and events.

#include "gems/stream.h"
#include "runtime/c/boundary.h"
#include "runtime/c/dl.h"

using namespace gems;
using namespace gems::c_api;

struct gems_stream_object {
  Stream stream;
};

struct gems_event_object {
  Event event;
};

namespace {

const Stream& stream_from(gems_stream stream) { return needed(stream, "stream")->stream; }

const Event& event_from(gems_event event, std::string_view name = "event") {
  return needed(event, name)->event;
}

gems_status give_stream(const char* function, gems_stream* stream, const auto& make) {
  return run_as(function, [&] {
    needed(stream, "stream");
    *stream = new gems_stream_object{make()};
  });
}

}  // namespace

gems_status gems_create_stream(gems_device device, gems_stream* stream) {
  return give_stream(__func__, stream, [&] { return Stream(device_from(device)); });
}

gems_status gems_current_stream(gems_device device, gems_stream* stream) {
  return give_stream(__func__, stream, [&] { return Stream::current(device_from(device)); });
}

gems_status gems_stream_from_native(gems_device device, void* handle, gems_stream* stream) {
  return give_stream(__func__, stream,
                     [&] { return Stream::from_native(device_from(device), handle); });
}

void gems_destroy_stream(gems_stream stream) { delete stream; }

gems_status gems_stream_to_native(gems_stream stream, void** handle) {
  return run_as(__func__, [&] { *needed(handle, "handle") = stream_from(stream).native_handle(); });
}

gems_status gems_push_stream(gems_stream stream) {
  return run_as(__func__, [&] { Pushed<StreamScope>::push(stream_from(stream)); });
}

gems_status gems_pop_stream() {
  return run_as(__func__, [] { Pushed<StreamScope>::pop("stream"); });
}

gems_status gems_synchronize_stream(gems_stream stream) {
  return run_as(__func__, [&] { stream_from(stream).synchronize(); });
}

gems_status gems_copy_async(gems_stream stream, const DLTensor* to, const DLTensor* from) {
  return run_as(__func__, [&] {
    stream_from(stream).copy(tensor_from(*needed(to, "to")), tensor_from(*needed(from, "from")));
  });
}

gems_status gems_record_event(gems_stream stream, gems_event* event) {
  return run_as(__func__, [&] {
    needed(event, "event");
    *event = new gems_event_object{stream_from(stream).record()};
  });
}

void gems_destroy_event(gems_event event) { delete event; }

gems_status gems_wait_event(gems_stream stream, gems_event event) {
  return run_as(__func__, [&] { stream_from(stream).wait(event_from(event)); });
}

gems_status gems_query_event(gems_event event, bool* reached) {
  return run_as(__func__, [&] { *needed(reached, "reached") = event_from(event).is_reached(); });
}

gems_status gems_synchronize_event(gems_event event) {
  return run_as(__func__, [&] { event_from(event).synchronize(); });
}

gems_status gems_time_events(gems_event start, gems_event end, double* seconds) {
  return run_as(__func__, [&] {
    needed(seconds, "seconds");
    *seconds = event_from(end, "end").seconds_since(event_from(start, "start"));
  });
}
