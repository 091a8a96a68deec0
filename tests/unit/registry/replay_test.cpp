// A call that follows a similar one must behave as if it came first.

#include "runtime/kernel/kernel_cache.h"
#include "runtime/registry/registry.h"
#include "tests/unit/registry/fixture.h"

namespace gems::test {
namespace {

Tensor floats(const std::vector<Scalar>& values) {
  return tensor_of(f32, {static_cast<std::int64_t>(values.size())}, values);
}

TEST(Replay, SkipsTheOperatorsOwnCodeUntilTheRegistryChanges) {
  static int plans = 0;
  const Entry& model = Registry::instance().find("mul");
  define_operator({.schema = "times(Tensor|Scalar input, Tensor|Scalar other) -> Tensor",
                   .prepare = model.prepare,
                   .generic = [&](const Call& call, const tl::Launcher& launcher) {
                     ++plans;
                     model.generic(call, launcher);
                   }});
  const auto times = [](const Tensor& x) { return call("times", x, 2)[0]; };
  EXPECT_THAT(values_of(times(floats({1, 2}))), ElementsAre(2, 4));
  EXPECT_EQ(route_of([&] { EXPECT_THAT(values_of(times(floats({3, 4}))), ElementsAre(6, 8)); }),
            "generic");
  EXPECT_EQ(plans, 1);

  forget_kernels();
  EXPECT_THAT(values_of(times(floats({5, 6}))), ElementsAre(10, 12));
  EXPECT_EQ(plans, 2);

  const auto late =
      register_implementation("times", {.name = "late", .vendors = {"cpu"}, .run = [](auto&) {}});
  EXPECT_EQ(route_of([&] { times(floats({1, 2})); }), "vendor");
}

TEST(Replay, TellsApartTensorsThatWereTheSame) {
  const Tensor a = floats({1, 2});
  const Tensor b = floats({10, 20});
  const Tensor c = floats({0, 0});
  add_out(a, a, a);
  add_out(c, a, a);
  add_out(a, b, a);
  add_out(b, b, c);
  add_out(c, a, b);
  EXPECT_THAT(values_of(a), ElementsAre(12, 24));
  EXPECT_THAT(values_of(b), ElementsAre(14, 28));
  EXPECT_THAT(values_of(c), ElementsAre(26, 52));
}

TEST(Replay, NoticesAnOverlapThatIsNew) {
  constexpr std::int64_t kSize = 64;
  const Tensor memory = filled(f32, {3 * kSize}, 1);
  const auto at = [&](std::int64_t first) { return memory.slice(0, first, first + kSize); };
  mul_out(at(2 * kSize), at(0), 2);
  mul_out(at(16), at(0), 2);
  EXPECT_THAT(values_of(at(16)), testing::Each(2));
}

TEST(Replay, SurvivesCallsFromWithinItsOwnLaunch) {
  const ScopedOptions two({.threads = 2});
  constexpr std::int64_t kSize = 1 << 20;
  const Tensor outer = filled(f32, {kSize}, 1);
  const Tensor inner = filled(f32, {kSize}, 10);
  add_out(outer, outer, 1);
  bool is_first = true;
  set_parallel_loop([&](int count, const std::function<void(int)>& task) {
    if (std::exchange(is_first, false)) {
      add_out(inner, inner, 1);
      forget_kernels();
      for (int number = 0; number < 2000; ++number) mul(floats({1}), number);
    }
    for (int i = 0; i < count; ++i) task(i);
  });
  add_out(outer, outer, 1);
  set_parallel_loop({});
  EXPECT_THAT(values_of(outer), testing::Each(3));
  EXPECT_THAT(values_of(inner), testing::Each(11));
}

TEST(Replay, FollowsEveryArgument) {
  const Tensor x = tensor_of(f32, {2, 2}, {1, 2, 3, 4});
  const Tensor two = floats({0, 0});
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_THAT(values_of(add(x, 1)), ElementsAre(2, 3, 4, 5));
    EXPECT_THAT(values_of(add(x, 1, 2)), ElementsAre(3, 4, 5, 6));
    EXPECT_THAT(values_of(add(x.transpose(0, 1), 1)), ElementsAre(2, 4, 3, 5));
    EXPECT_THAT(values_of(sum(x, {0})), ElementsAre(4, 6));
    EXPECT_THAT(values_of(sum(x, {1})), ElementsAre(3, 7));
    EXPECT_NE(values_of(gelu(x, "none")), values_of(gelu(x, "tanh")));
    call("sum", x, 0, arg("dtype", f32), arg("out", two));
    EXPECT_THAT([&] { call("sum", x, 0, arg("dtype", f16), arg("out", two)); },
                Fails(ErrorCode::invalid_argument, "but out is f32[2]"));
  }
}

TEST(Replay, StillChecksDevicesMemoryAndSettings) {
  const Tensor x = filled(f64, {2}, 1);
  const Tensor out = filled(f64, {2}, 0);
  silu_out(out, x);
  EXPECT_THAT([&] { silu_out(out, x.to(acme())); }, Fails(ErrorCode::invalid_argument, "apu:0"));
  EXPECT_THAT([&] { silu_out(out, Tensor::placeholder({2}, f64)); },
              Fails(ErrorCode::invalid_argument, "placeholder"));
  const ScopedEnv lacking("GEMS_DISABLE_TYPES", "fp64");
  const CapturedLog quiet;
  EXPECT_EQ(route_of([&] { silu_out(out, x); }), "reference");
}

}  // namespace
}  // namespace gems::test
