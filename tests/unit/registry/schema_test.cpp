#include "runtime/registry/schema.h"

#include "tests/support/sandbox.h"
#include "tests/support/tensors.h"

namespace gems::test {
namespace {

const Schema schema(
    R"(op(Tensor x, int[] shape, Tensor? w=None, float eps=1e-05, bool flag=False, )"
    R"(str mode="fast", *, ScalarType? dtype=None) -> Tensor)");
const Tensor x = Tensor::placeholder({2}, DType::f32);

TEST(Schema, AddsTheDefaults) {
  const std::vector<NamedArgument> arguments{x, 7};
  const BoundCall call = schema.bind(arguments);
  EXPECT_EQ(call.op, "op");
  EXPECT_EQ(to_string(call.tensor(0)), "f32[2]");
  EXPECT_EQ(call.integers(1), Dims{7});
  EXPECT_EQ(call.optional_tensor(2), nullptr);
  EXPECT_EQ(call.number(3).to_double(), 1e-5);
  EXPECT_FALSE(call.flag(4));
  EXPECT_EQ(call.text(5), "fast");
  EXPECT_EQ(call.optional_dtype(6), std::nullopt);
  EXPECT_EQ(call.out, nullptr);
}

TEST(Schema, PositionalArgumentsFillWhatIsNotNamed) {
  const Tensor w = x.view({2, 1});
  const Dims shape{2, 3};
  const std::vector<NamedArgument> arguments{x, w, arg("shape", shape), arg("dtype", "float16"),
                                             arg("out", x.view({1, 2}))};
  const BoundCall call = schema.bind(arguments);
  EXPECT_EQ(call.integers(1), shape);
  EXPECT_EQ(to_string(call.tensor(2)), "f32[2,1]");
  EXPECT_EQ(call.optional_dtype(6), DType::f16);
  EXPECT_EQ(to_string(*call.out), "f32[1,2]");
}

TEST(Schema, SaysWhatDoesNotFit) {
  const auto expect = [](const std::vector<NamedArgument>& arguments, const std::string& text) {
    EXPECT_THAT([&] { schema.bind(arguments); }, Fails(ErrorCode::usage, text));
  };
  expect({x}, "[op] 'shape' is missing. The signature is op(Tensor x,");
  expect({x, 1.0}, "'shape' must be a list of integers, not 1.0.");
  expect({1, 1}, "'x' must be a tensor, not 1.");
  expect({x, std::nullopt}, "not None");
  expect({x, 1, arg("flag", "yes")}, "'flag' must be true or false, not 'yes'.");
  expect({x, 1, arg("esp", 1)}, "no parameter 'esp'. Did you mean 'eps'?");
  expect({x, 1, arg("eps", 1), arg("eps", 2)}, "'eps' is given twice.");
  expect({x, 1, x, 1, true, "slow", DType::f16}, "one positional argument too many: f16.");
  expect({x, 1, arg("dtype", "f8")}, "Unknown element type 'f8'");
  expect({x, 1, arg("out", 3)}, "'out' must be a tensor");
}

TEST(Schema, TakesPyTorchsDefaultsAndNamespaces) {
  const Schema schema(
      "acme::pool(Tensor A, int[] size=[2, 3], int[] pad=[], str mode='a,b') -> Tensor");
  const std::vector<NamedArgument> arguments{arg("A", Tensor::placeholder({1}, DType::f32))};
  const BoundCall call = schema.bind(arguments);
  EXPECT_EQ(call.op, "acme::pool");
  EXPECT_THAT(call.integers(1), testing::ElementsAre(2, 3));
  EXPECT_THAT(call.integers(2), testing::IsEmpty());
  EXPECT_EQ(call.text(3), "a,b");
}

TEST(Schema, RefusesMalformedText) {
  for (const char* text : {"op", "op(Tensor x)", "(Tensor x) -> Tensor", "op(Matrix x) -> Tensor",
                           "op(Tensor) -> Tensor", "op(int n=many) -> Tensor",
                           "op(int[] d=[0,x]) -> Tensor", "op(str s='a) -> Tensor"}) {
    EXPECT_THAT([&] { Schema{text}.name(); }, Fails(ErrorCode::usage, "malformed")) << text;
  }
  EXPECT_THAT([] { Schema{"op(int n=0.5) -> Tensor"}.name(); }, Fails(ErrorCode::usage, "integer"));
}

}  // namespace
}  // namespace gems::test
