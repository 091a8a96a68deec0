// Mistakes in a kernel's source are refused while it is traced, with their file and line.

#include <fmt/format.h>

#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

using tl::Value;
using tl::Values;

/// `mistake` is given a pointer to f32 and a tile of 4 integers. It must stand on the call's line.
void refused(const char* why, const std::function<void(Value p, Value i)>& mistake,
             tl::Location at = tl::Location::current()) {
  const auto tracing = [&] {
    ttir_of([&](const Value& p) { mistake(p, tl::arange(4)); }, filled(f32, 4));
  };
  const std::string place = fmt::format("[test] {}:{}: ", at.file_name(), at.line());
  EXPECT_THAT(tracing, Fails(ErrorCode::invalid_argument, place)) << why;
  EXPECT_THAT(tracing, Fails(ErrorCode::invalid_argument, why));
}

// NOLINTBEGIN(performance-unnecessary-value-param): each mistake has to fit one line.

TEST(Misuse, OfShapes) {
  refused("powers of two, not [3]", [](auto, auto) { tl::arange(3); });
  refused("powers of two, not [0]", [](auto, auto) { tl::full({0}, 1, f32); });
  refused("[4] does not broadcast to [8]", [](auto, auto i) { i + tl::arange(8); });
  refused("[4] cannot become [2,4]", [](auto, auto i) { tl::reshape(i, {2, 4}); });
  refused("rank 1 has no axis 1", [](auto, auto i) { tl::sum(i, 1); });
  refused("rank 1 has no axis -2", [](auto, auto i) { tl::trans(i); });
  refused("an MxK and a KxN tile", [](auto, auto i) { tl::dot(i, i, 0); });
  refused("The grid has no axis 3", [](auto, auto) { tl::program_id(3); });
  refused("at most 1048576 elements", [](auto, auto) { tl::arange(1L << 32); });
  refused("at most 1048576 elements", [](auto, auto) { tl::full({2048, 1024}, 1, f32); });
}

TEST(Misuse, OfRearrangements) {
  refused("do not fit i32", [](auto, auto) { tl::arange(1L << 32, (1L << 32) + 4); });
  refused("does not name each axis of [4]", [](auto, auto i) { tl::permute(i, {0, 0}); });
  refused("does not have size 1", [](auto, auto i) { tl::squeeze(i, 0); });
  refused("a last size of 2, not [4]", [](auto, auto i) { tl::split(i); });
  refused("one shape, not [4] and [8]", [](auto, auto i) { tl::cat(i, tl::arange(8), 0); });
  refused("an index of one rank", [](auto, auto i) { tl::gather(i, 0, 0); });
  refused("must be an integer, not f32", [](auto, auto i) { tl::gather(i, i * 0.5, 0); });
  refused("a power of two up to 4, not 3", [](auto, auto i) { tl::topk(i, 3); });
  refused("powers of two, not [5]", [](auto, auto i) { tl::histogram(i, 5); });
}

TEST(Misuse, OfScaledProducts) {
  const auto tile = [](DType type) { return tl::full({32, 32}, 1, type); };
  refused("of f32", [&](auto, auto) { tl::dot_scaled(tile(f32), {}, tile(f16), {}, 0); });
  refused("be u8[32,1]", [&](auto, auto i) { tl::dot_scaled(tile(f16), i, tile(f16), {}, 0); });
}

TEST(Misuse, OfDescriptors) {
  using Blocks = tl::TensorDescriptor;
  refused("base must be one pointer", [](auto p, auto i) { Blocks(p + i, {4}, {1}, {4}); });
  refused("needs 2 sizes and 2 strides", [](auto p, auto) { Blocks(p, {4}, {1}, {4, 4}); });
  refused("A stride must be a scalar", [](auto p, auto i) { Blocks(p, {4}, {i}, {4}); });
  refused("1 offsets, not 2", [](auto p, auto) { Blocks(p, {4}, {1}, {4}).load({0, 0}); });
}

TEST(Misuse, OfAtomics) {
  using enum tl::Ordering;
  refused("atomic_or is not defined for f32", [](auto p, auto) { tl::atomic_or(p, 1); });
  refused("cannot add f8e5", [](auto p, auto) { tl::atomic_add(p.bitcast(tl::f8e5), 1); });
  refused("relaxed or acquire", [](auto p, auto) { tl::atomic_load(p, true, release); });
  refused("relaxed or release", [](auto p, auto) { tl::atomic_store(p, 1, true, acq_rel); });
  refused("must be an integer, not f32", [](auto p, auto) { tl::atomic_poll(p, 1); });
}

