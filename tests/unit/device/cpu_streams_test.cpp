// Streams that inter-op threads run, and the host's parallel loop.

#include <sched.h>

#include <cfenv>
#include <future>
#include <latch>
#include <thread>

#include "runtime/core/cpu_count.h"
#include "runtime/core/file.h"
#include "runtime/core/thread_pool.h"
#include "tests/unit/device/fixture.h"

namespace gems::test {
namespace {

/// Queues any function, as the implementation of an operator.
void enqueue(const Stream& stream, const std::function<void()>& work) {
  const Tensor x = Tensor::empty({1}, f32, stream.device());
  const Registration registration = register_implementation(
      "gelu", {.name = "work", .vendors = {x.device().vendor()}, .run = [=](auto&) { work(); }});
  const StreamScope scope(stream);
  gelu_out(x, x);
}

void enqueue_failure(const Stream& stream) {
  enqueue(stream, [] { throw Error(ErrorCode::io, "The tape is torn."); });
}

/// Keeps a stream and a thread busy from its making until it is opened.
class Gate {
 public:
  explicit Gate(const Stream& stream) {
    enqueue(stream, [state = state_] {
      state->entered.count_down();
      state->opened.wait();
    });
    state_->entered.wait();
  }
  void open() const { state_->opened.count_down(); }

