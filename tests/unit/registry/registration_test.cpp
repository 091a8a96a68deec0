// What a program adds to the registry, and how calls then find it.

#include <atomic>
#include <latch>
#include <nlohmann/json.hpp>
#include <thread>

#include "runtime/core/file.h"
#include "tests/unit/registry/fixture.h"

namespace gems::test {
namespace {

using testing::Each;
using testing::Not;

/// Sets every element of the result to `value`.
Implementation writing(std::string name, double value) {
  return {.name = std::move(name), .vendors = {"cpu"}, .run = [=](const Call& call) {
            call.out->assign(filled(call.out->dtype(), call.out->shape(), value));
          }};
}

void scale(const tl::Ptr& x, const tl::Ptr& y, const tl::Value& factor, const tl::Index& n) {
  const tl::Value i = tl::arange(64);
  tl::store(y + i, tl::load(x + i, i < n) * factor, i < n);
}

/// For a contiguous f32 tensor of up to 64 elements, and a number.
void launch_scale(const Call& call, const tl::Launcher& launcher) {
  launcher.launch(tl::Kernel("scale", scale), {1}, call.tensor(0), *call.out,
                  static_cast<float>(call.number(1).to_double()), call.out->numel());
}

Result like_input(const Call& call) { return {call.tensor(0).shape(), call.tensor(0).dtype()}; }

double first(const Tensor& tensor) { return values_of(tensor).at(0); }

TEST(Registration, AHeldHandleFollowsScopes) {
  const OperatorHandle handle("mul");
  const Tensor x = filled(f32, {3}, 5);
  const auto both = [&] { return std::vector{first(handle({x, 2})[0]), first(mul(x, 2))}; };
  EXPECT_THAT(both(), Each(10));
  {
    Registration outer = register_implementation("mul", writing("outer", 1));
    EXPECT_THAT(both(), Each(1));
    {
      const Registration inner = register_implementation("mul", writing("inner", 2));
      EXPECT_THAT(both(), Each(2));
    }
    EXPECT_THAT(both(), Each(1));
    outer = register_implementation("mul", writing("replacement", 3));
    EXPECT_THAT(find_operator("mul").implementations, Not(testing::Contains("outer")));
  }
  EXPECT_THAT(both(), Each(10));
}

TEST(Registration, ThePredicateIsAskedOnEveryCall) {
  int asked = 0;
  Implementation moody = writing("moody", -1);
  moody.declines = [&](const Call&) -> Reason {
    return ++asked % 3 == 0 ? "" : "it is call " + std::to_string(asked);
  };
  const auto registration = register_implementation("mul", moody);
  const Tensor x = filled(f32, {3}, 5);
  std::vector<double> results(6);
  for (double& result : results) result = first(mul(x, 2));
  EXPECT_THAT(results, ElementsAre(10, 10, -1, 10, 10, -1));
  EXPECT_THAT(rejections(explain("mul", {x, 2})), ElementsAre("moody: it is call 7"));
}

TEST(Registration, APredicateMayCallOperators) {
  const Tensor other = filled(f32, {3}, 1);
  Implementation busy = writing("busy", -1);
  busy.declines = [&](const Call&) {
    for (int number = 0; number < 2000; ++number) add(other, number);  // Pushes out every memo.
    return "it was busy";
  };
  const auto registration = register_implementation("mul", busy);
  for (int turn = 0; turn < 3; ++turn) EXPECT_EQ(first(mul(filled(f32, {3}, turn), 2)), 2 * turn);
}

TEST(Registration, NextReachesEachLaterCandidateAndCountsOnce) {
  const auto adding = [](std::string name, double amount) {
    return register_implementation(
        "sum", {.name = std::move(name), .vendors = {"cpu"}, .run = [=](const Call& call) {
                  call.next();
                  call.out->set({0}, call.out->at({0}).to_double() * 10 + amount);
                }});
  };
  const Registration inner = adding("inner", 1);
  Implementation unwilling = writing("unwilling", -1);
  unwilling.declines = [](const Call&) { return "never"; };
  const Registration middle = register_implementation("sum", unwilling);
  const Registration outer = adding("outer", 2);
  EXPECT_EQ(route_of([] { EXPECT_EQ(first(sum(filled(f32, {3}, 1))), 312); }), "vendor");
}

TEST(Registration, CallingItselfOrPassingOnTooEarlyIsAnError) {
  const Tensor x = filled(f32, {3}, 1);
  Registration registration = register_implementation(
      "silu", {.name = "loop", .vendors = {"cpu"}, .run = [&](const Call&) { silu(x); }});
  EXPECT_THAT([&] { silu(x); }, Fails(ErrorCode::usage, "use Call::next"));
  Implementation hasty = writing("hasty", 0);
  hasty.declines = [](const Call& call) {
    call.next();
    return Reason();
  };
  registration = register_implementation("silu", hasty);
  EXPECT_THAT([&] { silu(x); }, Fails(ErrorCode::usage, "that is serving a call"));
  registration =
      register_implementation("silu", {.name = "divert", .vendors = {"cpu"}, .run = [&](Call call) {
                                         call.out = &x;
                                         call.next();
                                       }});
  EXPECT_THAT([&] { silu(x); }, Fails(ErrorCode::usage, "passes a call on as it came"));
}

TEST(Registration, ATileKernelServesEveryVendorOfItsKey) {
  const auto registration = register_implementation(
      "add", {.name = "scaled", .dispatch_key = "CUDA", .kernel = launch_scale});
  const Tensor x = filled(f32, {5}, 3).to(acme());
  EXPECT_EQ(route_of([&] { EXPECT_THAT(values_of(add(x, 7)), Each(21)); }), "key");
  EXPECT_EQ(explain("add", {Tensor::placeholder({5}, f32), 7}, {"metax"}).implementation, "scaled");
  EXPECT_EQ(first(add(x.to(Device()), 7)), 10);
}

TEST(Registration, ATtirKernelRunsOrDeclinesIfItCannotBeHad) {
  const std::string ttir = read_file("tests/ttir/add.ttir");
  const auto registration = register_implementation(
      "mul", {.name = "adds",
              .vendors = {"cpu"},
              .kernel = [&](const Call& call, const tl::Launcher& launcher) {
                launcher.launch(ttir, {1},
                                {call.tensor(0), call.tensor(1), *call.out, call.out->numel()});
              }});
  const Tensor x = filled(f32, {16}, 3);
  {
    const CapturedLog quiet;
    const ScopedEnv off("GEMS_JIT", "off");
    EXPECT_THAT(rejections(explain("mul", {x, x})),
                testing::Contains(HasSubstr("adds: its kernel is not cached")));
    EXPECT_EQ(first(mul(x, x)), 9);
  }
  EXPECT_EQ(route_of([&] { EXPECT_THAT(values_of(mul(x, x)), Each(6)); }), "vendor");
}

TEST(Registration, AKernelThatHoldsATypeThatTheDeviceLacksDeclines) {
  const KernelFunction in_ttir = [](const Call&, const tl::Launcher& launcher) {
    launcher.launch("tt.func @wide(%n: i64) { tt.return }", {1}, {1});
  };
  const KernelFunction in_cpp = [](const Call& call, const tl::Launcher& launcher) {
    launcher.launch(tl::Kernel("scale", scale), {1}, call.tensor(0), *call.out, 2.0, 1);
  };
  const auto a =
      register_implementation("add", {.name = "a", .vendors = {"acme"}, .kernel = in_ttir});
  const auto b =
      register_implementation("add", {.name = "b", .vendors = {"acme"}, .kernel = in_cpp});
  const Tensor x = filled(f32, {1}, 3).to(acme());
  EXPECT_THAT(rejections(explain("add", {x, 1})),
              ElementsAre("b: its kernel uses f64, which the device does not have",
                          "a: its kernel uses i64, which apu:0 does not have"));
  EXPECT_EQ(route_of([&] { EXPECT_EQ(first(add(x, 1)), 4); }), "generic");

  define_operator(
      {.schema = "wide(Tensor input) -> Tensor", .prepare = like_input, .generic = in_cpp});
  const CapturedLog quiet;
  EXPECT_EQ(explain("wide", {x}).route, Route::host);
  EXPECT_EQ(route_of([&] { EXPECT_EQ(first(call("wide", x)[0]), 6); }), "host");
}

TEST(Registration, FunctionsLiveUntilTheirLastCallEnds) {
  std::latch entered(1);
  std::latch may_leave(1);
  auto state = std::make_shared<int>(7);
  const std::weak_ptr<int> watch = state;
  Registration registration = register_implementation(
      "silu",
      {.name = "slow", .vendors = {"cpu"}, .run = [&, state = std::move(state)](const Call& call) {
         entered.count_down();
         may_leave.wait();
         call.out->set({0}, *state);
       }});
  std::thread caller([] { EXPECT_EQ(first(silu(filled(f32, {1}, 0))), 7); });
  entered.wait();
  registration = {};
  EXPECT_FALSE(watch.expired());
  EXPECT_EQ(first(silu(filled(f32, {1}, 0))), 0);
  may_leave.count_down();
  caller.join();
  EXPECT_TRUE(watch.expired());
}

TEST(Registration, AQueuedCallKeepsTheCandidatesThatItFound) {
  std::latch may_start(1);
  const auto gate = register_implementation(
      "silu", {.name = "gate", .vendors = {"cpu"}, .run = [&](const Call&) { may_start.wait(); }});
  const Tensor x = filled(f32, {1}, 5);
  const Tensor four = filled(f32, {1}, 4);
  const StreamScope scope{Stream(Device())};
  silu(x);
  const Tensor before = mul(x, 2);
  Registration registration = register_implementation(
      "mul", {.name = "four", .vendors = {"cpu"}, .run = [&](const Call& call) {
                call.out->assign(four);
              }});
  const Tensor during = mul(x, 2);
  registration = {};
  may_start.count_down();
  EXPECT_THAT((std::vector{first(before), first(during)}), ElementsAre(10, 4));
}

TEST(Registration, IsSafeWhileOtherThreadsDispatch) {
  std::atomic<bool> done = false;
  std::atomic<int> overridden = 0;
  std::atomic<int> generic = 0;
  std::vector<std::jthread> callers(3);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      const Tensor x = filled(f32, {2}, 5);
      while (!done) {
        const std::vector<double> y = values_of(call("mul", x, 2)[0]);
        EXPECT_THAT(y, testing::AnyOf(Each(10), Each(-1)));
        ++(y[0] == 10 ? generic : overridden);
      }
    });
  }
  for (int turn = 0; turn < 200 || overridden < 200 || generic < 200; ++turn) {
    if (turn < 50)
      define_operator(
          {.schema = "op" + std::to_string(turn) + "() -> Tensor", .prepare = like_input});
    std::this_thread::yield();
    const auto registration = register_implementation("mul", writing("fleeting", -1));
    std::this_thread::yield();
  }
  done = true;
}

