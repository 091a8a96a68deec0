// Streams that run their work only as far as something waits for it.

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <memory>
#include <stdexcept>

#include "tests/plugins/internal.h"

namespace gems::mock {
namespace {

struct Stream {
  const Board* board;
  int device;
  bool is_default;
  bool is_destroyed = false;
  std::deque<std::function<void()>> queued = {};

  void step() {
    const std::function<void()> work = std::move(queued.front());
    queued.pop_front();
    work();
  }
};

struct Point {
  Stream* stream;
  std::optional<double> time = std::nullopt;

  void reach() const {
    while (!time) stream->step();
  }
};
using Event = std::shared_ptr<Point>;

/// Each copy and each launch takes one second.
constinit double now = 0;

/// Destroyed ones too, so that their handles can be told.
std::deque<Stream>& streams() {
  static auto& all = *new std::deque<Stream>;
  return all;
}

Stream& stream_at(Board& board, int device, void* handle) {
  for (Stream& stream : streams()) {
    if (stream.board != &board || stream.device != device || stream.is_destroyed) continue;
    if (handle ? handle == &stream : stream.is_default) return stream;
  }
  if (handle) throw std::runtime_error("the chip has no such stream");
  return streams().emplace_back(Stream{&board, device, /*is_default=*/true});
}

Event& event_at(void* handle) { return *static_cast<Event*>(handle); }

gems_status create_stream(void* self, std::int32_t device, void** stream) {
  return serve(self, "create_stream", [&](Board& board) {
    *stream = &streams().emplace_back(Stream{&board, device, /*is_default=*/false});
  });
}

void destroy_stream(void* self, std::int32_t device, void* handle) {
  serve(self, "destroy_stream", [&](Board& board) {
    Stream& stream = stream_at(board, device, handle);
    // Its work must be done, unless nothing could wait for it. There is no status to give.
    if (!stream.queued.empty() && board.failing.empty()) std::abort();
    while (!stream.queued.empty()) stream.step();
    stream.is_destroyed = true;
  });
}

gems_status record_event(void* self, std::int32_t device, void* handle, void** event) {
  return serve(self, "record_event", [&](Board& board) {
    Stream& stream = stream_at(board, device, handle);
    const Event point = std::make_shared<Point>(Point{&stream});
    stream.queued.emplace_back([point] { point->time = now; });
    *event = new Event(point);
    ++board.live_events;
  });
}

void destroy_event(void* self, std::int32_t /*device*/, void* event) {
  serve(self, "destroy_event", [&](Board& board) {
    delete &event_at(event);
    --board.live_events;
  });
}

gems_status query_event(void* self, std::int32_t /*device*/, void* event, bool block,
                        bool* reached) {
  return serve(self, "query_event", [&](Board&) {
    if (block) event_at(event)->reach();
    *reached = event_at(event)->time.has_value();
  });
}

gems_status wait_event(void* self, std::int32_t device, void* stream, void* event) {
  return serve(self, "wait_event", [&](Board& board) {
    const Event point = event_at(event);
    if (point->stream->board != &board || point->stream->device != device) {
      throw std::runtime_error("the event is another chip's");
    }
    stream_at(board, device, stream).queued.emplace_back([point] { point->reach(); });
  });
}

gems_status time_events(void* self, std::int32_t /*device*/, void* start, void* end,
                        double* seconds) {
  return serve(self, "time_events", [&](Board&) {
    *seconds = event_at(end)->time.value() - event_at(start)->time.value();
  });
}

}  // namespace

void Board::add_streams() {
  driver.create_stream = create_stream;
  driver.destroy_stream = destroy_stream;
  driver.record_event = record_event;
  driver.destroy_event = destroy_event;
  driver.query_event = query_event;
  driver.wait_event = wait_event;
  driver.time_events = time_events;
}

bool Board::has_stream(void* handle) const {
  return std::ranges::any_of(streams(), [&](const Stream& stream) {
    return &stream == handle && stream.board == this && !stream.is_destroyed;
  });
}

void submit(Board& board, int device, void* stream, const std::function<void()>& work) {
  if (board.driver.create_stream != create_stream) {
    if (stream) throw std::runtime_error("the chip has no streams");
    work();
    return;
  }
  stream_at(board, device, stream).queued.emplace_back([work] {
    work();
    ++now;
  });
}

void drain(Board& board, int device) {
  for (Stream& stream : streams()) {
    while (stream.board == &board && stream.device == device && !stream.queued.empty()) {
      stream.step();
    }
  }
}

}  // namespace gems::mock
