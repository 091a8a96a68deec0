// Tuning real calls by a real clock, so no test here depends on which candidate wins.

#include <sys/mman.h>

#include <cstring>
#include <future>
#include <set>
#include <thread>

#include "runtime/registry/tuning/scratch.h"
#include "tests/unit/ahead/fixture.h"

namespace gems::test {
namespace {

using testing::Contains;
using testing::Pair;
using testing::StartsWith;

/// On one thread, so many elements take long enough for `autotune` to try candidates.
constexpr std::int64_t kLong = 1 << 20;

Tensor type(DType element, const Dims& shape) { return Tensor::placeholder(shape, element); }

std::string key_of(std::string_view op, const std::vector<NamedArgument>& arguments) {
  return tune(op, arguments, {.keep = false, .time_limit = 0}).key;
}

std::set<std::int64_t> tiles_of(const TuneResult& result) {
  std::set<std::int64_t> tiles;
  for (const TuneTrial& trial : result.trials) tiles.insert(trial.knobs.at("tile"));
  return tiles;
}

/// A copy that faults if it is written to.
Tensor read_only(const Tensor& model) {
  const std::size_t bytes = model.numel() * size_of(model.dtype());
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::memcpy(pages, model.data(), bytes);
  mprotect(pages, bytes, PROT_READ);
  return Tensor::wrap(pages, model.dtype(), model.shape(), model.strides(),
                      std::shared_ptr<void>(pages, [bytes](void* start) { munmap(start, bytes); }));
}

TEST(Tune, GivesBothTimesAndCountsNoCall) {
  TuneResult result;
  EXPECT_EQ(route_of([&] { result = tune("silu", {type(f32, {kLong})}, {.keep = false}); }), "");
  EXPECT_EQ(result.implementation, "silu.generic");
  EXPECT_EQ(result.trials.front().knobs, result.default_knobs);
  EXPECT_GT(result.trials.size(), 1);
  EXPECT_THAT(result.trials, Each(testing::Field(&TuneTrial::fault, "")));
  EXPECT_GT(result.tuned_seconds, 0);
  EXPECT_LE(result.tuned_seconds, result.default_seconds);
  EXPECT_EQ(result.file, "");
  EXPECT_TRUE(Registry::instance().find("silu").learnt.is_empty());
}

TEST(Tune, WritesToNoneOfTheCallersTensors) {
  const Tensor x = read_only(filled(f32, {64, 64}, 3));
  const Tensor y = read_only(filled(f32, {64, 64}, 5));
  const Tensor z = read_only(filled(f32, {64, 64}, 7));
  const Tensor w = read_only(filled(f32, {64, 64}, 9));
  const auto tried = [](std::string_view op, const std::vector<NamedArgument>& arguments) {
    return tune(op, arguments, {.keep = false}).trials.size();
  };
  EXPECT_GT(tried("add", {x, y, arg("out", z)}), 1);
  EXPECT_GT(tried("add", {x, y, arg("out", x)}), 1);
  EXPECT_GT(tried("add", {x, y, arg("out", x.transpose(0, 1))}), 1);
  EXPECT_GT(tried("adamw_step", {x, y, z, w, 1}), 1);
}

TEST(Tune, TakesCandidatesFromTheVendorAndTheArch) {
  const DeviceScope there(acme());
  const TuneOptions dry{.keep = false};
  const TuneResult own = tune("gelu", {type(f32, {kLong})}, dry);
  EXPECT_EQ(own.device, acme());
  EXPECT_THAT(own.default_knobs, Contains(Pair("tile", 2048)));
  EXPECT_THAT(tiles_of(own), testing::AllOf(Contains(512), testing::IsSubsetOf({128, 512, 2048})));
  const auto by_pattern = tiles_of(tune("relu", {type(f32, {kLong})}, dry));
  EXPECT_THAT(by_pattern, testing::AllOf(Contains(1024), testing::IsSubsetOf({256, 1024, 4096})));

  const ScopedEnv older("GEMS_CPU_ARCH", "x86-64-v2");
  EXPECT_THAT(tiles_of(tune("gelu", {type(f32, {kLong})}, dry)), ElementsAre(64, 2048));
}

TEST(Tune, LeavesOutKnobsThatChangeNothing) {
  EXPECT_EQ(tune("softmax", {type(f32, {4, 8})}, {.keep = false}).trials.size(), 1);
  const TuneResult native = tune("copy", {type(f32, {64})});
  EXPECT_EQ(native.implementation, "copy.cpu");
  EXPECT_THAT(native.tuned_knobs, IsEmpty());
  EXPECT_EQ(native.file, "");
}

TEST(Tune, TimesTheTrueDefaultOfAKnobThatIsReadTwice) {
  static std::set<std::pair<std::int64_t, std::int64_t>> seen;
  Operator twice = Registry::instance().find("mul");
  twice.schema = Schema("twice(Tensor|Scalar input, Tensor|Scalar other) -> Tensor");
  twice.generic = [model = twice.generic](const Call& call, const tl::Launcher& launcher) {
    model(call, launcher);
    const std::int64_t first = call.tuning("tile", 256);
    seen.emplace(first, call.tuning("tile", 16384));
  };
  Registry::instance().define(std::move(twice));
  const TuneResult result = tune("twice", {type(f32, {64}), 2}, {.keep = false, .time_limit = 0});
  EXPECT_THAT(seen, ElementsAre(Pair(256, 16384)));
  EXPECT_THAT(result.default_knobs, Contains(Pair("tile", 16384)));
}

TEST(Tune, MakesUpElementsThatAreSound) {
  const TuneOptions brief{.keep = false, .time_limit = 0};
  EXPECT_GT(tune("floor_divide", {type(i32, {64}), type(i32, {64})}, brief).default_seconds, 0);
  EXPECT_GT(tune("embedding", {type(i64, {64}), type(f32, {1, 8})}, brief).default_seconds, 0);
  EXPECT_GT(tune("bernoulli", {type(bf16, {64})}, brief).default_seconds, 0);
  EXPECT_THAT([&] { tune("embedding", {filled(i64, {2}, 9), type(f32, {4, 8})}, brief); },
              Invalid("is 9, but must be from 0 to 3"));
}

TEST(Tune, SaysWhyItCannot) {
  const Tensor x = type(f32, {8});
  EXPECT_THAT([&] { tune("sillu", {x}); }, Fails(ErrorCode::usage, "Did you mean 'silu'?"));
  EXPECT_THAT([&] { tune("matmul", {x, type(f32, {3})}); }, Invalid("[matmul]"));
  EXPECT_THAT([&] { tune("silu", {type(f32, {0})}); }, Invalid("is empty, so nothing runs"));
  EXPECT_THAT([&] { tune("silu", {x}, {.time_limit = -1}); },
              Fails(ErrorCode::usage, "time limit is -1"));
  EXPECT_THAT([&] { tune("silu", {filled(f64, {8}, 1).to(acme())}); },
              Fails(ErrorCode::no_route, "apu:0 has no float64, so silu has nothing to tune"));
  EXPECT_THAT([&] { tune("silu", {x}, {.progress = [&](auto&) { tune("silu", {x}); }}); },
              Fails(ErrorCode::usage, "from within another tuning"));
  {
    const ScopedOptions strict({.deterministic = true});
    EXPECT_THAT([&] { tune("silu", {x}); }, Fails(ErrorCode::usage, "deterministic"));
  }
  {
    const ScopedOptions checked({.check_bounds = true});
    EXPECT_THAT([&] { tune("silu", {x}); }, Fails(ErrorCode::usage, "check_bounds"));
  }
  const ScopedEnv frozen("GEMS_JIT", "off");
  EXPECT_THAT([&] { tune("silu", {x}); }, Fails(ErrorCode::unavailable, "GEMS_JIT=off"));
  EXPECT_TRUE(Registry::instance().find("silu").learnt.is_empty());
}

TEST(Key, HoldsWhatChangesTheWork) {
  const ScopedOptions two({.threads = 2});
  const std::string key = key_of("sum", {type(f16, {3, 100}).transpose(0, 1), -1, true});
  EXPECT_EQ(key, "sum.generic(f16[128,4]:1s, -1, 1, None) -> f16[128,1] on cpu " + Device().name() +
                     " " + Device().arch() + ", threads=2");
  EXPECT_EQ(key_of("sum", {type(f16, {4, 65}).transpose(0, 1), -1, true}), key);
  EXPECT_THAT(key_of("neg", {filled(f32, {1}, 0).to(acme())}), HasSubstr(" on acme "));
}

TEST(Key, LeavesOutNumbersAndSeeds) {
  const Tensor x = type(f32, {8});
  EXPECT_EQ(key_of("add", {x, 1.5}), key_of("add", {x, 70, arg("alpha", 3)}));
  EXPECT_EQ(key_of("dropout", {x, 0.5, arg("seed", 1)}), key_of("dropout", {x, 0.25}));
  EXPECT_THAT(key_of("gelu", {x, arg("approximate", "tanh")}),
              StartsWith("gelu.generic(f32[8], tanh)"));
}

TEST(Scratch, KeepsTheLayoutButForVastGaps) {
  const Entry& op = Registry::instance().find("neg");
  const auto scratch_of = [&](const Tensor& out) {
    const Tensor x = filled(f32, out.shape(), 1);
    const std::array<Argument, 1> arguments{x};
    return *Scratch(op, {.op = "neg", .arguments = arguments, .out = &out}).call().out;
  };
  for (const Layout layout : kWritableLayouts) {
    const Tensor out = random_tensor({5, 67}, f32, layout);
    const Tensor scratch = scratch_of(out);
    EXPECT_EQ(scratch.strides(), out.strides());
    EXPECT_NE(scratch.data(), out.data());
    EXPECT_EQ((static_cast<char*>(scratch.data()) - static_cast<char*>(out.data())) % 64, 0);
    scratch.assign(out);
    EXPECT_EQ(values_of(scratch), values_of(out));
  }
  const Tensor sparse = filled(f32, {4}, 0).as_strided({4, 2}, {1, std::int64_t{1} << 40});
  EXPECT_EQ(scratch_of(sparse).strides(), (Dims{1, 64}));
}

TEST(Scratch, AllowsOnlyRounding) {
  const auto agrees = [](DType element, Scalar a, Scalar b) {
    return agree({tensor_of(element, {2}, {100, a})}, {tensor_of(element, {2}, {100, b})}, element);
  };
  EXPECT_TRUE(agrees(f32, 1, 1.0001));
  EXPECT_FALSE(agrees(f32, 1, 1.01));
  EXPECT_TRUE(agrees(bf16, 100, 100.5));
  EXPECT_FALSE(agrees(bf16, 100, 104));
  EXPECT_TRUE(agrees(f32, NAN, -NAN));
  EXPECT_FALSE(agrees(f32, 1, NAN));
  EXPECT_FALSE(agrees(f32, INFINITY, -INFINITY));
  EXPECT_FALSE(agrees(i64, 1'000'000'000, 1'000'000'001));
}

TEST(Autotune, IsOffUnlessAskedForAndUnderDeterminism) {
  const Clone times;
  const Tensor x = filled(f32, {kLong}, 1);
  times(x, 2);
  EXPECT_THAT(times.plans(), ElementsAre(4096));
  const ScopedOptions strict({.deterministic = true, .autotune = true});
  times(x, 2);
  EXPECT_THAT(times.plans(), ElementsAre(4096));
}

TEST(Autotune, TunesEachKindOfCallOnceAndSparesDataInPlace) {
  const Clone times;
  const ScopedOptions on({.threads = 1, .autotune = true});
  const Tensor x = filled(f32, {kLong}, 1);
  EXPECT_EQ(route_of([&] { call(times.name, x, 2, arg("out", x)); }), "generic");
  EXPECT_THAT(values_of(x), Each(2));
  EXPECT_GT(times.plans().size(), 3);
  times(x.slice(0, 0, kLong - 16), 3);
  EXPECT_EQ(times.plans().size(), 1);
}

TEST(Autotune, GivesAnImplementationFreshInputsEachTime) {
  std::vector<double> seen;
  const Registration probe = register_implementation(
      "neg", {.name = "neg.own", .vendors = {"acme"}, .run = [&](const Call& call) {
                seen.push_back(call.tensor(0).at({0}).to_double());
                call.tuning("knob", 0);
                call.next();
              }});
  const Tensor x = filled(f32, {kLong}, 5).to(acme());
  const ScopedOptions on({.threads = 1, .autotune = true});
  neg_out(x, x);
  EXPECT_GT(seen.size(), 1) << "It was not tuned.";
  EXPECT_THAT(seen, Each(5));
  EXPECT_THAT(values_of(x), Each(-5));
}

TEST(Autotune, WorksOnAStreamAndInAForkedChild) {
  const Clone times;
  const ScopedOptions on({.threads = 1, .autotune = true});
  const Tensor x = filled(f32, {kLong}, 1);
  EXPECT_TRUE(succeeds_in_child([&] {
    return times(x.slice(0, 0, kLong / 2), 2).at({9}).to_int() == 2 && times.plans().size() > 3;
  }));
  const StreamScope scope{Stream(Device())};
  EXPECT_THAT(values_of(times(times(x, 2), 3)), Each(6));
  EXPECT_GT(times.plans().size(), 3);
}

TEST(Autotune, DoesNotWaitForAnotherThreadsTuningButComesBack) {
  const Clone times;
  const ScopedOptions on({.threads = 1, .autotune = true});
  const Tensor x = filled(f32, {kLong}, 1);
  std::promise<void> begun;
  std::promise<void> done;
  std::jthread other([&] {
    const auto hold = [&](const TuneTrial&) {
      begun.set_value();
      done.get_future().wait();
    };
    tune("silu", {type(f32, {8})}, {.keep = false, .time_limit = 0, .progress = hold});
  });
  begun.get_future().wait();
  EXPECT_THAT(values_of(times(x, 2)), Each(2));
  EXPECT_THAT(times.plans(), ElementsAre(4096));
  EXPECT_TRUE(succeeds_in_child([] { return tune("copy", {type(f32, {8})}).tuned_seconds > 0; }));
  done.set_value();
  other.join();
  times(x, 2);
  EXPECT_GT(times.plans().size(), 3);
}

TEST(Autotune, AFailureOfItsOwnCostsTheCallNothing) {
  int failures = 1;
  const Clone times([&](std::int64_t) {
    if (failures-- > 0) throw Error(ErrorCode::out_of_memory, "There is no room.");
  });
  const ScopedOptions on({.threads = 1, .autotune = true});
  const Tensor x = filled(f32, {kLong}, 1);
  EXPECT_THAT(values_of(times(x, 2)), Each(2));
  EXPECT_THAT(values_of(times(x, 3)), Each(3));
  EXPECT_THAT(times.plans(), ElementsAre(4096, 4096, 4096));
}

}  // namespace
}  // namespace gems::test