TEST(Counters, LoseNoCallOfThreadsThatComeAndGo) {
  const Tensor x = filled(f32, {2}, 5);
  const std::uint64_t before = stats().calls(Route::generic);
  for (int round = 0; round < 3; ++round) {
    std::vector<std::jthread> callers(4);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int turn = 0; turn < 1000; ++turn) mul(x, 2);
      });
    }
  }
  EXPECT_EQ(stats().calls(Route::generic), before + 12'000);
}

TEST(NewOperator, TakesEveryRouteThatItHas) {
  define_operator({.schema = "scale(Tensor input, float factor=2.0) -> Tensor",
                   .prepare = like_input,
                   .generic = launch_scale,
                   .reference = [](const Call& call) {
                     call.out->set({0},
                                   call.tensor(0).at({0}).to_double() * call.number(1).to_double());
                   }});
  const CapturedLog quiet;
  const Tensor x = filled(f32, {1}, 3);
  EXPECT_EQ(route_of([&] { EXPECT_EQ(first(call("scale", x)[0]), 6); }), "generic");
  EXPECT_THAT(trace("scale", {x}), ElementsAre(HasSubstr("arith.mulf")));
  call("scale", x, arg("factor", 5), arg("out", x));
  EXPECT_EQ(first(x), 15);
  const ScopedEnv lacking("GEMS_DISABLE_TYPES", "fp64");
  EXPECT_EQ(route_of([] { EXPECT_EQ(first(call("scale", filled(f64, {1}, 0.1))[0]), 0.2); }),
            "reference");
}

