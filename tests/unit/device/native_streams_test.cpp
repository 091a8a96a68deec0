// A driver's own streams, and the allocator. The mock runs nothing until it is waited for.

#include "tests/unit/device/fixture.h"

namespace gems::test {
namespace {

/// The first element as it is now, without waiting.
float peek(const Tensor& tensor) { return *static_cast<float*>(mock::behind(tensor.data())); }

std::string summary(Device device) {
  const auto [in_use, peak, cached, allocations, hits, retries] = memory_stats(device);
  return testing::PrintToString(std::array{in_use, peak, cached, allocations, hits, retries});
}

void twice(const tl::Ptr& x, const tl::Ptr& out) {
  tl::store(out + tl::arange(4), tl::load(x + tl::arange(4)) * 2);
}

class LazyStreams : public World {
 protected:
  /// A new tensor for `stream`, which is to be filled in its turn.
  Tensor queue_four(const Stream& stream, double value) const {
    const StreamScope scope(stream);
    Tensor tensor = Tensor::empty({4}, f32, device);
    stream.copy(tensor, four(value));
    return tensor;
  }

  void* hosts_stream() const {
    void* handle = nullptr;
    board.driver.create_stream(&board, 0, &handle);
    return handle;
  }

  const Device device = Device::open("lpu:0");
  mock::Board& board = mock::board("lazy");
  const Stream a{device};
  const Stream b{device};
};

TEST_F(LazyStreams, QueueCopiesOperatorsAndKernels) {
  const Tensor result = four(0);
  const Event start = a.record();
  {
    const StreamScope scope(a);
    const Tensor x = add(queue_four(a, 1), 2);
    const Tensor y = Tensor::empty({4}, f32, device);
    a.copy(y, x);
    CompiledKernel(add_ttir(), device).launch({1}, {x, y, x, 4});
    a.copy(result, x);
  }
  const Event end = a.record();
  b.synchronize();
  Stream::current(device).synchronize();
  EXPECT_FALSE(end.is_reached());
  EXPECT_EQ(peek(result), 0);
  EXPECT_EQ(end.seconds_since(start), 5);
  EXPECT_TRUE(end.is_reached());
  EXPECT_THAT(values_of(result), Each(6));
}

TEST_F(LazyStreams, QueuePreparedLaunchesAndKeepTheirMemory) {
  const Tensor result = four(0);
  {
    const Tensor x = four(3, device);
    const Tensor y = four(0, device);
    PreparedLaunch kernel = tl::Kernel("twice", twice).prepare({1}, x, y);
    PreparedLaunch call = prepare_call("add", {y, 1, arg("out", x)});
    const StreamScope scope(a);
    kernel.launch();
    call.launch();
    kernel.launch({x.data(), x.data()});
    a.copy(result, x);
  }
  const std::array usurpers{four(9, device), four(9, device)};
  EXPECT_EQ(peek(result), 0);
  a.synchronize();
  EXPECT_THAT(values_of(result), Each(14));
}

TEST_F(LazyStreams, GiveAPreparedCallTemporariesForEachStream) {
  const Tensor x = filled(f32, {1 << 18}, 1).to(device);
  PreparedLaunch total = prepare_call("sum", {x});
  const auto allocations_on = [&](const Stream& stream) {
    const StreamScope scope(stream);
    const std::uint64_t before = memory_stats(device).allocations;
    total.launch();
    return memory_stats(device).allocations - before;
  };
  EXPECT_GT(allocations_on(a), 0);
  EXPECT_EQ(allocations_on(a), 0);
  EXPECT_GT(allocations_on(b), 0);
  b.synchronize();
  EXPECT_THAT(values_of(total.tensors().back()), ElementsAre(1 << 18));
}

TEST_F(LazyStreams, TimeCandidatesByTheDevicesClock) {
  const StreamScope scope(a);
  const Tensor x = queue_four(a, 1);
  const TuneResult result = tune("neg", {x, arg("out", x)}, {.keep = false});
  EXPECT_EQ(result.default_seconds, 1);  // The mock takes a second for anything.
  EXPECT_GT(result.trials.size(), 1);
  EXPECT_EQ(result.tuned_knobs, result.default_knobs);
  EXPECT_THAT(values_of(x), Each(1));
}

TEST_F(LazyStreams, AreWaitedForByWhatReadsOrWritesOnTheHost) {
  const CapturedLog log;
  const StreamScope scope(a);
  EXPECT_EQ(queue_four(a, 1).at({3}).to_double(), 1);
  EXPECT_EQ(peek(queue_four(a, 2).to(cpu)), 2);
  EXPECT_EQ(peek(queue_four(a, 3).to(Device::open("lpu:1"))), 3);
  EXPECT_EQ(peek(silu(queue_four(a, 64))), 64);  // On the host.

  // A copy that no one call of the driver does sees the earlier ones too.
  const Tensor staged = four(0);
  const Tensor spread = filled(f32, {8}, 0).to(device);
  a.copy(staged, queue_four(a, 5));
  a.copy(spread.slice(0, 0, 8, 2), staged);
  EXPECT_THAT(values_of(spread), ElementsAre(5, 0, 5, 0, 5, 0, 5, 0));
}

TEST_F(LazyStreams, WaitForEventsOfAnyDevice) {
  const Tensor x = queue_four(a, 1);
  const Tensor result = four(0);
  b.wait(a.record());
  b.copy(result, x);
  EXPECT_EQ(peek(result), 0);
  const Stream host(cpu);
  const Tensor last = four(0);
  host.wait(b.record());
  host.copy(last, result);
  const Stream other(Device::open("lpu:1"));
  other.wait(host.record());
  EXPECT_THAT(values_of(last), Each(1));

  EXPECT_EQ(
      error_of([&] { a.record().seconds_since(other.record()); }),
      "invalid_argument: [event] The events are of lpu:1 and of lpu:0, which share no clock.");
  EXPECT_EQ(error_of([&] { other.copy(result, x); }),
            "invalid_argument: [copy] A tensor is on lpu:0, and the stream on lpu:1. Use a stream "
            "of that device, or Tensor::to.");
}

TEST_F(LazyStreams, MayBeTheHostsOwn) {
  void* handle = hosts_stream();
  const Tensor x = four(1, device);
  {
    const Stream borrowed = Stream::from_native(device, handle);
    const StreamScope scope(borrowed);
    EXPECT_EQ(Stream::current(device).native_handle(), handle);
    add_out(x, x, 1);
  }
  EXPECT_TRUE(board.has_stream(handle));
  EXPECT_TRUE(Stream::from_native(device, a.native_handle()) == a);
  EXPECT_THAT(values_of(x), Each(1));

  set_stream_source([&](Device asked) { return asked == device ? handle : nullptr; });
  add_out(x, x, 1);
  EXPECT_EQ(Stream::current(device).native_handle(), handle);
  {
    const StreamScope scope(a);
    EXPECT_THAT(values_of(x), Each(1));
  }
  EXPECT_THAT(values_of(x), Each(3));
  set_stream_source(nullptr);
  EXPECT_EQ(Stream::current(device).native_handle(), nullptr);
}

TEST_F(LazyStreams, ReportTheirFailures) {
  const CapturedLog log;
  board.failing = "create_stream";
  EXPECT_EQ(error_of([&] { Stream(device).synchronize(); }),
            "unavailable: [stream] lpu:0 failed: the fuse has blown.");
  board.failing = "query_event";
  EXPECT_EQ(error_of([&] { Stream(device).synchronize(); }),
            "unavailable: [stream] lpu:0 failed: the fuse has blown.");
  board.failing = "";
  EXPECT_THAT(log.messages(), ElementsAre("[stream] lpu:0 failed: the fuse has blown."));
}

TEST_F(LazyStreams, EndWithTheirLastTensorAndLeaveNothingBehind) {
  const int events = board.live_events;
  const Tensor result = four(0);
  std::optional<Stream> stream(device);
  void* handle = stream->native_handle();
  std::optional x = queue_four(*stream, 1);
  stream->copy(result, *x);
  stream.reset();
  x.reset();
  EXPECT_EQ(peek(result), 1);
  EXPECT_FALSE(board.has_stream(handle));
  EXPECT_EQ(board.bytes_taken(0), 0);
  EXPECT_EQ(board.live_events, events);
}

using Reuse = LazyStreams;

TEST_F(Reuse, IsAtOnceButOnlyOnTheSameStream) {
  const Tensor result = four(0);
  void* address = nullptr;
  {
    const Tensor x = queue_four(a, 1);
    address = x.data();
    a.copy(result, x);
  }
  EXPECT_NE(queue_four(b, 2).data(), address);
  EXPECT_EQ(queue_four(a, 3).data(), address);
  b.synchronize();
  a.synchronize();
  EXPECT_THAT(values_of(result), Each(1));
}

TEST_F(Reuse, WaitsUntilAnotherStreamIsDone) {
  const CompiledKernel kernel(add_ttir(), device);
  const Tensor zeros = four(0, device);
  const std::array<std::function<void(const Tensor&, const Tensor&)>, 4> uses{
      [&](const Tensor& to, const Tensor& from) { b.copy(to, from); },
      [&](const Tensor& to, const Tensor& from) { add_out(to, from, zeros); },
      [&](const Tensor& to, const Tensor& from) { kernel.launch({1}, {from, zeros, to, 4}); },
      [&](const Tensor& to, const Tensor& from) {
        // Without an event to tell the end of its use.
        board.failing = "record_event";
        b.copy(to, from);
        board.failing = "";
      }};
  for (const auto& use : uses) {
    const Tensor result = four(0, device);
    void* address = nullptr;
    {
      const Tensor x = queue_four(a, 1);
      address = x.data();
      b.wait(a.record());
      const StreamScope scope(b);
      use(result, x);
    }
    const Tensor next = queue_four(a, 2);
    a.synchronize();
    b.synchronize();
    EXPECT_THAT(values_of(result), Each(1));
    EXPECT_EQ(queue_four(a, 3).data(), address);
  }
}

TEST_F(Reuse, OfAnImplementationsOwnTensorWaitsToo) {
  for (const bool as_text : {false, true}) {
    const Tensor x = four(1, device);
    {
      const auto kernel = [table = four(2, device), as_text](const Call& call,
                                                             const tl::Launcher& launcher) {
        if (as_text) launcher.launch(add_ttir(), {1}, {table, table, *call.out, 4});
        if (!as_text) launcher.launch(tl::Kernel("twice", twice), {1}, table, *call.out);
      };
      const Registration registration =
          register_implementation("gelu", {.name = "table", .vendors = {"lazy"}, .kernel = kernel});
      const StreamScope scope(b);
      gelu_out(x, x);
    }
    four(3, device);
    b.synchronize();
    EXPECT_EQ(peek(x), 4);
  }
}

TEST_F(Reuse, OfAGenericKernelsOwnTensorWaitsToo) {
  static std::optional<Tensor> table;
  const auto generic = [](const Call& call, const tl::Launcher& launcher) {
    if (call.flag(1)) launcher.launch(add_ttir(), {1}, {*table, *table, *call.out, 4});
    if (!call.flag(1)) launcher.launch(tl::Kernel("twice", twice), {1}, *table, *call.out);
  };
  if (!is_alone()) return;
  define_operator({.schema = "look_up(Tensor input, bool as_text) -> Tensor",
                   .prepare = [](const Call&) { return Result{{4}, f32}; },
                   .generic = generic});
  for (const bool as_text : {false, true}) {
    const Tensor x = four(1, device);
    table = four(2, device);
    const Tensor out = [&] {
      const StreamScope scope(b);
      return call("look_up", x, as_text).front();
    }();
    table.reset();
    four(3, device);
    b.synchronize();
    EXPECT_EQ(peek(out), 4);
  }
}

TEST_F(Reuse, MakesAnotherStreamWaitForTheEarlierTensorsWork) {
  void* address = queue_four(a, 1).data();
  const Tensor x = [&] {
    const StreamScope scope(a);
    return Tensor::empty({4}, f32, device);
  }();
  ASSERT_EQ(x.data(), address);
  b.copy(x, four(2));
  b.synchronize();
  a.synchronize();
  EXPECT_EQ(peek(x), 2);
}

TEST_F(Reuse, OfTheHostsMemoryWaitsForTheCopy) {
  const Tensor x = four(0, device);
  std::weak_ptr<void> source;
  {
    const Tensor values = four(1);
    source = values.owner();
    a.copy(x, values);
  }
  b.synchronize();
  EXPECT_FALSE(source.expired());
  a.synchronize();
  EXPECT_TRUE(source.expired());
}

using Allocator = LazyStreams;

// In use, its peak, cached, allocations, hits and retries.
TEST_F(Allocator, CountsAndCaches) {
  if (!is_alone()) return;
  Tensor::empty({1000}, u8, device);
  EXPECT_EQ(summary(device), "{ 0, 1024, 1024, 1, 0, 0 }");
  const Tensor hit = Tensor::empty({250}, f32, device);
  Tensor::empty({1025}, u8, device);
  EXPECT_EQ(summary(device), "{ 1024, 2176, 1152, 3, 1, 0 }");
  empty_cache(device);
  EXPECT_EQ(summary(device), "{ 1024, 2176, 0, 3, 1, 0 }");
  EXPECT_EQ(board.bytes_taken(0), 1024);

  // The CPU leaves small blocks to the C library.
  for (const std::int64_t bytes : {64, 64, 1 << 20, 1 << 20}) Tensor::empty({bytes}, u8, cpu);
  EXPECT_EQ(summary(cpu), "{ 0, 1048576, 1048576, 4, 1, 0 }");
}

TEST_F(Allocator, EmptiesItsCacheAndWaitsForStreamsBeforeItFails) {
  if (!is_alone()) return;
  const Device small = Device::open("lpu:1");
  const auto kibibytes = [&](std::int64_t count) {
    return Tensor::empty({count << 10}, u8, small);
  };
  const Tensor kept = kibibytes(15);
  const Tensor result = filled(u8, {16 << 10}, 0);
  const Stream stream(small);
  stream.copy(result, filled(u8, {16 << 10}, 7).to(small));
  kibibytes(32);
  EXPECT_EQ(summary(small), "{ 31744, 64512, 32768, 3, 0, 0 }");

  // It fits only if it is not rounded up, too.
  const Tensor rest = kibibytes(49);
  EXPECT_EQ(summary(small), "{ 65536, 65536, 0, 4, 0, 1 }");
  EXPECT_THAT(values_of(result), Each(7));
  EXPECT_EQ(error_of([&] { kibibytes(1); }),
            "out_of_memory: [tensor] There is no memory for 1.0 KiB on lpu:1, even with the cache "
            "emptied. Tensors hold 64.0 KiB of its 64.0 KiB. Free some, or use smaller ones.");
  EXPECT_EQ(summary(small), "{ 65536, 65536, 0, 4, 0, 2 }");
  kept.set({0}, 9);
  EXPECT_EQ(kept.at({0}).to_int(), 9);
}

TEST_F(Allocator, GivesWayToTheHostsAndGivesMemoryBackWhereItCameFrom) {
  std::vector<std::string> story;
  const auto note = [&](const std::string& what, std::size_t bytes, void* stream) {
    story.push_back(what + std::to_string(bytes) + (board.has_stream(stream) ? " live" : " dead"));
  };
  std::optional earlier = four(0, device);
  set_allocator(device, {.allocate =
                             [&](std::size_t bytes, void* stream) {
                               note("allocate ", bytes, stream);
                               void* memory = nullptr;
                               board.driver.allocate(&board, 0, bytes, &memory);
                               return memory;
                             },
                         .release =
                             [&](void* memory, std::size_t bytes, void* stream) {
                               note("release ", bytes, stream);
                               board.driver.release(&board, 0, memory, bytes);
                             }});
  earlier.reset();
  EXPECT_EQ(board.bytes_taken(0), 0);

  const Tensor result = four(0);
  std::optional<Tensor> x;
  {
    const Stream stream(device);
    x = queue_four(stream, 1);
    b.wait(stream.record());
  }
  set_allocator(device, {});
  b.copy(result, *x);
  x.reset();
  EXPECT_THAT(story, ElementsAre("allocate 64 live"));
  b.synchronize();
  EXPECT_THAT(values_of(result), Each(1));
  four(0, device);
  EXPECT_THAT(story, ElementsAre("allocate 64 live", "release 64 live"));
}

TEST_F(Allocator, ChecksWhatTheHostGives) {
  alignas(64) std::array<float, 32> arena{};
  void* next = arena.data();
  int releases = 0;
  EXPECT_EQ(error_of([&] { set_allocator(cpu, {.release = [](void*, std::size_t, void*) {}}); }),
            "usage: [set_allocator] Give both allocate and release, or neither.");
  set_allocator(cpu, {.allocate = [&](std::size_t, void*) { return next; },
                      .release = [&](void*, std::size_t, void*) { ++releases; }});
  four(3);
  EXPECT_EQ(arena[3], 3);
  next = &arena[1];
  EXPECT_EQ(error_of([] { four(0); }),
            "invalid_argument: [tensor] The host's allocator of cpu:0 gave memory that is not "
            "aligned to 64 bytes.");
  next = nullptr;
  EXPECT_THAT(error_of([] { four(0); }),
              HasSubstr("out_of_memory: [tensor] There is no memory for 16 B on cpu:0"));
  set_allocator(cpu, {});
  EXPECT_EQ(releases, 2);
}

}  // namespace
}  // namespace gems::test