TEST(Misuse, OfTypes) {
  refused("& is not defined for f32", [](auto, auto i) { i.to(f32) & 1; });
  refused("exp is not defined for i32", [](auto, auto i) { tl::exp(i); });
  refused("sigmoid is not defined for i32", [](auto, auto i) { tl::sigmoid(i); });
  refused("are not those of f64", [](auto, auto i) { i.bitcast(f64); });
  refused("not i32 to f16", [](auto, auto i) { i.to(f16, tl::Rounding::toward_zero); });
  refused("umulhi is not defined for i16", [](auto, auto i) { tl::umulhi(i.to(i16), 3); });
  refused("cdiv is not defined for f32", [](auto, auto i) { tl::cdiv(i, 0.5); });
  refused("pow is not defined for i32", [](auto, auto i) { tl::libdevice("pow", {i, 2}); });
  refused("popc is not defined for f32", [](auto, auto) { tl::libdevice("popc", {0.5}); });
  refused("exponent must be an integer", [](auto, auto i) { tl::libdevice("ldexp", {i, 0.5}); });
  const auto one = [](DType type) { return tl::full({2, 2}, 1, type); };
  refused("products of reals to i32", [&](auto, auto) { tl::dot(one(f32), one(f32), one(i32)); });
  refused("A seed must be an integer", [](auto, auto i) { tl::rand(0.5, i); });
  refused("32 bits or of 64", [](auto, auto i) { tl::philox(1, {i, i, i, i.to(i64)}); });
}

TEST(Misuse, OfPointers) {
  refused("This needs a pointer", [](auto, auto i) { tl::load(i); });
  refused("A pointer is not a number", [](auto p, auto) { p * 2; });
  refused("A pointer is not a number", [](auto p, auto) { tl::store(p, p); });
  refused("only move by an integer", [](auto p, auto) { p + 0.5; });
  refused("only move by an integer", [](auto p, auto) { p - 0.5; });
}

TEST(Misuse, OfCombiners) {
  const auto widens = [](const Values& a, const Values&) { return Values{a[0].to(i64)}; };
  refused("takes (i32), but gives (i64)", [&](auto, auto i) { tl::reduce({i}, 0, widens); });
  refused("tiles of one shape", [&](auto p, auto i) { tl::scan({i, p}, 0, widens); });
}

TEST(Misuse, OfControlFlow) {
  const auto widen = [](Value& x) { return [&x] { x = x.to(i64); }; };
  const auto leaked = [](Value x) {
    tl::branch(true, {}, [&] { x += 1; });
    return x;
  };
  refused("list it as carried", [&](auto, auto i) { leaked(i) + 1; });
  refused("list it as carried", [&](auto, auto i) { tl::sigmoid(leaked(i.to(f32))); });
  refused("list it as carried", [&](auto, auto i) { tl::rand(1, leaked(i)); });
  refused("ends as tensor<4xi64>", [&](auto, auto i) { tl::branch(true, {i}, widen(i)); });
  refused("use tl::where", [](auto, auto i) { tl::branch(i < 2, {}, nullptr); });
  refused("a step that is not 0", [](auto, auto) { tl::range(4, 0, 0); });
  refused("needs integers", [](auto, auto) { tl::range(0, 2.5); });
  refused("assume needs a scalar", [](auto, auto i) { tl::assume(i < 4); });
}

// NOLINTEND(performance-unnecessary-value-param)

TEST(Misuse, LeavingARangeEarly) {
  const auto leaves = [] {
    for ([[maybe_unused]] const Value& i : tl::range(0, 4)) return;
  };
  EXPECT_THAT([&] { ttir_of(leaves); }, Fails(ErrorCode::usage, "by break or return"));
  // The loop around it must not take the unfinished one for its own.
  const auto leaves_inner = [&] {
    for ([[maybe_unused]] const Value& i : tl::range(0, 4)) leaves();
  };
  EXPECT_THAT([&] { ttir_of(leaves_inner); }, Fails(ErrorCode::usage, "by break or return"));
}

TEST(Misuse, OutsideAKernel) {
  EXPECT_THAT([] { tl::arange(4); }, Fails(ErrorCode::usage, "only inside a tl::Kernel"));
}

TEST(Misuse, OfATypeThatTheDeviceLacks) {
  const ScopedEnv disabled("GEMS_DISABLE_TYPES", "fp64");
  EXPECT_THAT([] { ttir_of([] { tl::arange(4).to(f64); }); },
              Fails(ErrorCode::invalid_argument, "uses f64, which the device does not have"));
}

}  // namespace
}  // namespace gems::test
