// The operations on single elements: types that no tensor has, functions, atomics, random numbers
// and reports.

#include <bit>
#include <cmath>
#include <numbers>

#include "gems/log.h"
#include "runtime/kernel/digest.h"
#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::NanSensitiveDoubleEq;
using testing::Not;
using testing::Pointwise;
using tl::Value;
using tl::Values;

template <class T>
Tensor bytes_of(std::vector<T>& elements) {
  return Tensor::wrap(elements.data(), u8,
                      {static_cast<std::int64_t>(elements.size() * sizeof(T))});
}

/// Applies `body` to each element, taken as `type`. Gives the bits of its results one after
/// another.
template <class Result, class T>
std::vector<Result> mapped(tl::Type type, std::vector<T> x,
                           const std::function<Values(const Value&)>& body) {
  constexpr int kMostResults = 16;
  std::vector<Result> results(x.size() * kMostResults);
  const std::int64_t count = std::ssize(x);
  std::int64_t each = 0;
  run(
      [&](const Value& from, const Value& to) {
        const Value i = tl::arange(static_cast<std::int64_t>(std::bit_ceil(x.size())));
        const Values values = body(tl::load(from.bitcast(type) + i, i < count));
        each = std::ssize(values);
        for (int n = 0; n < each; ++n) {
          ASSERT_EQ(size_of(values[n].type()), sizeof(Result)) << n;
          tl::store(to.bitcast(values[n].type()) + i * each + n, values[n], i < count);
        }
      },
      bytes_of(x), bytes_of(results));
  results.resize(count * each);
  return results;
}

