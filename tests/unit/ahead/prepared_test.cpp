// A prepared launch must do what the launch or the call itself would.

#include <thread>

#include "runtime/kernel/kernel_cache.h"
#include "runtime/registry/conformance/sample.h"
#include "tests/unit/ahead/fixture.h"

namespace gems::test {
namespace {

void scale(const tl::Ptr& x, const tl::Ptr& y, const tl::Value& factor, const tl::Index& n) {
  const tl::Value i = tl::program_id(0) * 4 + tl::arange(4);
  tl::store(y + i, tl::load(x + i, i < n) * factor, i < n);
}

const tl::Kernel<const tl::Ptr&, const tl::Ptr&, const tl::Value&, const tl::Index&> scaling(
    "scale", scale);

Tensor six(double value) { return filled(f32, {6}, value); }

/// Of `scale`, by 2 and for six elements: traced, and as TTIR.
class PreparedKernel : public testing::TestWithParam<bool> {
 protected:
  static PreparedLaunch prepared(const Tensor& x, const Tensor& y, const Grid& grid = {2},
                                 int n = 6) {
    if (GetParam()) return scaling.prepare(grid, x, y, 2.0F, n);
    const std::string ttir = scaling.ttir(x, y.to(x.device()), 2.0F, n);
    return CompiledKernel(ttir, Device()).prepare(grid, {x, y, 2.0, n});
  }
};

INSTANTIATE_TEST_SUITE_P(Both, PreparedKernel, testing::Bool());

TEST_P(PreparedKernel, RunsOnlyWhenLaunchedAndOnAnyMemory) {
  const Tensor y = six(0);
  PreparedLaunch launch = prepared(six(3), y);
  EXPECT_THAT(values_of(y), Each(0));
  const Tensor other = six(5);
  launch.launch({other.data(), other.data()});
  EXPECT_THAT(values_of(other), Each(10));
  EXPECT_THAT(values_of(y), Each(0));
  EXPECT_EQ(counted(&Stats::memory_cache_hits, [&] { launch.launch(); }), 0);
  EXPECT_THAT(values_of(y), Each(6));
}

TEST_P(PreparedKernel, NeedsNoMemoryUntilItIsLaunched) {
  const Tensor none = Tensor::placeholder({6}, f32);
  PreparedLaunch launch = prepared(none, none);
  EXPECT_THAT([&] { launch.launch(); },
              Invalid("[scale] The launch was prepared with a placeholder"));
  const Tensor x = six(1);
  launch.launch({x.data(), x.data()});
  EXPECT_THAT(values_of(x), Each(2));
}

TEST_P(PreparedKernel, RefusesBadAddressesAndGrids) {
  const Tensor x = filled(f32, {8}, 1);
  void* odd = x.slice(0, 1, 7).data();
  PreparedLaunch launch = prepared(x, x);
  EXPECT_THAT([&] { launch.launch({x.data()}); }, Fails(ErrorCode::usage, "takes 2 addresses"));
  EXPECT_THAT([&] { launch.launch({x.data(), nullptr}); },
              Invalid("Address 2, that of f32[8], is null"));
  EXPECT_THAT([&] { launch.launch({x.data(), odd}); }, Invalid("Address 2 is no multiple of 16"));
  EXPECT_THAT([&] { prepared(x, x, {-1}); }, Invalid("The grid is -1 x 1 x 1"));
  EXPECT_THAT([&] { prepared(x, x.to(acme())); }, Invalid("apu:0"));
  EXPECT_THAT(values_of(x), Each(1));

  prepared(x, x.slice(0, 1, 7)).launch({six(4).data(), odd});
  EXPECT_THAT(values_of(x), ElementsAre(1, 8, 8, 8, 8, 8, 8, 1));

  const PreparedLaunch heir = std::move(launch);
  // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move): that is the test.
  EXPECT_THAT([&] { launch.launch(); }, Fails(ErrorCode::usage, "has been moved"));
}

TEST_P(PreparedKernel, OutlivesEviction) {
  const Tensor y = six(0);
  PreparedLaunch launch = prepared(six(3), y);
  EXPECT_GT(counted(&Stats::kernels_evicted, forget_kernels), 0);
  const ScopedEnv frozen("GEMS_JIT", "off");
  const ScopedEnv no_cache("GEMS_CACHE_DIR", "/nonexistent");
  launch.launch();
  EXPECT_THAT(values_of(y), Each(6));
}

TEST_P(PreparedKernel, FollowsTheOptionThatChecksBounds) {
  const Tensor memory = filled(f32, {16}, 1);
  PreparedLaunch beyond = prepared(memory.slice(0, 0, 6), filled(f32, {8}, 0), {2}, 7);
  PreparedLaunch within = prepared(six(0), six(0));
  {
    const ScopedOptions checked({.check_bounds = true});
    within.launch({six(4).data(), memory.slice(0, 8, 16).data()});
    EXPECT_EQ(memory.at({13}).to_int(), 8);
    EXPECT_THAT([&] { beyond.launch(); }, Fails(ErrorCode::kernel_fault, "[scale]"));
  }
  beyond.launch();
}

TEST_P(PreparedKernel, TakesItsTurnOnAStream) {
  const Tensor x = six(1);
  const Tensor y = six(1);
  const Stream stream{Device()};
  {
    const StreamScope scope(stream);
    PreparedLaunch launch = prepared(x, x);
    add_out(x, x, 2);
    launch.launch();
    launch.launch({x.data(), y.data()});
  }
  stream.synchronize();
  EXPECT_THAT(values_of(x), Each(6));
  EXPECT_THAT(values_of(y), Each(12));
}

TEST(PreparedAtomics, AreRefusedOnceResultsMustBeDeterministic) {
  const auto total = [](const tl::Ptr& x) { tl::atomic_add(x, 1.0F); };
  const Tensor x = filled(f32, {1}, 0);
  PreparedLaunch launch = tl::Kernel("total", +total).prepare({3}, x);
  {
    const ScopedOptions strict({.deterministic = true});
    EXPECT_THAT([&] { launch.launch(); }, Invalid("adds reals atomically"));
    EXPECT_THAT([&] { launch.launch(); }, Invalid("adds reals atomically"));
  }
  launch.launch();
  EXPECT_THAT(values_of(x), ElementsAre(3));
}

/// Whether a launch went by its plan, with no look-up of a kernel.
bool is_direct(const std::function<void()>& launch) {
  const Stats before = stats();
  launch();
  const Stats after = stats();
  return after.memory_cache_hits + after.disk_cache_hits + after.kernels_compiled ==
         before.memory_cache_hits + before.disk_cache_hits + before.kernels_compiled;
}

TEST(PreparedCall, PlansOnceAndIsCounted) {
  const Clone times;
  const Tensor x = six(3);
  PreparedLaunch launch = prepare_call(times.name, {x, 2});
  ASSERT_EQ(launch.tensors().size(), 2);
  forget_kernels();
  EXPECT_EQ(route_of([&] { EXPECT_TRUE(is_direct([&] { launch.launch(); })); }), "generic");
  EXPECT_THAT(values_of(launch.tensors()[1]), Each(6));
  const Tensor y = six(0);
  EXPECT_TRUE(is_direct([&] { launch.launch({launch.tensors()[1].data(), y.data()}); }));
  EXPECT_THAT(values_of(y), Each(12));
  EXPECT_EQ(times.plans().size(), 1);

  const CallRecorder recorder;
  launch.launch();
  EXPECT_THAT(recorder.records(), ElementsAre(testing::Field(&CallRecord::op, times.name)));
}

TEST(PreparedCall, IsCheckedWhenItIsPrepared) {
  EXPECT_THAT([] { prepare_call("ad", {}); }, Fails(ErrorCode::usage, "Did you mean 'add'?"));
  EXPECT_THAT([] { prepare_call("add", {six(1), filled(f32, {5}, 1)}); }, Invalid("broadcast"));
  EXPECT_THAT([] { prepare_call("neg", {six(1), arg("out", filled(f32, {5}, 1))}); },
              Invalid("but out is f32[5]"));
  EXPECT_THAT([] { prepare_call("add", {six(1), six(1).to(acme())}); }, Invalid("on apu:0"));
}

TEST(PreparedCall, OfSeveralKernelsKeepsItsTemporariesAndViews) {
  const Tensor ones = filled(f32, {1 << 20}, 1);
  PreparedLaunch total = prepare_call("sum", {Tensor::placeholder({1 << 20}, f32)});
  ASSERT_GT(trace("sum", {ones}).size(), 1);
  float sum = 0;
  alignas(16) float result = 0;
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_TRUE(is_direct([&] { total.launch({ones.data(), &result}); }));
    sum += result;
  }
  EXPECT_EQ(sum, 2 << 20);

