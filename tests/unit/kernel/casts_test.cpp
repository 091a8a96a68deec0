// Every conversion between element types, against the plain one that the references use.

#include <cmath>
#include <cstring>
#include <random>

#include "runtime/core/elements.h"
#include "runtime/kernel/digest.h"
#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using tl::Value;

constexpr int kBlock = 64;

/// Around each power of two: the ties of each narrower format, and their nearest neighbours.
std::vector<Scalar> hard_numbers(DType type) {
  std::vector<Scalar> all{0, -0.0, tl::inf, -tl::inf, NAN, 65504, 65519.99, 65520, INT64_MAX};
  const auto add_real = [&](double x) {
    const auto beside = [&](double to) {
      return type == f64 ? std::nextafter(x, to)
                         : std::nextafter(static_cast<float>(x), static_cast<float>(to));
    };
    for (const double y : {x, beside(0), beside(tl::inf)}) all.insert(all.end(), {y, -y});
  };
  const auto add_integer = [&](std::uint64_t x) {
    for (const std::uint64_t y : {x - 1, x, x + 1}) all.insert(all.end(), {y, -y});
  };
  for (const int digits : {1, 8, 11, 24, 53}) {
    for (const std::uint64_t tie :
         {(1UL << digits) + 1, (1UL << digits) + 3, (2UL << digits) - 1}) {
      if (is_floating(type)) {
        for (int n = -155; n < 130; ++n) add_real(std::ldexp(tie, n - digits));
      } else {
        for (int n = 0; n + digits < 64; ++n) add_integer(tie << n);
      }
    }
  }
  return all;
}

/// All patterns of a narrow type, or the hard numbers and random patterns of a wide one.
Tensor inputs_of(DType type) {
  const std::size_t size = size_of(type);
  Tensor x = Tensor::empty({size == 1 ? 256 : size == 2 ? 65536 : 32768}, type, Device());
  std::mt19937_64 random(x.numel());
  for (int i = 0; i < x.numel(); ++i) {
    const std::uint64_t bits = type == boolean ? i % 2 : size <= 2 ? i : random();
    std::memcpy(element_address(x, i), &bits, size);
  }
  if (size <= 2) return x;
  int next = 0;
  for (const Scalar number : hard_numbers(type)) x.set({next++}, number);
  return x;
}

/// A real that is too large for an integer type gives any value.
bool is_defined(Scalar x, DType to) {
  if (x.dtype() != f64 || is_floating(to) || to == boolean) return true;
  return std::fabs(x.to_double()) < (to == i64 ? 0x1p63 : 0x1p31);
}

bool same(Scalar a, Scalar b) {
  if (a.dtype() != f64) return a.to_int() == b.to_int();
  const double x = a.to_double();
  const double y = b.to_double();
  return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
}

void cast_to_all(const tl::Ptr& x, const std::vector<tl::Ptr>& outputs, tl::Const<int> block) {
  const Value i = tl::program_id(0) * block + tl::arange(block);
  const Value tile = tl::load(x + i);
  for (const tl::Ptr& out : outputs) tl::store(out + i, tile);
}

void check_casts(DType from, const std::vector<DType>& types, int block = kBlock) {
  const Tensor x = inputs_of(from);
  std::vector<Tensor> outputs;
  outputs.reserve(types.size());
  for (const DType to : types) outputs.push_back(Tensor::empty(x.shape(), to, Device()));
  tl::Kernel("cast", cast_to_all).launch({x.numel() / block}, x, outputs, block);
  for (int i = 0; i < x.numel(); ++i) {
    const Scalar given = read_element(element_address(x, i), from);
    for (const Tensor& out : outputs) {
      const Scalar got = read_element(element_address(out, i), out.dtype());
      if (!is_defined(given, out.dtype()) || same(got, round_to(out.dtype(), given))) continue;
      FAIL() << std::hexfloat << to_string(from) << " " << given.to_double() << " (element " << i
             << ") became " << to_string(out.dtype()) << " " << got.to_double();
    }
  }
}

const std::vector<DType> all_types(kAllTypes.begin(), kAllTypes.end());

SUITE_ON_EACH_ARCH(Casts, OnEachArch);

TEST_P(Casts, EveryPairRoundsOnceToNearestEven) {
  for (const DType from : kAllTypes) check_casts(from, all_types);
}

TEST_P(Casts, SoDoSingleElements) {
  for (const DType from : {i64, f16, bf16, f32, f64}) check_casts(from, {f16, bf16, f32}, 1);
}

TEST_P(Casts, SoDoesEmulatedBf16) {
  const ScopedEnv emulated("GEMS_DISABLE_TYPES", "bf16");
  check_casts(bf16, all_types);
  for (const DType from : kAllTypes) check_casts(from, {bf16});
}

TEST(Emulation, LeavesNoTraceOfTheTypesThatADeviceLacks) {
  const auto body = [](const Value& x) {
    const Value at = x + offsets({4, 4}).to(tl::index_type());
    const Value tile = tl::load(at, tl::arange(4) < 3, -tl::inf);
    tl::store(at, tl::dot(tl::sigmoid(tile), -tile, tile) * 0.1 + tl::max(tile) + tl::sum(tile));
  };
  const Tensor x = filled(bf16, 16);
  EXPECT_THAT(ttir_of(body, x), testing::AllOf(HasSubstr("bf16"), HasSubstr("i64")));
  const ScopedEnv emulated("GEMS_DISABLE_TYPES", "bf16,fp64,int64");
  for (const char* type : {"bf16", "f64", "i64"}) {
    EXPECT_THAT(without_locations(ttir_of(body, x)), Not(HasSubstr(type)));
  }
}

}  // namespace
}  // namespace gems::test
