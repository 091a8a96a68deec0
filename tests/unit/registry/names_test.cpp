// An implementation's name is data, whatever it holds. An operator's must be plain.

#include <nlohmann/json.hpp>

#include "runtime/registry/schema.h"
#include "tests/support/names.h"
#include "tests/unit/registry/fixture.h"

namespace gems::test {
namespace {

Implementation giving_seven(const std::string& name) {
  return {.name = name, .vendors = {"cpu"}, .run = [](const Call& call) {
            call.out->assign(filled(f32, call.out->shape(), 7));
          }};
}

TEST(OddNames, OfImplementationsComeBackInExplanationsAndTraces) {
  const Registration registration = register_implementation("mul", giving_seven(odd_name));
  const Tensor x = filled(f32, {1}, 5);
  EXPECT_EQ(explain("mul", {x, 2}).implementation, odd_name);
  const CallRecorder recorder;
  EXPECT_THAT(values_of(mul(x, 2)), ElementsAre(7));
  const auto trace = nlohmann::json::parse(recorder.chrome_trace());
  EXPECT_EQ(trace["traceEvents"][0]["args"]["implementation"], odd_name_in_json);

  set_operator_filter({.exclude = {odd_name}});
  EXPECT_THAT(values_of(mul(x, 2)), ElementsAre(10));
  set_operator_filter({});
}

TEST(OddNames, OfOperatorsAreRefused) {
  for (const std::string name :
       {"../up", "a/b", "a.b", "a b", "a\"", "a\nb", "%s", "{}", "é", "\xff"}) {
    EXPECT_THAT([&] { Schema(name + "(Tensor x) -> Tensor"); },
                Fails(ErrorCode::usage, "An operator's name must be lower-case letters"));
  }
}

TEST(Filter, TakesNamesAsAFileHasThem) {
  set_operator_filter({.exclude = {"\xef\xbb\xbfMul \r"}});
  EXPECT_EQ(explain("mul", {filled(f32, {1}, 5), 2}).route, Route::reference);
  set_operator_filter({});
  for (const char* name : {"aten::softmax", "torch.nn.functional.softmax"}) {
    EXPECT_THAT([&] { set_operator_filter({.only = {name}}); },
                Fails(ErrorCode::usage, "Did you mean 'softmax'?"));
  }
}

TEST(Limit, OfAnOperatorsName) {
  const auto named = [](std::size_t length) {
    return std::string(length, 'f') + "(Tensor x) -> Tensor";
  };
  EXPECT_EQ(Schema(named(255)).name().size(), 255);
  EXPECT_THAT([&] { Schema(named(256)).name(); },
              Fails(ErrorCode::usage, "The name has 256 characters, and the limit is 255"));
}

TEST(Limit, OfASchema) {
  std::string text = "f(Tensor x";
  for (int i = 0; i < 1000; ++i) text += ", int p" + std::to_string(i) + "=1";
  constexpr std::string_view kEnd = ") -> Tensor";
  text.resize(16384 - kEnd.size(), ' ');
  EXPECT_EQ(Schema(text + std::string(kEnd)).parameters().size(), 1001);
  EXPECT_THAT(
      [&] { Schema(text + ' ' + std::string(kEnd)).name(); },
      Fails(ErrorCode::usage, "[f] The schema has 16385 characters, and the limit is 16384"));
}

}  // namespace
}  // namespace gems::test