TEST(NewOperator, WithNothingThatAcceptsHasNoRoute) {
  define_operator({.schema = "lonely(Tensor input) -> Tensor", .prepare = like_input});
  const CapturedLog quiet;
  const Tensor x = filled(f32, {1}, 3);
  const std::string message =
      "[lonely] lonely has no generic kernel, and nothing for cpu:0 accepts the call";
  EXPECT_EQ(route_of([&] {
              EXPECT_THAT([&] { call("lonely", x); }, Fails(ErrorCode::no_route, message));
            }),
            "none");
  for (const Tensor& input : {x, x.to(acme())}) {
    EXPECT_EQ(explain("lonely", {input}).route, Route::none);
    EXPECT_THAT(explain("lonely", {input}).obstacle, HasSubstr(message));
  }

  const auto registration = register_implementation("lonely", writing("friend", 8));
  EXPECT_EQ(explain("lonely", {x.to(acme())}).implementation, "friend");
  EXPECT_EQ(route_of([&] { EXPECT_EQ(first(call("lonely", x.to(acme()))[0]), 8); }), "host");
}

TEST(NewOperator, NeverSeesAnEmptyInput) {
  define_operator({.schema = "total(Tensor input) -> Tensor",
                   .prepare = [](const Call&) { return Result{{}, f32}; }});
  EXPECT_THAT([] { call("total", Tensor::empty({0}, f32)); }, Invalid("f32[0] is empty"));
}

