#include "tests/unit/registry/fixture.h"

namespace gems::test {
namespace {

/// Overrides of `mul` that only record that they ran.
class Overrides : public testing::Test {
 protected:
  void add(Implementation implementation, const char* reason = nullptr) {
    implementation.declines = [=](const Call&) { return reason; };
    implementation.run = [this, name = implementation.name](const Call& call) {
      ran_.push_back(name + " " + to_string(call.tensor(0)) + " " + to_string(*call.out));
    };
    registrations_.push_back(register_implementation("mul", std::move(implementation)));
  }

  static std::string run(const Tensor& x) {
    return route_of([&] { mul(x, 2); });
  }

  static Explanation explain_for(const Where& where, DType type = f32) {
    return explain("mul", {Tensor::placeholder({4}, type), 2}, where);
  }

  std::vector<Registration> registrations_;
  std::vector<std::string> ran_;
};

TEST_F(Overrides, AreAskedByRouteThenPriorityThenRecency) {
  add({.name = "key", .vendors = {"acme"}, .dispatch_key = "CUDA", .priority = 9}, "no");
  add({.name = "urgent", .vendors = {"acme"}, .priority = 1}, "no");
  add({.name = "old", .vendors = {"acme"}}, "no");
  add({.name = "arch", .vendors = {"acme"}, .arch = "x86-64", .priority = -9}, "too small");
  add({.name = "new", .vendors = {"acme"}}, "no");
  const Explanation story = explain_for({"acme", "x86-64"});
  EXPECT_THAT(rejections(story),
              ElementsAre("arch: too small", "urgent: no", "new: no", "old: no", "key: no"));
  EXPECT_EQ(story.route, Route::generic);
  EXPECT_EQ(story.implementation, "mul.generic");
}

TEST_F(Overrides, TheFirstThatAcceptsRuns) {
  const Tensor x = filled(f32, {4}, 1).to(acme());
  EXPECT_EQ(run(x), "generic");
  add({.name = "by_key", .vendors = {"nvidia", "acme"}, .dispatch_key = "CUDA"});
  EXPECT_EQ(run(x), "key");
  add({.name = "by_vendor", .vendors = {"acme"}});
  EXPECT_EQ(run(x), "vendor");
  add({.name = "by_arch", .vendors = {"acme"}, .arch = acme().arch()});
  EXPECT_EQ(run(x), "arch");
  EXPECT_EQ(run(x.to(Device())), "generic");
  EXPECT_THAT(ran_, ElementsAre("by_key f32[4] f32[4]", "by_vendor f32[4] f32[4]",
                                "by_arch f32[4] f32[4]"));
}

TEST_F(Overrides, ASharedKeyServesOnlyTheVendorsThatItNames) {
  add({.name = "cublas", .vendors = {"nvidia", "hygon"}, .dispatch_key = "CUDA"});
  add({.name = "hopper", .vendors = {"nvidia"}, .arch = "sm_90"});
  EXPECT_EQ(explain_for({"nvidia", "sm_90"}).implementation, "hopper");
  EXPECT_EQ(explain_for({"nvidia", "sm_80"}).implementation, "cublas");
  EXPECT_EQ(explain_for({"metax"}).implementation, "mul.generic");
  EXPECT_EQ(explain_for({"cambricon"}).implementation, "mul.generic");
}

TEST_F(Overrides, NeverSeeEmptyOrZeroDimTensors) {
  add({.name = "native", .vendors = {"cpu"}});
  EXPECT_EQ(run(Tensor::empty({0, 3}, f32)), "generic");
  EXPECT_EQ(run(filled(f32, {}, 1)), "vendor");
  EXPECT_THAT(ran_, ElementsAre("native f32[1] f32[1]"));
}

TEST_F(Overrides, AreNotAskedAboutTypesThatTheDeviceLacks) {
  add({.name = "native", .vendors = {"acme"}});
  add({.name = "on_cpu", .vendors = {"cpu"}});
  const Explanation story = explain_for({"acme"}, f64);
  EXPECT_THAT(rejections(story),
              ElementsAre("native: apu:0 has no float64", "mul.generic: apu:0 has no float64"));
  EXPECT_EQ(story.implementation, "on_cpu");
  const CapturedLog quiet;
  EXPECT_EQ(run(filled(f64, {2}, 1).to(acme())), "host");
  EXPECT_THAT(ran_, ElementsAre("on_cpu f64[2] f64[2]"));
}

TEST_F(Overrides, AFailureDoesNotFallThrough) {
  const auto broken =
      register_implementation("mul", {.name = "broken", .vendors = {"cpu"}, .run = [](const Call&) {
                                        throw Error(ErrorCode::unavailable, "the driver is lost");
                                      }});
  EXPECT_THAT([&] { run(filled(f32, {1}, 1)); }, Fails(ErrorCode::unavailable, "driver is lost"));
}

TEST_F(Overrides, MistakesAreReportedAndChangeNothing) {
  const auto refused = [&](const Implementation& implementation, const std::string& cause) {
    EXPECT_THAT([&] { add(implementation); }, Fails(ErrorCode::usage, cause));
  };
  refused({.name = "anyone", .dispatch_key = "CUDA"}, "needs the vendors it serves: acme, hygon");
  refused({.name = "nowhere"}, "needs the vendors it serves, or a dispatch key");
  refused({.vendors = {"cpu"}}, "needs a name");
  refused({.name = "mul.generic", .vendors = {"cpu"}}, "is taken by the operator itself");
  refused({.name = "x", .vendors = {"cpu"}, .arch = "x86_64_v4"}, "but the archs are x86-64, ");
  refused({.name = "x", .vendors = {"nvidai"}}, "no vendor. Did you mean 'nvidia'?");
  refused({.name = "x", .dispatch_key = "CUDO"}, "Did you mean 'cuda'?");
  refused({.name = "x", .vendors = {"cambricon"}, .dispatch_key = "CUDA"}, "is PrivateUse1");
  refused({.name = "x", .vendors = {"cpu"}, .kernel = [](auto&, auto&) {}}, "and not both");
  EXPECT_THAT([] { register_implementation("sofmax", {}).keep(); },
              Fails(ErrorCode::usage, "mean 'softmax'?"));
  EXPECT_THAT(find_operator("mul").implementations,
              ElementsAre("mul.generic", "mul.emulated", "mul.reference"));
}

TEST_F(Overrides, ANativeOneNeedsNoVendorsUnderAKeyThatIsNotShared) {
  add({.name = "mudnn", .dispatch_key = "musa"});
  EXPECT_EQ(explain_for({"mthreads"}).route, Route::key);
}

TEST_F(Overrides, OneThatIsNondeterministicDeclinesUnderStrictDeterminism) {
  add({.name = "racy", .vendors = {"cpu"}, .nondeterministic = true});
  const Tensor x = filled(f32, {4}, 1);
  EXPECT_EQ(run(x), "vendor");
  const ScopedOptions strict({.deterministic = true});
  EXPECT_EQ(run(x), "generic");
  EXPECT_THAT(rejections(explain_for({})),
              ElementsAre("racy: its results can differ between runs"));
}

TEST_F(Overrides, TheFilterLeavesOutOperatorsAndImplementations) {
  const CapturedLog log;
  add({.name = "Native", .vendors = {"cpu"}});
  const Tensor x = filled(f32, {4}, 1);
  set_operator_filter({.exclude = {" native "}});
  EXPECT_EQ(run(x), "generic");
  EXPECT_THAT(rejections(explain_for({})),
              ElementsAre("Native: the operator filter leaves it out"));
  set_operator_filter({.exclude = {"mul"}});
  EXPECT_EQ(run(x), "reference");
  EXPECT_EQ(run(x.to(acme())), "reference");
  EXPECT_THAT(log.messages(), ElementsAre(HasSubstr("[mul] The operator filter leaves mul out")));

  set_operator_filter({.only = {"ADD"}});
  EXPECT_THAT([] { set_operator_filter({.only = {"mul", "sofmax"}}); },
              Fails(ErrorCode::usage,
                    "only names 'sofmax', which is no operator. Did you mean 'softmax'?"));
  EXPECT_THAT([] { set_operator_filter({.exclude = {"copy.cup"}}); },
              Fails(ErrorCode::usage, "Did you mean 'copy.cpu'?"));
  EXPECT_THAT([] { set_operator_filter({.exclude = {"softmax.generic"}}); },
              Fails(ErrorCode::usage, "Did you mean 'softmax'?"));
  EXPECT_EQ(run(x), "reference");
  EXPECT_EQ(route_of([&] { gems::add(x, 1); }), "generic");
  set_operator_filter({});
  EXPECT_EQ(run(x), "vendor");
}

TEST(CpuCopy, TakesContiguousTensorsOfOneTypeAndCompilesNothing) {
  const ScopedEnv threads("GEMS_NUM_THREADS", "3");
  const ScopedEnv no_kernels("GEMS_JIT", "off");
  for (const std::int64_t size : {1, 700'001}) {
    const Tensor x = random_tensor({size}, i16);
    const Guarded out({size}, i16, Layout::contiguous);
    EXPECT_EQ(route_of([&] { copy_out(out.tensor(), x); }), "vendor");
    EXPECT_EQ(values_of(out.tensor()), values_of(x));
    EXPECT_TRUE(out.guards_are_whole());
  }
}

TEST(CpuCopy, DeclinesTheRest) {
  const Tensor x = filled(f32, {3, 3}, 1);
  EXPECT_THAT(rejections(explain("copy", {x, arg("dtype", f16)})),
              ElementsAre("copy.cpu: it does not cast"));
  EXPECT_THAT(rejections(explain("copy", {x.transpose(0, 1)})),
              ElementsAre("copy.cpu: a tensor is not contiguous"));
  EXPECT_THAT(rejections(explain("copy", {x.slice(0, 0, 1), arg("out", x)})),
              ElementsAre("copy.cpu: it does not broadcast"));
  EXPECT_EQ(route_of([&] { copy(x, f16); }), "generic");
}

}  // namespace
}  // namespace gems::test
