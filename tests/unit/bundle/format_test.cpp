// A bundle's bytes, and how it tells kernels apart.

#include "runtime/kernel/bundle/format.h"

#include <fmt/format.h>

#include "runtime/kernel/digest.h"
#include "tests/support/sandbox.h"

namespace gems::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Bundle example() {
  KernelBinary binary;
  binary.name = "caf\xe9 \"\n\xff";
  binary.parameters = {{DType::bf16, true, 16}, {DType::i32}};
  binary.uses.bf16 = binary.adds_reals_atomically = true;
  binary.sites = {{report::Site::Kind::assertion,
                   "too large",
                   "k.py:3",
                   "k.py:9",
                   {{report::Operand::Format::real, 32, {4, 8}}}}};
  binary.scratch_bytes = 4096;
  binary.cost = 77;
  binary.threads = 128;
  binary.warp_size = 32;
  return {.release = "9.8.7",
          .kernels = {{"cuda:sm_80", "a/b/c", {16}, binary, "one code"},
                      {"cuda:sm_80", "a/b/d", {}, binary, "another"},
                      {"cuda:sm_90", "a/b/c", {}, binary, "one code"}},
          .plans = {{"cuda:sm_80", "a(f32[8])", true, {{"tile", 256}}}}};
}

auto refusal(const std::string& bytes) {
  return [=] { parse_bundle(bytes, "app.gems"); };
}

/// The example, with a part of its index replaced, and sealed again.
std::string edited(std::string_view part, std::string_view by) {
  const std::string bytes = encode_bundle(example());
  const std::size_t start = bytes.find("{\"kernels\"");
  const std::size_t end = bytes.find("one code");
  std::string index = bytes.substr(start, end - start);
  return seal_bundle(index.replace(index.find(part), part.size(), by), "one codeanother");
}

TEST(BundleFormat, KeepsEveryFieldAndStoresEqualCodeOnce) {
  const Bundle given = example();
  const std::string bytes = encode_bundle(given);
  EXPECT_EQ(bytes.find("one code"), bytes.rfind("one code"));
  const Bundle read = parse_bundle(bytes, "app.gems");
  EXPECT_EQ(read.release, "9.8.7");
  EXPECT_EQ(read.plans, given.plans);
  ASSERT_EQ(read.kernels.size(), 3);
  for (std::size_t i = 0; i < 3; ++i) {
    const auto fields = [&](const Bundle& bundle) {
      const BundledKernel& it = bundle.kernels[i];
      return std::tuple(it.target, it.key, it.relies_on, it.description.encode(), it.code);
    };
    EXPECT_EQ(fields(read), fields(given));
  }
}

TEST(BundleFormat, EveryCutIsCalledThat) {
  const std::string bytes = encode_bundle(example());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_THAT(refusal(bytes.substr(0, size)), Fails(ErrorCode::io, "'app.gems' is cut short"));
  }
  EXPECT_THAT(refusal(bytes + '\n'), Fails(ErrorCode::io, "its checksum is wrong"));
}

TEST(BundleFormat, EveryFlippedBitIsFound) {
  const std::string bytes = encode_bundle(example());
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 8);
    const char* cause = at < 8                ? "is not a bundle"
                        : at >= 16 && at < 32 ? "Copy it again"
                                              : "checksum";
    ASSERT_THAT(refusal(damaged), Fails(ErrorCode::io, cause)) << at;
  }
}

TEST(BundleFormat, ALaterFormatOrAnotherLaunchAbiIsRefused) {
  std::string later = encode_bundle(example()).substr(0, 100);
  later[8] = 2;
  EXPECT_THAT(refusal(later + digest_of(later)),
              Fails(ErrorCode::io, "has the format 2, and this release knows only 1. Upgrade"));
  EXPECT_THAT(refusal(edited(fmt::format("\"launch_abi\":{}", kLaunchAbi), "\"launch_abi\":0")),
              Fails(ErrorCode::io, "holds code for the launch ABI 0"));
}

TEST(BundleFormat, AMemberThatIsNotKnownIsPassedOver) {
  EXPECT_EQ(parse_bundle(edited("\"cost\"", "\"later\":[1],\"cost\""), "").kernels.size(), 3);
}