TEST(NewOperator, MistakesAreReportedAndDefineNothing) {
  const std::size_t count = operators().size();
  const auto refused = [](const char* schema, const std::string& cause) {
    EXPECT_THAT([&] { define_operator({.schema = schema, .prepare = like_input}); },
                Fails(ErrorCode::usage, cause));
  };
  refused("mul(Tensor input) -> Tensor", "defined already");
  refused("", "malformed");
  refused("my op(Tensor input) -> Tensor", "lower-case letters");
  refused("twice(Tensor a, int a) -> Tensor", "'a' is taken");
  refused("odd(Tensor out) -> Tensor", "'out' is taken");
  EXPECT_THAT([] { define_operator({.schema = "bare(Tensor x) -> Tensor"}); },
              Fails(ErrorCode::usage, "to prepare"));
  EXPECT_EQ(operators().size(), count);
}

TEST(Tuning, TheMostSpecificTableSetsAGenericKernelsTiles) {
  const auto kernel = [](const char* op, const char* target) {
    const Tensor x = Tensor::placeholder({512, 512}, f32);
    return trace(op, std::vector<NamedArgument>(std::string_view(op) == "matmul" ? 2 : 1, x),
                 target)
        .at(0);
  };
  EXPECT_THAT(kernel("gelu", "cpu"), HasSubstr("1x4096xf32"));
  EXPECT_THAT(kernel("gelu", "acme:x86-64-v3"), HasSubstr("1x256xf32"));
  EXPECT_THAT(kernel("gelu", "acme:x86-64-v2"), HasSubstr("1x128xf32"));
  EXPECT_THAT(kernel("matmul", "acme"), HasSubstr("tensor<256x32xf32> * tensor<32x256xf32>"));

  const Tensor a = random_tensor({70, 300}, f32);
  EXPECT_EQ(values_of(gelu(a.to(acme()))), values_of(gelu(a)));
  EXPECT_THAT(
      values_of(matmul(a.to(acme()), a.to(acme()).transpose(0, 1))),
      testing::Pointwise(testing::DoubleNear(1e-3), values_of(matmul(a, a.transpose(0, 1)))));
}

