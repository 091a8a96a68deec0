// The compilers, operators and implementations that plug-ins bring.

#include <algorithm>

#include "runtime/kernel/survey.h"
#include "tests/unit/device/fixture.h"

namespace gems::test {
namespace {

/// The text of each request.
std::vector<std::string> compiled;

gems_status compile_to_a_note(const gems_compile_request* request) {
  compiled.emplace_back(request->ttir);
  const std::string code = std::string(request->symbol) + " for " + request->arch;
  request->emit(request, code.data(), code.size());
  return GEMS_OK;
}

gems_compiler own_compiler(
    const char* identity, gems_status (*compile)(const gems_compile_request*) = compile_to_a_note) {
  return {.size = sizeof(gems_compiler), .identity = identity, .compile = compile};
}

float* floats(const gems_view& view) { return static_cast<float*>(mock::behind(view.data)); }

/// Sets a dense result to the number that `user` points to.
gems_status fill_result(void* user, const gems_call* call) {
  std::fill_n(floats(*call->out), call->out->shape[0], *static_cast<float*>(user));
  return GEMS_OK;
}

gems_implementation filling(const char* op, const char* name, float& value) {
  return {.size = sizeof(gems_implementation),
          .op = op,
          .name = name,
          .user = &value,
          .run = fill_result};
}

TEST(PlugInCompiler, GivesItsCodeToTheDriverAndIsCachedByIdentityAndArch) {
  if (!is_alone()) return;
  const Vendors vendors;
  mock::Board& board = vendors.add("own", "toy");
  const auto compiles = [&](const char* identity, const std::string& arch, std::size_t times) {
    return succeeds_in_child([&] {
      board.compiler = own_compiler(identity);
      board.chips[0].arch = arch;
      const Tensor x = four(1, Device::open("own"));
      CompiledKernel(add_ttir(), x.device()).launch({3, 2}, {x, x, x, 4});
      const auto& [symbol, code, grid, arguments] = board.launches.at(0);
      const auto address = reinterpret_cast<std::uintptr_t>(x.data());
      EXPECT_EQ(code, symbol + " for " + arch);
      EXPECT_THAT(grid, ElementsAre(3, 2, 1));
      EXPECT_EQ(arguments, std::vector<std::uint64_t>({address, address, address, 4}));
      EXPECT_EQ(compiled, std::vector(times, add_ttir()));
      return !testing::Test::HasFailure();
    });
  };
  EXPECT_TRUE(compiles("1.0", "m1", 1));
  EXPECT_TRUE(compiles("1.0", "m1", 0));
  EXPECT_TRUE(compiles("1.1", "m1", 1));
  EXPECT_TRUE(compiles("1.0", "m2", 1));
}

TEST(PlugInCompiler, SeesOnlyWellFormedKernelsOfTheDevicesTypes) {
  if (!is_alone()) return;
  const Vendors vendors;
  vendors.add("own", "toy", "fp64 = false\nbf16 = false\nint64 = false").compiler =
      own_compiler("1.0");
  const Device device = Device::open("own");
  EXPECT_THAT(error_of([&] { CompiledKernel("tt.func @", device).name(); }),
              HasSubstr("compile_failed: "));
  EXPECT_EQ(
      error_of([&] {
        CompiledKernel("tt.func public @wide(%p: !tt.ptr<f64>) {\ntt.return\n}", device).name();
      }),
      "invalid_argument: [wide] The kernel uses f64, which toy:0 does not have. Use another "
      "type.");
  EXPECT_THAT(compiled, IsEmpty());

  for (const DType type : {f32, bf16}) {
    const Tensor x = Tensor::empty({8, 8}, type, device);
    amax(matmul(softmax(gelu(add(x, 0.1))), layer_norm(x, {8})));
  }
  EXPECT_EQ(compiled.size(), 12);
  for (const std::string& ttir : compiled) {
    for (const char* type : {"f64", "bf16", "i64"}) {
      EXPECT_EQ(ttir.find(type), std::string::npos) << ttir;
    }
  }
}

TEST(PlugInCompiler, ThatFailsIsAnErrorAndOneThatIsMissingAFallback) {
  if (!is_alone()) return;
  const Vendors vendors;
  vendors.add("failing", "toy").compiler = own_compiler("1.0", [](const gems_compile_request*) {
    return mock::host().fail(GEMS_COMPILE_FAILED, "too many registers");
  });
  vendors.add("idle", "toy").compiler =
      own_compiler("1.0", [](const gems_compile_request*) -> gems_status { return GEMS_OK; });
  vendors.add("astray", "toy").compiler.target = "abacus";
  vendors.add("none", "toy").plugin.compiler = nullptr;
  gems_driver& native = vendors.add("native", "toy").driver;
  native.load_kernel = nullptr;
  native.unload_kernel = nullptr;
  native.launch = nullptr;

  const auto error_on = [](const char* vendor) {
    return error_of([&] { add(four(1, Device::open(vendor)), 2); });
  };
  EXPECT_EQ(error_on("failing"),
            "compile_failed: [compile] The compiler of failing failed: too many registers.");
  EXPECT_THAT(error_on("idle"),
              HasSubstr("compile_failed: [compile] The compiler of idle gave no code for "));
  EXPECT_THAT(error_on("astray"),
              HasSubstr("unavailable: [compile] The plug-in '" + vendors.plugin("astray").string() +
                        "' names the target 'abacus'. No vendor or device is called 'abacus'."));

  for (const auto& [vendor, cause] :
       {std::pair("none", "the plug-in of none brings no compiler"),
        std::pair("native", "the driver of native runs no kernels")}) {
    const CapturedLog log;
    const Tensor x = four(1, Device::open(vendor));
    EXPECT_EQ(route_of([&] { add_out(x, x, 2); }), "reference");
    EXPECT_THAT(values_of(x), Each(3));
    EXPECT_THAT(log.messages(), ElementsAre(HasSubstr(cause)));
    EXPECT_EQ(to_string(explain("add", {x, 2}).route), "reference");
    EXPECT_THAT(error_of([&] { CompiledKernel(add_ttir(), x.device()).name(); }), HasSubstr(cause));
  }
}

gems_status like_the_input(void* /*user*/, const gems_call* call, gems_result* result) {
  const gems_view& input = call->arguments[0].tensor;
  if (input.rank != 1) return mock::host().fail(GEMS_INVALID_ARGUMENT, "it takes a vector");
  result->dtype = input.dtype;
  result->rank = 1;
  result->shape[0] = input.shape[0];
  return GEMS_OK;
}

gems_status add_to_itself(void* /*user*/, const gems_call* call) {
  const std::array<std::int64_t, 3> grid{1, 1, 1};
  const std::array values{call->arguments[0], call->arguments[0],
                          gems_value{.kind = GEMS_KIND_TENSOR, .tensor = *call->out},
                          gems_value{.kind = GEMS_KIND_INTEGER, .integer = call->out->shape[0]}};
  return call->launch(call, add_ttir().c_str(), grid.data(), values.data(), values.size());
}

TEST(PlugInOperators, ServeTheirVendorAndABadOneCostsOnlyItself) {
  if (!is_alone()) return;
  const Vendors vendors;
  float seven = 7;
  const gems_operator twice{.size = sizeof twice,
                            .schema = "twice(Tensor input) -> Tensor",
                            .prepare = like_the_input,
                            .generic = add_to_itself};
  gems_implementation vectors = filling("silu", "silu.vectors", seven);
  vectors.declines = [](void*, const gems_call* call) {
    return call->out->rank == 1 ? nullptr : "it takes only vectors";
  };
  const gems_implementation unknown = filling("sofmax", "softmax.typo", seven);
  const std::array<const gems_operator*, 2> operators{&twice};
  const std::array<const gems_implementation*, 3> implementations{&unknown, &vectors};
  gems_plugin& plugin = vendors.add("acme", "toy").plugin;
  plugin.operators = operators.data();
  plugin.implementations = implementations.data();
  vendors.add("other", "toy");

  const CapturedLog log;
  const Tensor x = four(64, Device::open("acme"));
  EXPECT_EQ(route_of([&] { EXPECT_THAT(values_of(silu(x)), Each(7)); }), "vendor");
  EXPECT_THAT(values_of(silu(x.view({2, 2}))), Each(64));
  EXPECT_EQ(explain("silu", {x.view({2, 2})}).rejected.at(0).reason, "it takes only vectors");
  EXPECT_THAT(values_of(silu(x.to(Device::open("other")))), Each(64));
  for (const Device device : devices()) {
    EXPECT_THAT(values_of(call("twice", x.to(device)).at(0)), Each(128));
  }
  EXPECT_EQ(error_of([&] { call("twice", x.view({2, 2})); }),
            "invalid_argument: [twice] Its check failed: it takes a vector.");
  EXPECT_THAT(log.messages(),
              ElementsAre("[vendors] Part of the plug-in '" + vendors.plugin("acme").string() +
                          "' is ignored. There is no operator 'sofmax'. Did you mean 'softmax'? "
                          "`gems ops` lists them."));
}

TEST(PlugInOperators, MayBeAllThatAPlugInForTheCpuBrings) {
  if (!is_alone()) return;
  const Vendors vendors;
  float seven = 7;
  float eight = 8;
  const std::array<const char*, 2> for_the_cpu{"cpu"};
  const gems_implementation by_record = filling("silu", "silu.fast", seven);
  gems_implementation by_list = filling("gelu", "gelu.fast", eight);
  by_list.vendors = for_the_cpu.data();
  const std::array<const gems_implementation*, 4> lists{&by_record, nullptr, &by_list};
  const gems_plugin bare{.size = sizeof bare, .abi = GEMS_PLUGIN_ABI};
  (vendors.add("cpu", "cpu").plugin = bare).implementations = lists.data();
  (vendors.add("library", "none").plugin = bare).implementations = &lists[2];
  vendors.add("acme", "toy", "unused = 'silu'");

  const CapturedLog log;
  EXPECT_THAT(values_of(silu(four(64))), Each(7));
  EXPECT_THAT(values_of(gelu(four(64))), Each(8));
  EXPECT_EQ(route_of([] { EXPECT_THAT(values_of(add(four(1), 2)), Each(3)); }), "generic");
  EXPECT_THAT(log.messages(), IsEmpty());
  // The route `host` leads to the CPU's best.
  EXPECT_THAT(values_of(silu(four(64, Device::open("acme")))), Each(7));
  for (const VendorSurvey& each : survey().vendors) {
    EXPECT_TRUE(each.vendor != "library" || each.health == Health::working) << each.failure;
  }
}

}  // namespace
}  // namespace gems::test
