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

TEST(Misuse, OfTypes) {
  refused("& is not defined for f32", [](auto, auto i) { i.to(f32) & 1; });
  refused("exp is not defined for i32", [](auto, auto i) { tl::exp(i); });
  refused("sigmoid is not defined for i32", [](auto, auto i) { tl::sigmoid(i); });
  refused("are not those of f64", [](auto, auto i) { i.bitcast(f64); });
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
  refused("ends as tensor<4xi64>", [&](auto, auto i) { tl::branch(true, {i}, widen(i)); });
  refused("use tl::where", [](auto, auto i) { tl::branch(i < 2, {}, nullptr); });
  refused("a positive step", [](auto, auto) { tl::range(4, 0, -1); });
  refused("needs integers", [](auto, auto) { tl::range(0, 2.5); });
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
