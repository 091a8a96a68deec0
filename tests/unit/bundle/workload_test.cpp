// From a recording to a bundle, and from that back to results, with no compiler.

#include <gems/gems.h>

#include <cmath>
#include <deque>
#include <future>

#include "runtime/core/file.h"
#include "runtime/core/text.h"
#include "runtime/kernel/bundle/format.h"
#include "runtime/kernel/kernel_cache.h"
#include "runtime/registry/bundle/maker.h"
#include "tests/support/sandbox.h"
#include "tests/support/tensors.h"

namespace gems::test {
namespace {

using enum DType;
using testing::Each;
using testing::ElementsAre;

void scale(const tl::Ptr& x, const tl::Ptr& y, const tl::Index& count, tl::Const<int> factor) {
  const tl::Value i = tl::program_id(0) * 64 + tl::arange(64);
  tl::store(y + i, tl::load(x + i, i < count) * factor, i < count);
}

class Workload : public testing::Test {
 protected:
  /// Records `body`, and gives the bundle's bytes.
  std::string bundle_of(const std::function<void()>& body, const std::string& target = "cpu") {
    record_workload(workload.string());
    body();
    record_workload("");
    return make_bundle({.targets = {target}, .workloads = {{"w", read_file(workload)}}}).bytes;
  }

  /// From now on there is nothing but this bundle, and no fallback.
  void deploy(const std::string& bytes) {
    const std::vector<std::pair<std::string, std::string>> variables{
        {"GEMS_JIT", "off"},
        {"GEMS_FALLBACK", "error"},
        {"GEMS_CACHE_DIR", folder.path() / "empty"},
        {"GEMS_BUNDLE", folder.write("app.gems", bytes)}};
    for (const auto& [name, value] : variables) environment.emplace_back(name, value);
    forget_kernels();
  }

  /// `body` must give the same from a bundle of its own recording.
  void expect_served(const std::function<Tensor()>& body) {
    std::vector<double> right;
    deploy(bundle_of([&] { right = values_of(body()); }));
    const Stats before = stats();
    // A thread of its own has no kernel at hand.
    EXPECT_EQ(std::async([&] { return values_of(body()); }).get(), right);
    EXPECT_GT(stats().bundle_hits, before.bundle_hits);
  }

  std::size_t recorded_lines() const { return split(read_file(workload), '\n').size() - 1; }