TEST(Types, PromoteAsInTriton) {
  ttir_of([] {
    const auto one = [](tl::Type type) { return tl::full({}, 1, type); };
    EXPECT_EQ((one(tl::u32) + one(i32)).type(), tl::u32);
    EXPECT_EQ((one(tl::u32) + one(i64)).type(), i64);
    EXPECT_EQ((one(u8) + one(tl::u16)).type(), tl::u16);
    EXPECT_EQ((one(tl::u64) + one(f16)).type(), f16);
    EXPECT_EQ((one(tl::f8e5) * one(tl::f8e4nv)).type(), f16);
    EXPECT_EQ((one(tl::f8e5) * 0.5).type(), tl::f8e5);
    EXPECT_EQ((one(tl::u32) + 0xffff'ffffU).type(), tl::u32);
    EXPECT_EQ((one(tl::u32) + -1).type(), i64);
    EXPECT_EQ((one(tl::u16) + 65536).type(), i32);
    EXPECT_EQ((one(i32) + UINT64_MAX).type(), tl::u64);
  });
  EXPECT_THAT([] { Tensor::empty({1}, tl::u32); }, Invalid("No tensor has the type u32"));
}

template <class T>
void check_unsigned(tl::Type type) {
  constexpr T kMost = std::numeric_limits<T>::max();
  constexpr T kLarge = kMost - kMost / 3;
  const std::vector<T> x{0, 1, 1000, kMost / 2, kMost / 2 + 1, kLarge, kMost - 1, kMost};
  std::vector<T> integers;
  Numbers reals;
  for (const T a : x) {
    integers.insert(integers.end(),
                    {T(a / 7), T(a % kLarge), T(a >> 3), T(a < kLarge), std::max(a, kLarge),
                     T((a / 8) + (a % 8 != 0)), T(0 - a), T(a & kMost << 12), kMost});
    reals.insert(reals.end(), {static_cast<double>(a), static_cast<float>(a)});
  }
  const auto compute = [&](const Value& a) {
    const Value coarse = (a >> 12 << 12).to(f64).to(type);
    return Values{
        a / 7, a % kLarge, a >> 3,    (a < kLarge).to(type), tl::maximum(a, kLarge), tl::cdiv(a, 8),
        -a,    coarse,     tl::max(a)};
  };
  EXPECT_EQ(mapped<T>(type, x, compute), integers);
  EXPECT_EQ(mapped<double>(type, x, [](auto& a) { return Values{a.to(f64), a.to(f32).to(f64)}; }),
            reals);
}

TEST(Types, UnsignedOnesComputeAsInCpp) {
  check_unsigned<std::uint16_t>(tl::u16);
  check_unsigned<std::uint32_t>(tl::u32);
  check_unsigned<std::uint64_t>(tl::u64);
  EXPECT_THAT(result_of([] { return tl::full({}, 0x1.8p63, tl::u64); }), ElementsAre(0x1.8p63));
}

TEST(Types, PointersBecomeAddressesAndBack) {
  const Tensor x = tensor_of(i32, {5, 6, 7, 8});
  run(
      [](const Value& p) {
        const Value far = p + tl::full({}, 0x8000'0000U, tl::u32);
        const Value near = tl::int_to_ptr(tl::ptr_to_int(far) - (1L << 33) + 4, tl::u16);
        tl::store(near + 1, tl::load(near));
      },
      x);
  EXPECT_THAT(values_of(x), ElementsAre(5, 0x6'0006, 7, 8));
}

struct Fp8 {
  tl::Type type;
  int fraction_bits;
  int bias;
  std::uint8_t greatest;  ///< The code of the greatest finite number.

  double decode(int code) const {
    const int exponent = code >> fraction_bits;
    const int units = code % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
    return std::ldexp(units, std::max(exponent, 1) - bias - fraction_bits);
  }
};

TEST(Types, Fp8RoundsOnceInEitherMode) {
  for (const Fp8& format : {Fp8{tl::f8e4nv, 3, 7, 0x7e}, Fp8{tl::f8e5, 2, 15, 0x7b},
                            Fp8{tl::f8e4b8, 3, 8, 0x7f}, Fp8{tl::f8e5b16, 2, 16, 0x7f}}) {
    SCOPED_TRACE(to_string(format.type));
    std::vector<std::uint8_t> codes;
    Numbers values;
    Numbers near_ties;
    std::vector<std::uint8_t> rounded;  // To nearest even, and toward zero.
    for (std::uint8_t code = 1; code < format.greatest; ++code) {
      const int sign = code % 3 == 0 ? -1 : 1;
      const std::uint8_t below = sign < 0 ? code | 0x80 : code;
      const std::uint8_t above = below + 1;
      codes.push_back(below);
      values.push_back(sign * format.decode(code));
      const double tie = sign * (format.decode(code) + format.decode(code + 1)) / 2;
      near_ties.insert(near_ties.end(),
                       {std::nextafter(tie, 0), tie, std::nextafter(tie, 2 * tie)});
      rounded.insert(rounded.end(),
                     {below, below, code % 2 == 0 ? below : above, below, above, below});
    }
    EXPECT_EQ(mapped<double>(format.type, codes, [](auto& x) { return Values{x.to(f64)}; }),
              values);
    const auto narrow = [&](const Value& x) {
      return Values{x.to(format.type), x.to(format.type, tl::Rounding::toward_zero)};
    };
    EXPECT_EQ(mapped<std::uint8_t>(f64, near_ties, narrow), rounded);
  }
}

TEST(Types, Fp8ArithmeticRoundsEachStep) {
  EXPECT_THAT(result_of([] { return tl::arange(4, 8).to(tl::f8e5) + 4 - 0.5; }),
              ElementsAre(8, 8, 10, 12));
  EXPECT_THAT(result_of([] { return tl::full({}, std::nextafter(9.0, 10), tl::f8e5); }),
              ElementsAre(10));
}

TEST(Types, RoundTowardZeroWithOrWithoutBf16) {
  for (const char* disabled : {"", "bf16"}) {
    const ScopedEnv types("GEMS_DISABLE_TYPES", disabled);
    const auto narrow = [](const Value& x) {
      Values all;
      for (const DType type : {f32, f16, bf16}) {
        all.push_back(x.to(type, tl::Rounding::toward_zero).to(f64));
      }
      return all;
    };
    const Numbers wanted{2 - 0x1p-23, 2 - 0x1p-10, 2 - 0x1p-7, -0x1p20, -65504,
                         -0x1p20,     NAN,         NAN,        NAN};
    EXPECT_THAT(mapped<double>(f64, Numbers{2 - 0x1p-40, -0x1p20, NAN}, narrow),
                Pointwise(NanSensitiveDoubleEq(), wanted));
  }
}

TEST(Functions, AreExactWhereTheyMustBe) {
  const std::vector<float> x{0.1F, 2.5F, 3, 1 + 0x1p-12F, 77.7F};
  std::vector<float> wanted;
  for (const float a : x) {
    wanted.insert(wanted.end(), {std::floor(-a), std::ceil(a), std::fma(a, a, -1.0F), std::sqrt(a),
                                 3 / a, std::clamp(a, 1.0F, 3.0F), std::copysign(a, -1.0F)});
  }
  const auto compute = [](const Value& a) {
    return Values{tl::floor(-a),
                  tl::ceil(a),
                  tl::fma(a, a, -1),
                  tl::sqrt_rn(a),
                  tl::div_rn(3, a),
                  tl::clamp(a, 1, 3),
                  tl::libdevice("copysign", {a, -1})};
  };
  EXPECT_EQ(mapped<float>(f32, x, compute), wanted);
  const auto clamped = [] {
    return tl::join(tl::clamp(NAN, 1, 2), tl::clamp(NAN, 1, 2, tl::Nan::propagate));
  };
  EXPECT_THAT(result_of(clamped), ElementsAre(1, testing::IsNan()));
}

TEST(Functions, AreTheOnesThatTheyName) {
  const Numbers x{0.1, 2.5, 30};
  Numbers wanted;
  for (const double a : x) {
    wanted.insert(wanted.end(),
                  {std::exp2(a), std::log2(a), std::sin(a), std::cos(a), std::pow(a, 1.5)});
  }
  const auto compute = [](const Value& a) {
    return Values{tl::exp2(a), tl::log2(a), tl::sin(a), tl::cos(a), tl::libdevice("pow", {a, 1.5})};
  };
  EXPECT_THAT(mapped<double>(f64, x, compute), Pointwise(testing::DoubleEq(), wanted));
  EXPECT_THAT([] { result_of([] { return tl::libdevice("nonesuch", {1.0}); }); },
              Fails(ErrorCode::compile_failed, "nonesuch"));
}

TEST(Functions, OfLibdeviceTakeAndGiveIntegersToo) {
  const auto of_bits = [](const Value& a) {
    return Values{tl::libdevice("popc", {a}), tl::libdevice("clz", {a}),
                  tl::libdevice("brev", {a})};
  };
  EXPECT_THAT(mapped<std::int32_t>(i32, std::vector{0x0e00'0000, -1}, of_bits),
              ElementsAre(3, 4, 0x70, 32, 0, -1));
  const auto of_exponents = [](const Value& a) {
    return Values{tl::libdevice("ldexp", {a, 3}), tl::libdevice("ilogb", {a}).to(f64)};
  };
  EXPECT_THAT(mapped<double>(f64, Numbers{0.3, 40}, of_exponents), ElementsAre(2.4, -2, 320, 5));
}

TEST(Operators, AssignAsInCpp) {
  const auto steps = [](auto x) { return (((((((x /= 3) %= 50) <<= 3) |= 5) ^= 9) &= 254) >>= 1); };
  EXPECT_THAT(result_of([&] { return steps(tl::full({}, 1000, i32)); }), ElementsAre(steps(1000)));
}

TEST(Functions, OfIntegers) {
  const auto high = [](const Value& a) {
    return Values{tl::umulhi(a, a), tl::cdiv(a & INT32_MAX, 2)};
  };
  EXPECT_THAT(mapped<std::uint32_t>(i32, std::vector{-1, 3 << 16}, high),
              ElementsAre(UINT32_MAX - 1, 1 << 30, 9, 3 << 15));
  EXPECT_THAT(mapped<std::uint64_t>(i64, std::vector{-1L, 3L << 32}, high),
              ElementsAre(UINT64_MAX - 1, 1 << 30, 9, 0));
  const auto swizzled = [] {
    const auto [i, j] = tl::swizzle2d(tl::expand_dims(tl::arange(4), 1), tl::arange(2), 4, 2, 3);
    return 10 * i + j;
  };
  EXPECT_THAT(result_of(swizzled), ElementsAre(0, 10, 20, 1, 11, 21, 30, 31));
}

using Update = decltype(&tl::atomic_add);

/// The last lane is masked off.
void check_update(Update update, tl::Type type, const Numbers& before, const Numbers& with,
                  const Numbers& after) {
  const Tensor memory = tensor_of(f64, before);
  const Tensor values = tensor_of(f64, with);
  run(
      [&](const Value& held, const Value& given, const Value& scratch) {
        const Value i = tl::arange(static_cast<std::int64_t>(std::bit_ceil(before.size())));
        const Value place = scratch.bitcast(type) + i;
        const Value inside = i < before.size();
        const Value admitted = i < before.size() - 1;
        tl::store(place, tl::load(held + i, inside));
        const Value old = update(place, tl::load(given + i, inside), admitted,
                                 tl::Ordering::relaxed, tl::Scope::sys);
        tl::store(given + i, old, admitted);
        tl::store(held + i, tl::load(place), inside);
      },
      memory, values, filled(i64, 8));
  EXPECT_EQ(values_of(memory), after) << to_string(type);
  EXPECT_THAT(values_of(values.slice(0, 0, values.numel() - 1)),
              ElementsAreArray(before.begin(), before.end() - 1));
}

TEST(Atomics, UpdateAndGiveWhatWasThere) {
  check_update(tl::atomic_and, i32, {12, 9}, {10, 0}, {8, 9});
  check_update(tl::atomic_or, i64, {12, 9}, {10, 2}, {14, 9});
  check_update(tl::atomic_xor, tl::u16, {12, 9}, {10, 2}, {6, 9});
  check_update(tl::atomic_xchg, f32, {1.5, 9}, {-2, 2}, {-2, 9});
  check_update(tl::atomic_add, tl::u64, {0x1p63, 9}, {0x1p62, 2}, {0x1.8p63, 9});
  check_update(tl::atomic_max, tl::u32, {1, 4e9, 0}, {3e9, 2, 1}, {3e9, 4e9, 0});
  check_update(tl::atomic_min, tl::u32, {1, 4e9, 9}, {3e9, 2, 1}, {1, 2, 9});
  const ScopedEnv emulated("GEMS_DISABLE_TYPES", "bf16");
  for (const DType type : {i32, bf16, f32, f64}) {
    const Numbers before{1, 2, -1, -2, 3, -3, 0};
    const Numbers with{2, 1, -2, -1, -4, 4, -1};
    check_update(tl::atomic_max, type, before, with, {2, 2, -1, -1, 3, 4, 0});
    check_update(tl::atomic_min, type, before, with, {1, 1, -2, -2, -4, -3, 0});
  }
}

TEST(Atomics, CompareAndSwapMakesALock) {
  const Tensor state = filled(i32, 2);
  const auto count = [](const Value& lock) {
    tl::loop_while([&] { return tl::atomic_cas(lock, 0, 1, tl::Ordering::acquire) != 0; }, {},
                   [] {});
    tl::store(lock + 1, tl::volatile_load(lock + 1) + 1);
    tl::debug_barrier();
    tl::atomic_xchg(lock, 0, true, tl::Ordering::release, tl::Scope::cta);
  };
  EXPECT_THAT(ttir_of(count, state),
              AllOf(HasSubstr("atomic_cas acquire, gpu"), HasSubstr("isVolatile = true"),
                    HasSubstr("exch, release, cta")));
  kernel_of(count, state).launch({20000}, {state});
  EXPECT_THAT(values_of(state), ElementsAre(0, 20000));

  const Tensor x = tensor_of(f32, {0, 5, 2, 7});
  run([](const Value& p) { tl::atomic_cas(p + tl::arange(4), tl::arange(4), -1); }, x);
  EXPECT_THAT(values_of(x), ElementsAre(-1, 5, -1, 7));
}

TEST(Atomics, LoadStoreAndPoll) {
  const Tensor x = tensor_of(i32, {1, 2, 3, 4, 0, 0, 0, 0, 0});
  run(
      [](const Value& p) {
        const Value i = tl::arange(4);
        tl::atomic_store(p + i, tl::atomic_load(p + i) * 10, i < 3);
        const Value seen = tl::atomic_poll(p + i, 20, tl::Ordering::acquire, tl::Scope::gpu, 1000);
        tl::store(p + 4 + i, seen);
        tl::atomic_store(p + 8, tl::atomic_poll(p, 10));
      },
      x);
  EXPECT_THAT(values_of(x), ElementsAre(10, 20, 30, 4, 0, 1, 0, 0, 1));
}

/// What Triton 3.9 gives for a seed, at an offset and the next.
struct Drawn {
  std::int64_t seed;
  std::int64_t offset;
  std::vector<std::uint32_t> randint4x;
  std::vector<float> rand;
  std::vector<float> randn;
};

void check_random(const Drawn& drawn, const std::function<tl::Operand()>& seed) {
  const auto check = [&](tl::Type type, auto first) {
    const std::vector offsets{first, first + 1};
    const auto integers = [&](const Value& i) {
      const auto four = tl::randint4x(seed(), i);
      return Values{tl::randint(seed(), i), four[1], four[2], four[3]};
    };
    EXPECT_EQ(mapped<std::uint32_t>(type, offsets, integers), drawn.randint4x);
    const auto reals = mapped<float>(type, offsets, [&](const Value& i) {
      return Values{tl::rand(seed(), i), tl::randn(seed(), i)};
    });
    EXPECT_THAT(reals, ElementsAre(drawn.rand[0], testing::FloatNear(drawn.randn[0], 1e-6),
                                   drawn.rand[1], testing::FloatNear(drawn.randn[1], 1e-6)));
  };
  if (drawn.offset > INT32_MAX) {
    check(i64, drawn.offset);
  } else {
    check(i32, static_cast<std::int32_t>(drawn.offset));
  }
}

TEST(Random, NumbersAreTritons) {
  const Drawn wide{0x1234'5678'9abc'def0,
                   (5L << 32) + 9,
                   {0xe4d61f4a, 0xd6a274c5, 0xfc0baa56, 0xa8350a7a, 0x00f9a1a8, 0x913b8404,
                    0x364f5938, 0x2f84e7e0},
                   {0x1.b29e0ap-3, 0x1.f3434ep-8},
                   {-0x1.900066p-1, 0x1.091266p+1}};
  check_random(wide, [&] { return tl::Operand(wide.seed); });
  check_random(wide, [&] { return tl::Operand(tl::full({}, wide.seed, i64)); });

  const ScopedEnv narrow("GEMS_DISABLE_TYPES", "int64,fp64");
  const Drawn negative{-7,
                       -3,
                       {0x7a4d3ea4, 0x9d4421e2, 0x539a74f1, 0xc942f49f, 0xd5130aec, 0x08e5f3b7,
                        0xb13431b9, 0x0249a27e},
                       {0x1.e934f8p-1, 0x1.5767a6p-2},
                       {0x1.4ac76ep-5, 0x1.56e5p+0}};
  check_random(negative, [&] { return tl::Operand(tl::full({}, negative.seed, i32)); });
}

TEST(Random, Philox4x64GivesItsPublishedAnswer) {
  const auto zeros = [](const Value& zero) {
    const auto four = tl::philox(0, {zero, zero, zero, zero});
    return Values(four.begin(), four.end());
  };
  EXPECT_THAT(mapped<std::uint64_t>(i64, std::vector{0L}, zeros),
              ElementsAre(0x16554d9eca36314cU, 0xdb20fe9d672d0fdcU, 0xd7e772cee186176bU,
                          0x7e68b68aec7ba23bU));
}

TEST(Random, AllFourRealsComeFromTheFourIntegers) {
  const auto all = mapped<double>(i32, std::vector{77}, [](const Value& i) {
    Values values;
    for (const auto& four :
         {tl::randint4x(42, i, 7), tl::rand4x(42, i, 7), tl::randn4x(42, i, 7)}) {
      for (const Value& value : four) values.push_back(value.to(f64));
    }
    return values;
  });
  for (int n = 0; n < 4; ++n) {
    EXPECT_EQ(all[4 + n],
              static_cast<float>(std::min(all[n], UINT32_MAX - all[n])) * 0x1.fffffep-32F);
    const double radius = std::sqrt(-2 * std::log(all[4 + n / 2 * 2]));
    const double angle = 2 * std::numbers::pi * all[5 + n / 2 * 2];
    EXPECT_NEAR(all[8 + n], radius * (n % 2 == 0 ? std::cos(angle) : std::sin(angle)), 1e-5);
  }
}

TEST(Reports, PrintShowsEachTypeAsItIs) {
  const ScopedEnv emulated("GEMS_DISABLE_TYPES", "bf16");
  std::string printed;
  set_print_sink([&](std::string_view lines) { printed += lines; });
  run([] {
    tl::device_print("\"start\"");
    tl::device_print("signed", {tl::arange(-2, 0)});
    tl::device_print("unsigned", {tl::full({}, -1, tl::u16)});
    tl::device_print("real", {tl::full({}, 1.5, bf16)});
    tl::device_print("bits", {tl::full({}, 0xabc, i32)}, true);
  });
  set_print_sink(nullptr);
  EXPECT_THAT(printed, AllOf(HasSubstr("\"start\"\n"), HasSubstr(" signed: -2\n"),
                             HasSubstr(" signed: -1\n"), HasSubstr("unsigned: 65535\n"),
                             HasSubstr("real: 1.5"), HasSubstr("abc\n")));
}

TEST(Reports, AFailedAssertionIsAnErrorWithItsLine) {
  const auto line = tl::Location::current().line() + 3;
  const auto body = [](const Value& n) {
    tl::assume(n >= 0);
    tl::device_assert(tl::arange(8) < 5, "too far", tl::arange(8) < n);
  };
  const CompiledKernel kernel = kernel_of(body, 0);
  kernel.launch({}, {5});
  const auto fails = [&] { kernel.launch({}, {6}); };
  EXPECT_THAT(fails, Fails(ErrorCode::kernel_fault, "too far"));
  EXPECT_THAT(fails, Fails(ErrorCode::kernel_fault, "_test.cpp:" + std::to_string(line)));
}

TEST(Emulation, ReachesTheWholeLanguage) {
  const auto body = [](const Value& x) {
    const tl::TensorDescriptor blocks(x, {4, 4}, {4, 1}, {4, 4});
    const Value tile = tl::sort(blocks.load({0, 0}));
    const Value noise =
        tl::randn(UINT32_MAX + 5L, tl::argmax(tile)).to(bf16, tl::Rounding::toward_zero);
    blocks.store({0, 0}, tl::libdevice("pow", {tl::softmax(tile), 2}) + tl::cumsum(noise));
    tl::atomic_max(x + tl::histogram(tl::arange(4), 2).to(tl::u32), tl::sqrt_rn(tl::max(noise)));
  };
  const ScopedEnv emulated("GEMS_DISABLE_TYPES", "bf16,fp64,int64");
  const Tensor x = filled(bf16, 16);
  for (const char* type : {"bf16", "f64", "i64"}) {
    EXPECT_THAT(without_locations(ttir_of(body, x)), Not(HasSubstr(type)));
  }
  EXPECT_NO_THROW(run(body, x));
  EXPECT_THAT([] { ttir_of([] { tl::arange(4).to(tl::u64); }); }, Invalid("uses u64"));
}

}  // namespace
}  // namespace gems::test