TEST(BundleFormat, AMalformedIndexIsRefusedByItsField) {
  const std::vector<std::array<std::string_view, 3>> cases{
      {"\"offset\":0", "\"offset\":16", "'offset' is not a whole number from 0 to 15"},
      {"\"size\":7", "\"size\":8", "'size' is not a whole number from 0 to 7"},
      {"\"cost\":77", "\"cost\":18446744073709551615", "'cost' is not"},
      {"\"cost\":77", "\"price\":77", "has no 'cost'"},
      {"[16]", "[0]", "'relies_on' is not"},
      {"\"divisibility\":16", "\"divisibility\":0", "'divisibility' is not"},
      {"\"i32\"", "\"i33\"", "'type' is not an element type"},
      {"[4,8]", "[1048576,1048576]", "'shape' is not that of a tile"},
      {"\"assertion\"", "\"jump\"", "'kind' is not one of"},
      {"\"a/b/c\"", R"("\u0100")", "'key' is not a text"},
      {"{\"tile\":256}", "[]", "'knobs' is not an object"},
      {"{", "[", "is not an object in JSON"}};
  for (const auto& [part, by, cause] : cases) {
    EXPECT_THAT(refusal(edited(part, by)), Fails(ErrorCode::io, std::string(cause))) << by;
  }
}

TEST(BundleFormat, HasALimitForNesting) {
  const auto nesting = [](int depth) {
    return edited("{",
                  "{\"more\":" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + ",");
  };
  EXPECT_EQ(parse_bundle(nesting(32), "app.gems").kernels.size(), 3);
  EXPECT_THAT(refusal(nesting(33)), Fails(ErrorCode::io, "it nests more than 32 deep"));
}

KernelIdentity identity_of(std::string_view parameters, std::string_view body = "") {
  return KernelIdentity(
      {fmt::format("module {{\n  tt.func public @\"k(%\"({}) {{{}\n}}}}", parameters, body)});
}

constexpr std::string_view kBy16 = " {tt.divisibility = 16 : i32}";

TEST(KernelIdentity, LeavesOutLocationsAndPromises) {
  const auto plain = identity_of("%x: !tt.ptr<f32>, %m: i32, %n: i32");
  const auto rich = identity_of(fmt::format(
      R"ttir(%x: !tt.ptr<f32> loc("50%)"("a.py":1:2)), %m: i32{}, %n: i32)ttir", kBy16));
  EXPECT_EQ(rich.key, plain.key);
  EXPECT_THAT(plain.promises, IsEmpty());
  EXPECT_THAT(rich.promises, ElementsAre(1, 16));
  EXPECT_NE(identity_of("%x: !tt.ptr<f16>, %m: i32, %n: i32").key, plain.key);
}

TEST(KernelIdentity, TakesOnlyCodeThatReliesOnNoMoreThanItPromises) {
  const auto kernel = identity_of(fmt::format("%m: i32, %n: i32{}", kBy16));
  EXPECT_TRUE(kernel.keeps({}));
  EXPECT_TRUE(kernel.keeps({1, 8}));
  EXPECT_TRUE(kernel.keeps({1, 16}));
  EXPECT_FALSE(kernel.keeps({1, 32}));
  EXPECT_FALSE(kernel.keeps({16}));
  EXPECT_FALSE(kernel.keeps({1, 1, 2}));
}

TEST(KernelIdentity, AHintThatIsNotPlainlyAParametersStaysInTheKey) {
  const std::string hinted = fmt::format(" %1 = arith.addi %n, %n{} : i32", kBy16);
  EXPECT_NE(identity_of("%n: i32", hinted).key,
            identity_of("%n: i32", " %1 = arith.addi %n, %n : i32").key);
  const auto broken = identity_of(fmt::format("%m: i32, // %\n %n: i32{}", kBy16));
  EXPECT_THAT(broken.promises, IsEmpty());
  EXPECT_NE(broken.key, identity_of("%m: i32, // %\n %n: i32").key);
}

}  // namespace
}  // namespace gems::test
