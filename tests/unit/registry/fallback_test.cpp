#include "tests/unit/registry/fixture.h"

namespace gems::test {
namespace {

/// The route that a call takes, which `explain` must have foretold.
std::string route_taken(std::string_view op, const std::vector<NamedArgument>& arguments) {
  const Explanation story = explain(op, arguments);
  std::string route = route_of([&] { call(op, arguments); });
  EXPECT_EQ(to_string(story.route), route) << op;
  EXPECT_EQ(story.obstacle, "") << op;
  return route;
}

TEST(Capabilities, DecideTheRouteOnAnAccelerator) {
  const CapturedLog quiet;
  const auto on_device = [](DType type) { return filled(type, {2, 3}, 1).to(acme()); };
  EXPECT_EQ(route_taken("add", {on_device(f32), 0.5}), "generic");
  EXPECT_EQ(route_taken("add", {on_device(i32), 1}), "generic");
  EXPECT_EQ(route_taken("add", {on_device(f64), 1}), "host");
  EXPECT_EQ(route_taken("add", {on_device(i64), 1}), "host");
  EXPECT_EQ(route_taken("sum", {on_device(i32)}), "host");
  EXPECT_EQ(route_taken("sum", {on_device(i32), arg("dtype", i32)}), "generic");
  EXPECT_EQ(route_taken("argmax", {on_device(f32)}), "host");
  EXPECT_EQ(route_taken("silu", {on_device(f32)}), "host");
  EXPECT_EQ(route_taken("add", {on_device(boolean), 1, arg("out", on_device(f32))}), "host");
}

TEST(Capabilities, DecideTheRouteOnTheCpu) {
  const CapturedLog quiet;
  const ScopedEnv lacking("GEMS_DISABLE_TYPES", "fp64,bf16");
  EXPECT_EQ(route_taken("softmax", {filled(f32, {3}, 1)}), "generic");
  EXPECT_EQ(route_taken("softmax", {filled(bf16, {3}, 1)}), "emulated");
  EXPECT_EQ(route_taken("softmax", {filled(f64, {3}, 1)}), "reference");
  EXPECT_EQ(route_taken("copy", {filled(f64, {3}, 1), arg("dtype", bf16)}), "reference");
}

TEST(Capabilities, WithoutInt64OffsetsMustFit32Bits) {
  const auto story = [](const Tensor& x) { return explain("amax", {x}, {"acme"}); };
  const Tensor small = Tensor::placeholder({2}, f32);
  EXPECT_EQ(story(small.as_strided({2}, {INT32_MAX})).route, Route::generic);
  EXPECT_EQ(story(Tensor::placeholder({1LL << 31}, u8)).route, Route::host);
  EXPECT_THAT(rejections(story(small.as_strided({2}, {1LL << 31}))),
              ElementsAre("amax.generic: apu:0 has no int64, and the offsets do not fit 32 bits"));
}

TEST(HostRoute, BringsTheResultBackToTheDevice) {
  const ScopedEnv policy("GEMS_FALLBACK", "allow");
  const Tensor x = tensor_of(f64, {2, 2}, {1, 2, 3, 1 + 0x1p-40}).to(acme());
  const Tensor y = mul(x.transpose(0, 1), 2);
  EXPECT_EQ(y.device(), acme());
  EXPECT_THAT(values_of(y), ElementsAre(2, 6, 4, 2 + 0x1p-39));
  add_out(x.transpose(0, 1), y, 1);
  EXPECT_THAT(values_of(x), ElementsAre(3, 5, 7, 3 + 0x1p-39));
}

TEST(FallbackPolicy, WarnsOncePerOperatorAndReason) {
  const CapturedLog log;
  for (int turn = 0; turn < 2; ++turn) {
    mul(filled(f64, {2}, 1).to(acme()), 2);
    mul(filled(i64, {2}, 1).to(acme()), 2);
    silu(filled(f32, {2}, 1).to(acme()));
  }
  EXPECT_THAT(
      log.messages(),
      ElementsAre("[mul] apu:0 has no float64, so the call takes the slower route 'host'. "
                  "Cast the input to float32, or set GEMS_FALLBACK=allow.",
                  HasSubstr("[mul] apu:0 has no int64"), HasSubstr("acme's list of unused")));
}

TEST(FallbackPolicy, AllowIsSilentButCounted) {
  const CapturedLog log;
  const ScopedEnv policy("GEMS_FALLBACK", "allow");
  EXPECT_EQ(route_taken("mul", {filled(f64, {2}, 1).to(acme()), 2}), "host");
  EXPECT_THAT(log.messages(), IsEmpty());
}

TEST(FallbackPolicy, ErrorRefusesAndLeavesOutAlone) {
  const ScopedEnv policy("GEMS_FALLBACK", "error");
  const Tensor x = filled(f64, {2}, 3).to(acme());
  const std::string message =
      "[softmax] apu:0 has no float64. Cast the input to float32, or set GEMS_FALLBACK=allow.";
  EXPECT_EQ(route_of([&] {
              EXPECT_THAT([&] { softmax_out(x, x); }, Fails(ErrorCode::no_route, message));
            }),
            "none");
  EXPECT_THAT(values_of(x), ElementsAre(3, 3));

  const Explanation story = explain("softmax", {x});
  EXPECT_EQ(story.route, Route::none);
  EXPECT_EQ(story.obstacle, message);
  EXPECT_THAT(rejections(story),
              ElementsAre("softmax.generic: apu:0 has no float64",
                          "softmax.host: GEMS_FALLBACK=error forbids this route"));
}

TEST(MissingKernel, GivesTheReferenceUnlessItIsCached) {
  const Tensor known = filled(f32, {5}, 1);
  gelu(known);
  for (const auto& [name, value] : {std::pair("GEMS_JIT", "off"), {"GEMS_COMPILER", "/no/such"}}) {
    const ScopedEnv obstacle(name, value);
    const CapturedLog log;
    EXPECT_EQ(route_taken("gelu", {known}), "generic");
    EXPECT_EQ(route_taken("gelu", {filled(f16, {5}, 1)}), "reference");
    EXPECT_THAT(log.messages(), ElementsAre(HasSubstr(name)));
    EXPECT_THAT(values_of(amax(tensor_of(i16, {2}, {4, 9}).to(acme()))), ElementsAre(9));
  }
}

TEST(MissingKernel, ABrokenCompilerIsAnErrorAndNoFallback) {
  const TempDir folder;
  const ScopedEnv compiler("GEMS_COMPILER", folder.script("compiler", "exit 3"));
  EXPECT_THAT([] { silu(filled(f16, {5}, 1)); }, Fails(ErrorCode::compile_failed, "exited with 3"));
}

TEST(Explain, NeedsNoDevice) {
  const Explanation story = explain("softmax", {Tensor::placeholder({4, 8}, f64)}, {"cambricon"});
  EXPECT_EQ(story.vendor, "cambricon");
  EXPECT_EQ(story.dispatch_key, "PrivateUse1");
  EXPECT_EQ(story.route, Route::host);
  EXPECT_THAT(rejections(story), ElementsAre("softmax.generic: mlu:0 has no float64"));
  EXPECT_THAT(story.obstacle, HasSubstr("needs a plug-in"));
  EXPECT_EQ(to_string(story.outputs.at(0)), "f64[4,8]");
}

TEST(DefaultDevice, OneThatIsNamedAndMissingIsAnError) {
  const ScopedEnv device("GEMS_DEVICE", "mlu:0");
  EXPECT_THAT([] { default_device(); }, Fails(ErrorCode::unavailable, "cambricon has no usable"));
  EXPECT_THAT(values_of(add(filled(f32, {1}, 1), 1)), ElementsAre(2));
}

TEST(DeviceNames, AreStrict) {
  for (const char* name : {"cpu:", "cpu:-1", "cpu:1x", "cpu:99999999999", ":0", "", "cpu:0:0"}) {
    EXPECT_THAT([&] { Device::open(name); }, Fails(ErrorCode::usage, "is not a device")) << name;
  }
  EXPECT_THAT([] { Device::open("cdua"); }, Fails(ErrorCode::usage, "Did you mean 'cuda'?"));
  EXPECT_THAT([] { Device::open("cpu:1"); }, Fails(ErrorCode::unavailable, "it has 1 device"));
  EXPECT_EQ(Device::open(" CPU "), Device());
  EXPECT_EQ(Device::open("acme:0").id(), "apu:0");
}

}  // namespace
}  // namespace gems::test