TEST(Tuning, AnImplementationReadsItsOwnTable) {
  Implementation tuned = writing("mul.tuned", 0);
  tuned.vendors = {"acme", "cpu"};
  tuned.declines = [](const Call& call) { return std::to_string(call.tuning("WARPS", 1)); };
  const auto registration = register_implementation("mul", tuned);
  const auto warps = [](const Where& where) {
    return explain("mul", {Tensor::placeholder({2}, f32), 2}, where).rejected.at(0).reason;
  };
  EXPECT_EQ(warps({"cpu"}), "1");
  EXPECT_EQ(warps({"acme", "x86-64"}), "6");
  EXPECT_EQ(warps({"acme", "x86-64-v2"}), "3");
}

TEST(Tuning, TyposAreReportedLikeThoseOfTheUnusedList) {
  EXPECT_THAT(
      start_up_log,
      testing::UnorderedElementsAre(
          HasSubstr("tuning.toml' gives matmul block_m = 48, but that must be a power of two"),
          HasSubstr("block_z = 16, but its keys are block_m, block_n, block_k"),
          HasSubstr("has a table for 'sofmax', which is no operator or override. Did you "
                    "mean 'softmax'?"),
          HasSubstr("has a table for 'mul.tuned'"),
          HasSubstr("has tables for the arch 'x86_64*', but the archs are x86-64, "),
          "[vendor] acme lists as unused 'layernorm', which is no operator. Did you mean "
          "'layer_norm'?"));
}

TEST(Recorder, KeepsEachCallAndWritesAChromeTrace) {
  const CapturedLog quiet;
  const Tensor x = filled(f32, {2, 3}, 1);
  const Tensor wide = filled(f64, {3}, 1).to(acme());
  add(x, x);
  const CallRecorder recorder(4);
  add(x, x);
  std::thread([&] { copy(x); }).join();
  sum(wide);
  EXPECT_THAT([&] { silu_out(wide, x); }, Invalid("Move them to one device"));
  add(x, 1);

  const std::vector<CallRecord> records = recorder.records();
  std::vector<std::string> lines;
  for (const CallRecord& r : records) {
    lines.push_back(r.op + " " + r.inputs.back() + " " + r.output + " " + r.device.id() + " " +
                    std::string(to_string(r.route)) + " " + r.implementation);
    EXPECT_GT(r.seconds, 0);
  }
  ASSERT_THAT(lines, ElementsAre("add f32[2,3] f32[2,3] cpu:0 generic add.generic",
                                 "copy f32[2,3] f32[2,3] cpu:0 vendor copy.cpu",
                                 "sum f64[3] f64[] apu:0 host sum.host",
                                 "silu f32[2,3] f64[3] apu:0 none "));
  EXPECT_GE(records[1].start, records[0].start + records[0].seconds);
  EXPECT_NE(records[1].thread, records[0].thread);
  EXPECT_EQ(recorder.dropped(), 1);

  const auto events = nlohmann::json::parse(recorder.chrome_trace()).at("traceEvents");
  ASSERT_EQ(events.size(), 4);
  EXPECT_EQ(events[2]["ph"], "X");
  EXPECT_EQ(events[2]["name"], "sum");
  EXPECT_EQ(events[2]["args"]["route"], "host");
  EXPECT_EQ(events[2]["dur"], 1e6 * records[2].seconds);
  EXPECT_TRUE(nlohmann::json::parse(CallRecorder().chrome_trace()).at("traceEvents").empty());
}

}  // namespace
}  // namespace gems::test
