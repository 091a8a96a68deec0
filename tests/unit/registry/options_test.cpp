#include <bit>
#include <latch>
#include <thread>

#include "tests/unit/registry/fixture.h"

namespace gems::test {
namespace {

using enum MatmulPrecision;

TEST(Options, Tf32AndThePrecisionAreOneSetting) {
  const auto after = [](const Options& changes) {
    configure(changes);
    return std::pair(*options().allow_tf32, *options().matmul_precision);
  };
  const ScopedOptions restore({});
  EXPECT_EQ(after({}), std::pair(false, highest));
  EXPECT_EQ(after({.allow_tf32 = true}), std::pair(true, high));
  EXPECT_EQ(after({.matmul_precision = medium}), std::pair(true, medium));
  EXPECT_EQ(after({.allow_tf32 = true}), std::pair(true, medium));
  EXPECT_EQ(after({.allow_tf32 = false}), std::pair(false, highest));
  EXPECT_EQ(options().autotune, false);
  EXPECT_EQ(after(training_options()), std::pair(true, high));
  EXPECT_EQ(options().autotune, true);
}

TEST(Options, ABadOneChangesNothing) {
  const Options before = options();
  const auto refused = [](const Options& changes, const std::string& cause) {
    EXPECT_THAT([&] { configure(changes); }, Fails(ErrorCode::bad_setting, cause));
  };
  refused({.threads = 3, .inter_op_threads = -1}, "inter_op_threads is -1");
  refused({.threads = 3, .allow_tf32 = true, .matmul_precision = highest},
          "allow_tf32 is true, but");
  refused({.allow_tf32 = false, .matmul_precision = medium, .deterministic = true},
          "is not highest");
  refused({.matmul_precision = std::bit_cast<MatmulPrecision>(7)}, "matmul_precision is 7");
  EXPECT_EQ(options(), before);
}

TEST(Options, ThreadsThatConfigureAtOnceLoseNoChange) {
  const ScopedOptions restore({});
  const auto flip = [](std::optional<bool> Options::* option) {
    for (int turn = 0; turn < 20'000; ++turn) {
      Options changes;
      changes.*option = turn % 2 == 0;
      configure(changes);
      ASSERT_EQ(options().*option, turn % 2 == 0);
    }
  };
  const std::jthread other(flip, &Options::autotune);
  flip(&Options::deterministic);
}

TEST(Options, AQueuedCallRunsUnderThoseOfItsCaller) {
  std::latch may_start(1);
  std::vector<std::pair<bool, Device>> seen;
  const auto spy = register_implementation(
      "silu", {.name = "spy", .vendors = {"cpu"}, .run = [&](const Call&) {
                 may_start.wait();
                 seen.emplace_back(*options().deterministic, default_device());
               }});
  const Tensor x = filled(f32, {1}, 1);
  const Stream stream{Device()};
  const StreamScope scope(stream);
  {
    const ScopedOptions strict({.deterministic = true});
    const DeviceScope elsewhere(acme());
    silu(x);
  }
  silu(x);
  may_start.count_down();
  stream.synchronize();
  EXPECT_THAT(seen, ElementsAre(std::pair(true, acme()), std::pair(false, Device())));
}

TEST(StrictDeterminism, GivesTheSameBitsOnAnyNumberOfThreads) {
  const Tensor x = random_tensor({300, 1000}, f32);
  const auto results = [&](int threads) {
    const ScopedOptions strict({.threads = threads, .deterministic = true});
    return std::vector{values_of(sum(x)), values_of(sum(x, {0})),
                       values_of(softmax(x.view({300'000}))), values_of(layer_norm(x, {1000})),
                       values_of(matmul(x, x.transpose(0, 1)))};
  };
  const auto alone = results(1);
  for (const int threads : {2, 3, 7}) EXPECT_TRUE(results(threads) == alone) << threads;
}

TEST(StrictDeterminism, RefusesAtomicAdditionOfRealsAlone) {
  const auto kernel = [](const std::string& type, const std::string& update,
                         const std::string& one) {
    return CompiledKernel("tt.func @tally(%p: !tt.ptr<" + type + ">) {\n %one = arith.constant " +
                          one + " : " + type + "\n %old = tt.atomic_rmw " + update +
                          ", acq_rel, gpu, %p, %one : (!tt.ptr<" + type + ">, " + type + ") -> " +
                          type + "\n tt.return\n}");
  };
  const CompiledKernel reals = kernel("f32", "fadd", "1.0");
  const Tensor real = filled(f32, {1}, 0);
  const Tensor whole = filled(i32, {1}, 0);
  reals.launch({100}, {real});
  const ScopedOptions strict({.deterministic = true});
  EXPECT_THAT([&] { reals.launch({100}, {real}); },
              Invalid("[tally] The kernel adds reals atomically"));
  kernel("i32", "add", "1").launch({100}, {whole});
  EXPECT_THAT(values_of(real), ElementsAre(100));
  EXPECT_THAT(values_of(whole), ElementsAre(100));
}

}  // namespace
}  // namespace gems::test