  const TempDir folder;
  const std::filesystem::path workload = folder.path() / "app.jsonl";
  std::deque<ScopedEnv> environment;
  const Tensor x = random_tensor({5, 67}, f32);
  const Tensor y = Tensor::empty({5, 67}, f32);
};

TEST_F(Workload, HasCallsThatWereMadeBeforeItBegan) {
  softmax(x);
  softmax(x);
  expect_served([&] { return softmax(x); });
}

TEST_F(Workload, KeepsLayoutsListsAndNumbers) {
  const Tensor padded = random_tensor({5, 67}, f32, Layout::padded);
  const Tensor flipped = random_tensor({5, 67}, f32, Layout::flipped);
  expect_served([&] {
    const Tensor low = call("clamp", padded, -INFINITY)[0];
    const Tensor joined = call("cat", std::vector{low, flipped.transpose(0, 1).transpose(0, 1)})[0];
    const Tensor powers = add(pow(joined, 2), pow(joined, 3));
    call("gelu", powers, "tanh", arg("out", powers));
    return call("sum", powers.transpose(0, 1), 0, arg("dtype", f64))[0];
  });
}

TEST_F(Workload, HasWhatAnOperatorDoesBeforeItsKernels) {
  const Tensor mask = gt(x, 0);
  const Tensor indices = filled(i64, {300}, 2);
  expect_served(
      [&] { return call("index_select", call("masked_select", x, mask)[0], 0, indices)[0]; });
  EXPECT_THAT(read_file(workload), testing::HasSubstr("verify/assert_range/"));
}

TEST_F(Workload, LeavesOutAKernelThatIsRefused) {
  const auto malformed = [](const Call&, const tl::Launcher& launcher) {
    launcher.launch("no IR", {1}, {});
  };
  bundle_of([&] {
    const Registration own = register_implementation(
        "neg", {.name = "neg.own", .vendors = {Device().vendor()}, .kernel = malformed});
    const auto is_refused = Fails(ErrorCode::compile_failed, "is refused");
    EXPECT_THAT([&] { neg(x); }, is_refused);
    EXPECT_THAT([&] { prepare_call("neg", {x}); }, is_refused);
    compile_ahead("neg", {x});
    EXPECT_THAT(finish_compiling, is_refused);
    abs(x);
  });
  EXPECT_THAT(read_file(workload), testing::Not(testing::HasSubstr("no IR")));
}

TEST_F(Workload, GoesOnAfterALineThatIsCutShort) {
  folder.write("app.jsonl", R"({"format":1,"op":"ab)");
  EXPECT_THAT([&] { bundle_of([&] { neg(x); }); }, Fails(ErrorCode::io, "at line 1"));
  const std::string rest = split(read_file(workload), '\n').at(1);
  deploy(make_bundle({.targets = {"cpu"}, .workloads = {{"w", rest}}}).bytes);
  EXPECT_EQ(route_of([&] { neg(x); }), "generic");
}

TEST_F(Workload, HasPreparedCalls) {
  expect_served([&] {
    prepare_call("layer_norm", {x, Dims{67}, arg("out", y)}).launch();
    return y;
  });
}

TEST_F(Workload, HasTheKernelOfAnImplementationThatIsOnlyPrepared) {
  const tl::Kernel kernel("scale", scale);
  const Registration own = register_implementation(
      "neg", {.name = "neg.own",
              .vendors = {Device().vendor()},
              .kernel = [&](const Call& call, const tl::Launcher& launcher) {
                launcher.launch(kernel, {6}, call.tensor(0), *call.out, 335, -3);
              }});
  deploy(bundle_of([&] { prepare_call("neg", {x}); }));
  EXPECT_THAT(values_of(neg(filled(f32, {5, 67}, 1))), Each(-3));
}

TEST_F(Workload, HasTheProgramsOwnKernelsAndImplementations) {
  const tl::Kernel kernel("scale", scale);
  kernel.launch({6}, x, y, 335, 2);
  const Registration own = register_implementation(
      "neg", {.name = "neg.own",
              .vendors = {Device().vendor()},
              .kernel = [&](const Call& call, const tl::Launcher& launcher) {
                launcher.launch(kernel, {6}, call.tensor(0), *call.out, 335, -1);
              }});
  expect_served([&] {
    kernel.launch({6}, x, y, 335, 2);
    kernel.prepare({6}, y, y, 335, 3).launch();
    CompiledKernel(kernel.ttir(y, y, 335, 5), Device()).launch({6}, {y, y, 335});
    return neg(y);
  });
  EXPECT_THAT([&] { kernel.launch({6}, x, y, 335, 7); },
              Fails(ErrorCode::unavailable, "neither cached nor in a bundle for cpu:"));
  // The code relies on no promise, but one that is made must be kept.
  const Tensor odd = x.view({335}).slice(0, 1, 335);
  kernel.launch({6}, odd, y, 334, 2);
  EXPECT_EQ(y.at({0, 0}).to_double(), 2 * x.at({0, 1}).to_double());
  EXPECT_THAT(
      [&] { CompiledKernel(kernel.ttir(y, y, 335, 5), Device()).launch({6}, {odd, y, 334}); },
      Invalid("tt.divisibility = 16"));
}

TEST_F(Workload, HasAKernelForATargetThatLacksItsTypeToo) {
  const Tensor halves = filled(bf16, {64}, 3);
  const auto launch = [&] { tl::Kernel("scale", scale).launch({1}, halves, halves, 64, 2); };
  const std::string cpu = bundle_of(launch);
  const ScopedEnv narrow("GEMS_DISABLE_TYPES", "bf16,int64");
  deploy(bundle_of([] {}));
  launch();
  EXPECT_THAT(values_of(halves), Each(12));
  EXPECT_NE(read_file(folder.path() / "app.gems"), cpu);
}

TEST_F(Workload, DoesNotGrowWithSeedsOrFactors) {
  record_workload(workload.string());
  for (int step = 2; step < 50; ++step) {
    dropout(x);
    mul(x, 1.0 / step);
  }
  record_workload("");
  EXPECT_EQ(recorded_lines(), 2);
  softmax(x);
  EXPECT_EQ(recorded_lines(), 2);
}

TEST_F(Workload, ServesEachFunctionOnlyToItsOwnCalls) {
  deploy(bundle_of([&] { call("clamp", x, arg("min", 0)); }));
  EXPECT_EQ(route_of([&] { call("clamp", x, arg("min", 1)); }), "generic");
  EXPECT_THAT([&] { call("clamp", x, arg("max", 1)); }, Fails(ErrorCode::no_route, "gems bundle"));
}

TEST_F(Workload, ABuiltInKernelIsFoundByItsKeyWhateverItsText) {
  const auto launch = [&](std::string_view name, auto body) {
    tl::Kernel(tl::detail::BuiltinName{"scale", name}, body, tl::Overlap::any)
        .launch({6}, filled(f32, {335}, 1), y, 335, 2);
  };
  deploy(bundle_of([&] { launch("scale", scale); }));
  // As a later release might have it. The old code shows by its result.
  const auto later = +[](const tl::Ptr& x, const tl::Ptr& y, const tl::Index& count, int factor) {
    scale(x, y, count, factor + 1);
  };
  launch("scale", later);
  EXPECT_THAT(values_of(y), Each(2));
  forget_kernels();
  EXPECT_THAT([&] { launch("scale/2", later); }, Fails(ErrorCode::unavailable, "in a bundle"));
  const auto retyped = +[](const tl::Ptr& x, const tl::Ptr& y, const tl::Value& count, int factor) {
    scale(x, y, count, factor);
  };
  EXPECT_THAT([&] { launch("scale", retyped); }, Fails(ErrorCode::unavailable, "in a bundle"));
}

TEST_F(Workload, ALoadedBundleOutlivesItsFileAndABadOneChangesNothing) {
  const auto file = folder.write("later.gems", bundle_of([&] { tanh(x); }));
  deploy(encode_bundle({}));
  EXPECT_THAT([&] { tanh(x); }, Fails(ErrorCode::no_route, "in a bundle"));
  EXPECT_THAT([&] { load_bundle(workload.string()); }, Fails(ErrorCode::io, "is not a bundle"));
  load_bundle(file.string());
  std::filesystem::remove(file);
  std::vector<std::future<std::vector<double>>> threads(8);
  for (auto& each : threads) each = std::async([&] { return values_of(tanh(x)); });
  for (auto& each : threads) EXPECT_NEAR(each.get()[9], std::tanh(values_of(x)[9]), 1e-6);
  EXPECT_THAT(explain("tanh", {x}).bundles, ElementsAre(file.string()));
}

TEST_F(Workload, AFileThatCannotBeWrittenIsAnErrorOrOneWarning) {
  const std::string nowhere = folder.path() / "no/such/folder";
  EXPECT_THAT([&] { record_workload(nowhere); }, Fails(ErrorCode::io, "Cannot write"));
  const ScopedEnv record("GEMS_RECORD", nowhere);
  const CapturedLog log;
  EXPECT_THAT(values_of(mul(neg(filled(f32, {3}, 1)), 2)), Each(-2));
  EXPECT_THAT(log.messages(), ElementsAre(testing::HasSubstr("workload is incomplete")));
}

}  // namespace
}  // namespace gems::test