  // Its inputs overlap while it is prepared, and later do not.
  const Tensor all = filled(f32, {12}, 0);
  PreparedLaunch join = prepare_call("cat", {std::vector{all.slice(0, 0, 6), all.slice(0, 4, 10)}});
  EXPECT_TRUE(is_direct([&] { join.launch({six(1).data(), six(2).data(), all.data()}); }));
  EXPECT_THAT(values_of(all), ElementsAre(1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2));
}

TEST(PreparedCall, IsRightHoweverTheMemoryLies) {
  constexpr std::int64_t kSize = 64;
  for (const std::int64_t prepared_out : {0, 16, 128}) {
    const Tensor memory = filled(f32, {5 * kSize}, 0);
    const auto at = [&](std::int64_t first) { return memory.slice(0, first, first + kSize); };
    PreparedLaunch launch = prepare_call("mul", {at(0), 2, arg("out", at(prepared_out))});
    for (const std::int64_t out : {0, 4, 64, 65, 68, 124, 128, 129, 132}) {
      memory.assign(filled(f32, {5 * kSize}, 1));
      const bool was_direct = is_direct([&] { launch.launch({at(64).data(), at(out).data()}); });
      EXPECT_THAT(values_of(at(out)), Each(2)) << prepared_out << " " << out;
      const bool is_apart = out == 0 || out == 128 || out == 132;
      EXPECT_EQ(was_direct, prepared_out == 0 ? out == 64 : prepared_out == 128 && is_apart);
    }
    memory.assign(filled(f32, {5 * kSize}, 1));
    launch.launch();
    EXPECT_THAT(values_of(at(prepared_out)), Each(2));
  }
}

TEST(PreparedCall, FollowsOverridesFiltersAndSettings) {
  PreparedLaunch launch = prepare_call("silu", {filled(f64, {2}, 1)});
  const auto route = [&] { return route_of([&] { launch.launch(); }); };
  bool accepts = true;
  {
    const Registration own = register_implementation(
        "silu", {.name = "own",
                 .vendors = {"cpu"},
                 .declines = [&](const Call&) { return accepts ? nullptr : "it rests"; },
                 .run = [](const Call&) {}});
    EXPECT_EQ(route(), "vendor");
    accepts = false;
    EXPECT_EQ(route(), "generic");
    accepts = true;
    EXPECT_EQ(route(), "vendor");
  }
  EXPECT_EQ(route(), "generic");
  EXPECT_TRUE(is_direct(route));

  const CapturedLog quiet;
  set_operator_filter({.exclude = {"silu"}});
  EXPECT_EQ(route(), "reference");
  set_operator_filter({});
  const ScopedEnv lacking("GEMS_DISABLE_TYPES", "fp64");
  EXPECT_EQ(route(), "reference");
  const ScopedOptions strict({.fallback = Fallback::error});
  EXPECT_THAT([&] { launch.launch(); }, Fails(ErrorCode::no_route, "float64"));
}

TEST(PreparedCall, StillChecksIndicesAndDrawsSeeds) {
  const Tensor table = tensor_of(f32, {2, 1}, {10, 20});
  PreparedLaunch look_up = prepare_call("embedding", {filled(i64, {1}, 1), table});
  const Tensor out = look_up.tensors().back();
  EXPECT_THAT([&] { look_up.launch({filled(i64, {1}, 2).data(), table.data(), out.data()}); },
              Invalid("is 2, but must be from 0 to 1"));
  EXPECT_TRUE(is_direct([&] { look_up.launch(); }));
  EXPECT_THAT(values_of(out), ElementsAre(20));

  const Tensor x = filled(f32, {256}, 1);
  manual_seed(7);
  PreparedLaunch drop = prepare_call("dropout", {x});
  drop.launch();
  const std::vector<double> first = values_of(drop.tensors().back());
  drop.launch();
  EXPECT_NE(values_of(drop.tensors().back()), first);
  manual_seed(7);
  EXPECT_EQ(values_of(dropout(x)), first);
}

TEST(PreparedCall, FinishesEmptyCases) {
  PreparedLaunch launch = prepare_call("sum", {Tensor::empty({0}, f32, Device())});
  float total = 5;
  launch.launch({nullptr, &total});
  EXPECT_EQ(total, 0);
}

TEST(PreparedCall, IsTunedAtItsFirstLaunchIfAsked) {
  const Clone times;
  const ScopedOptions on({.threads = 1, .autotune = true});
  const Tensor x = filled(f32, {1 << 20}, 1);
  PreparedLaunch launch = prepare_call(times.name, {x, 2, arg("out", x)});
  EXPECT_EQ(times.plans().size(), 1);
  launch.launch();
  EXPECT_GT(times.plans().size(), 3);
  launch.launch();
  EXPECT_TRUE(is_direct([&] { launch.launch(); }));
  EXPECT_THAT(values_of(x), Each(8));
}

TEST(PreparedCall, RunsOnManyThreadsWhileKernelsAreEvicted) {
  std::atomic<int> running = 4;
  std::vector<std::jthread> threads(running);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const Tensor x = six(0);
      for (int turn = 0; turn < 20; ++turn) {
        PreparedLaunch launch = prepare_call("add", {x, 1, arg("out", x)});
        for (int i = 0; i < 100; ++i) {
          launch.launch();
          add_out(x, x, 1);
        }
      }
      EXPECT_THAT(values_of(x), Each(4000));
      --running;
    });
  }
  while (running > 0) {
    forget_kernels();
    std::this_thread::yield();
  }
}