 private:
  struct State {
    std::latch entered{1};
    std::latch opened{1};
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

/// Those that Gems has started. A sanitizer may start one too.
std::ptrdiff_t threads_in_process() {
  return std::ranges::count_if(
      std::filesystem::directory_iterator("/proc/self/task"),
      [](const auto& task) { return read_file(task.path() / "comm").starts_with("gems-"); });
}

void increment(const tl::Ptr& x) { tl::store(x + tl::arange(4), tl::load(x + tl::arange(4)) + 1); }

class CpuStreams : public World {
 protected:
  const ScopedOptions one_thread{{.inter_op_threads = 1}};
  const Stream a{cpu};
  const Stream b{cpu};
};

TEST(SmallDevice, HoldsALongLoopOnAStream) {
  if (!is_alone()) return;
  const Vendors vendors;
  vendors.add("acme", "toy").chips = {{.memory = 64 << 10}};
  const Device device = Device::open("acme");
  Tensor x = filled(f32, {1024}, 0).to(device);
  const Stream stream(device);
  {
    const StreamScope scope(stream);
    for (int turn = 0; turn < 500; ++turn) x = add(x, 1);
  }
  stream.synchronize();
  EXPECT_THAT(values_of(x), Each(500));
  EXPECT_EQ(memory_stats(device).retries, 0);

  // What another stream still holds is waited for when the device is full.
  enqueue(stream, [held = Tensor::empty({10'000}, f32, device), device] {
    while (memory_stats(device).retries == 0) std::this_thread::yield();
  });
  EXPECT_EQ(Tensor::empty({10'000}, f32, device).numel(), 10'000);
}

TEST_F(CpuStreams, RunOperatorsKernelsAndCopiesLaterAndInOrder) {
  for (const Device device : {cpu, Device::open("beta")}) {
    const Stream stream(device);
    const Tensor x = four(1, device);
    const Tensor result = four(0);
    const Gate gate(stream);
    const StreamScope scope(stream);
    add_out(x, x, 2);
    tl::Kernel("increment", increment).launch({1}, x);
    CompiledKernel(add_ttir(), device).launch({1}, {x, x, x, 4});
    stream.copy(result, mul(x, 10));
    const Event done = stream.record();
    EXPECT_FALSE(done.is_reached());
    EXPECT_EQ(*static_cast<float*>(mock::behind(x.data())), 1);
    gate.open();
    EXPECT_EQ(x.at({0}).to_double(), 8);
    EXPECT_TRUE(done.is_reached());
    EXPECT_THAT(values_of(result), Each(80));
  }
}

TEST_F(CpuStreams, AreCurrentInTheirScopeThreadAndDevice) {
  const Stream outside = Stream::current(cpu);
  const StreamScope outer(a);
  {
    const StreamScope inner(b);
    const StreamScope other{Stream(Device::open("beta"))};
    EXPECT_TRUE(Stream::current(cpu) == b);
    std::jthread([&] { EXPECT_TRUE(Stream::current(cpu) == outside); }).join();
  }
  EXPECT_TRUE(Stream::current(cpu) == a);
  EXPECT_FALSE(a == b || a == outside);
  EXPECT_TRUE(outside.record().is_reached());
  EXPECT_EQ(a.native_handle(), nullptr);
  EXPECT_EQ(error_of([&] { Stream::from_native(cpu, nullptr); }),
            "usage: [stream] The driver of cpu:0 has no streams of its own. Make a gems::Stream.");
}

TEST_F(CpuStreams, RunAtOnceUpToTheNumberOfInterOpThreads) {
  if (!is_alone()) return;
  const auto before = threads_in_process();
  const Stream c(cpu);
  configure({.inter_op_threads = 2});
  const Gate first(a);
  const Gate second(b);
  const Event third = c.record();
  EXPECT_EQ(threads_in_process(), before + 2);
  EXPECT_FALSE(third.is_reached());
  second.open();
  third.synchronize();

  // A lower limit holds for threads that exist, and a higher one wakes them.
  configure({.inter_op_threads = 1});
  const Event held_back = c.record();
  for (int i = 0; i < 100; ++i) std::this_thread::yield();
  EXPECT_FALSE(held_back.is_reached());
  configure({.inter_op_threads = 2});
  c.synchronize();
  first.open();
}

TEST_F(CpuStreams, HaveHalfTheCpusByDefaultAndAtLeastOne) {
  configure({.inter_op_threads = 0});
  EXPECT_EQ(inter_op_thread_count(), std::clamp(usable_cpus() / 2, 1, 8));
  EXPECT_TRUE(succeeds_in_child([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0 && inter_op_thread_count() == 1;
  }));
}

TEST_F(CpuStreams, WaitForEachOtherWithOneThread) {
  std::string order;
  const Gate gate{Stream(cpu)};
  const Event start = a.record();
  for (int round = 0; round < 2; ++round) {
    for (const char* letter : {"a", "b", "c"}) enqueue(a, [&, letter] { order += letter; });
    b.wait(a.record());
    for (const char* digit : {"1", "2", "3"}) enqueue(b, [&, digit] { order += digit; });
    a.wait(b.record());
  }
  const Event end = b.record();
  gate.open();
  Stream::current(cpu).wait(end);
  EXPECT_EQ(order, "abc123abc123");
  EXPECT_GT(end.seconds_since(start), 0);
}

TEST_F(CpuStreams, LetTheirWorkWaitForOtherStreamsButNotForItsOwn) {
  double seen = 0;
  enqueue(a, [&] {
    const StreamScope scope(b);
    seen = add(four(1), 2).at({0}).to_double();
  });
  a.synchronize();
  EXPECT_EQ(seen, 3);

  const std::string refusal = "usage: [stream] Work on a stream cannot wait for that stream.";
  enqueue(a, [&] { a.synchronize(); });
  EXPECT_EQ(error_of([&] { a.synchronize(); }), refusal);
  enqueue(a, [&] { a.record().synchronize(); });
  EXPECT_EQ(error_of([&] { a.synchronize(); }), refusal);
}

TEST_F(CpuStreams, ReportBadArgumentsAtOnceAndFailuresAtSynchronize) {
  const Tensor x = four(1);
  {
    const StreamScope scope(a);
    EXPECT_THAT(error_of([&] { add_out(x, x.view({2, 2}), x); }), HasSubstr("do not broadcast"));
    EXPECT_THAT(error_of([&] { tl::Kernel("increment", increment).launch({-1}, x); }),
                HasSubstr("The grid is -1 x 1 x 1."));
  }
  enqueue_failure(a);
  a.copy(x, four(2));
  const Event after = a.record();
  b.wait(after);
  b.copy(x, four(3));
  {
    const StreamScope scope(a);
    EXPECT_EQ(resolve_device("cpu").resolved, "cpu:0");  // It leaves the stream's failure alone.
  }
  EXPECT_EQ(error_of([&] { after.synchronize(); }), "io: The tape is torn.");
  EXPECT_EQ(error_of([&] { a.synchronize(); }), "io: The tape is torn.");
  EXPECT_EQ(error_of([&] { b.synchronize(); }), "io: The tape is torn.");
  EXPECT_THAT(values_of(x), Each(1));
  a.copy(x, four(4));
  a.synchronize();
  EXPECT_THAT(values_of(x), Each(4));
}

TEST_F(CpuStreams, LogAFailureThatNoOneAskedFor) {
  const auto heard = std::make_shared<std::promise<std::string>>();
  set_log_sink([heard](LogLevel, std::string_view text) { heard->set_value(std::string(text)); });
  auto message = heard->get_future();
  enqueue_failure(Stream(cpu));
  EXPECT_EQ(message.get(),
            "[stream] A stream was destroyed after it had failed: The tape is torn.");
  set_log_sink(nullptr);
}

TEST_F(CpuStreams, KeepWhatIsDroppedWhileItIsQueued) {
  const Tensor result = four(0);
  const std::uint64_t before = memory_stats(cpu).bytes_in_use;
  std::vector<std::weak_ptr<void>> dropped;
  const auto fleeting = [&](double value) {
    Tensor tensor = four(value);
    dropped.emplace_back(tensor.owner());
    return tensor;
  };
  const Gate gate(a);
  const Event done = [&] {
    const Stream stream(cpu);
    const std::array x{fleeting(1), fleeting(2), fleeting(3), fleeting(4)};
    stream.copy(result, x[0]);
    const StreamScope scope(stream);
    add_out(result, result, x[1]);
    CompiledKernel(add_ttir(), cpu).launch({1}, {result, x[2], result, 4});
    tl::Kernel("increment", increment).launch({1}, x[3]);
    return stream.record();
  }();
  EXPECT_EQ(std::ranges::count_if(dropped, &std::weak_ptr<void>::expired), 0);
  gate.open();
  done.synchronize();
  EXPECT_THAT(values_of(result), Each(6));
  EXPECT_EQ(memory_stats(cpu).bytes_in_use, before);
}

TEST_F(CpuStreams, RoundAsTheirCallerDoes) {
  int seen = 0;
  a.synchronize();
  std::fesetround(FE_UPWARD);
  enqueue(a, [&] { seen = std::fegetround(); });
  std::fesetround(FE_TONEAREST);
  a.synchronize();
  EXPECT_EQ(seen, FE_UPWARD);
}

TEST_F(CpuStreams, TakeWorkFromManyThreads) {
  configure({.inter_op_threads = 3});
  const Tensor total = four(0);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const Stream own(cpu);
      for (int i = 0; i < 100; ++i) {
        const Tensor part = four(1);
        const StreamScope scope(own);
        add_out(part, part, part);
        a.wait(own.record());
        const StreamScope shared(a);
        add_out(total, total, part);
      }
    });
  }
  threads.clear();
  a.synchronize();
  EXPECT_THAT(values_of(total), Each(800));
}

TEST_F(CpuStreams, WorkInAForkedChildWhichHearsOfWhatWasQueued) {
  const Tensor x = four(1);
  const Gate gate(a);
  a.copy(x, four(2));
  const Event pending = a.record();
  EXPECT_TRUE(succeeds_in_child([&] {
    const std::string lost = "unavailable: [stream] The process forked while this work was queued";
    EXPECT_THAT(error_of([&] { pending.synchronize(); }), HasSubstr(lost));
    EXPECT_THAT(error_of([&] { a.synchronize(); }), HasSubstr(lost));
    for (const Stream& stream : {a, b, Stream(cpu)}) {
      const StreamScope scope(stream);
      EXPECT_THAT(values_of(add(x, 4)), Each(5));
    }
    return !HasFailure();
  }));
  gate.open();
  a.synchronize();
  EXPECT_THAT(values_of(x), Each(2));
}

TEST_F(CpuStreams, SurviveAForkWhileTheirWorkIsBeingFreed) {
  std::latch freeing(1);
  std::latch forked(1);
  const Tensor x = four(0);
  const auto stall = [&](void*) {
    freeing.count_down();
    forked.wait();
  };
  const Gate gate(b);
  a.copy(x, Tensor::wrap(x.data(), f32, {4}, {1}, {nullptr, stall}));
  gate.open();
  freeing.wait();
  EXPECT_TRUE(succeeds_in_child([&] {
    const auto owners = x.owner().use_count();
    EXPECT_THAT(error_of([&] { a.synchronize(); }), HasSubstr("The process forked"));
    return !HasFailure() && x.owner().use_count() == owners;
  }));
  forked.count_down();
  a.synchronize();
}

TEST_F(CpuStreams, DoNotKeepTheProcessFromEnding) {
  if (!is_alone()) return;
  configure({.inter_op_threads = 2});
  const Tensor x = filled(f32, {1 << 16}, 1);
  add_out(x, x, 1);
  const Gate never_opened(a);
  enqueue(b, [x] {
    while (true) add_out(x, x, 1);
  });
  EXPECT_FALSE(b.record().is_reached());
}

TEST_F(CpuStreams, AndKernelsRunOnTheHostsParallelLoop) {
  const Tensor x = filled(f32, {1 << 20}, 1);
  std::vector<int> counts;
  configure({.threads = 3});
  set_parallel_loop([&](int count, const std::function<void(int)>& task) {
    counts.push_back(count);
    while (count > 0) std::jthread(task, --count).join();
  });
  add_out(x, x, 1);
  configure({.threads = 2});
  {
    const StreamScope scope(a);
    add_out(x, x, 1);
  }
  a.synchronize();
  set_parallel_loop(nullptr);
  add_out(x, x, 1);
  EXPECT_THAT(counts, ElementsAre(3, 2));
  EXPECT_EQ(std::count(static_cast<float*>(x.data()), static_cast<float*>(x.data()) + x.numel(), 4),
            x.numel());
}

}  // namespace
}  // namespace gems::test