/// The first sample of every operator, with its launch prepared on other memory.
TEST(PreparedCall, AgreesWithTheCallOfEveryOperator) {
  using namespace conformance;
  SampleBook book;
  add_builtin_samples(book);
  int direct = 0;
  for (const auto& [name, samples] : book) {
    const auto sample = std::ranges::find_if(samples, [](const Sample& each) {
      return each.type() == f32 && each.forward.empty() && !each.is_refused;
    });
    if (sample == samples.end()) continue;
    SCOPED_TRACE(name);
    const auto arguments = [&](std::uint64_t seed) {
      return sample->arguments_for(Registry::instance().find(name).schema,
                                   [&](const TensorSpec& spec, std::size_t place) {
                                     const Specimen specimen(spec, Specimen::Role::input, 0);
                                     specimen.fill(spec, seed + place);
                                     return specimen.tensor();
                                   });
    };
    const std::vector<NamedArgument> given = arguments(1);
    manual_seed(1);
    const std::vector<Tensor> results = call(name, given);
    const std::vector<Tensor> right = prepare_call(name, given).tensors();

    PreparedLaunch launch = prepare_call(name, arguments(1));
    const std::vector<Tensor> tensors = prepare_call(name, arguments(1)).tensors();
    std::vector<void*> addresses(tensors.size());
    std::ranges::transform(tensors, addresses.begin(), &Tensor::data);
    manual_seed(1);
    direct += is_direct([&] { launch.launch(addresses); }) ? 1 : 0;
    const std::size_t inputs = tensors.size() - results.size();
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      const Tensor& expected = i < inputs ? right[i] : results[i - inputs];
      EXPECT_EQ(difference(tensors[i], expected, f32, Tolerance::exact()), "");
    }
  }
  EXPECT_GT(direct, std::ssize(book) / 2);
}

}  // namespace
}  // namespace gems::test
