// What loads, stores and atomics promise.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using tl::Value;

/// Address space that takes no memory, and that faults unless it is opened.
class Reservation {
 public:
  explicit Reservation(std::size_t bytes)
      : bytes_(bytes),
        start_(static_cast<char*>(
            mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (start_ == MAP_FAILED) throw std::bad_alloc();
  }
  Reservation(const Reservation&) = delete;
  ~Reservation() { munmap(start_, bytes_); }

  /// Opens one page.
  Tensor page(std::size_t offset, DType type) const {
    EXPECT_EQ(mprotect(start_ + offset, kPage, PROT_READ | PROT_WRITE), 0);
    return Tensor::wrap(start_ + offset, type, {kPage / static_cast<int>(size_of(type))});
  }

  static constexpr int kPage = 4096;

 private:
  std::size_t bytes_;
  char* start_;
};

SUITE_ON_EACH_ARCH(Memory, OnEachArch);

TEST_P(Memory, EvenlySpacedLanesReadNothingBeyondTheirEnds) {
  const Reservation guarded(3 * Reservation::kPage);
  for (const DType type : {u8, f16, f32, i64}) {
    const Tensor page = guarded.page(Reservation::kPage, type);
    const auto count = static_cast<int>(page.numel());
    const Tensor pattern = tensor_of(type, numbers(count, [](int i) { return i % 251; }));
    std::memcpy(page.data(), pattern.data(), Reservation::kPage);
    const Tensor out = filled(type, 128);
    const auto pick = [](const Value& x, const Value& to, const Value& first, const Value& step,
                         const Value& n) {
      const Value i = tl::arange(64);
      tl::store(to + i, tl::load(x + first + i * step));
      const Value j = first + i * 2;
      tl::store(to + 64 + i, tl::load(x + j, (j < n) & (i % 5 != 0), 7));
    };
    const CompiledKernel kernel = kernel_of(pick, page, out, 2, 2, 2);
    for (const auto& [first, step] :
         {std::pair(0, 2), {count - 127, 2}, {count - 190, 3}, {count - 1, -2}, {count - 9, 0}}) {
      kernel.launch({}, {page, out, first, step, count});
      EXPECT_EQ(values_of(out), numbers(128, [&, first = first, step = step](int i) {
                  if (i < 64) return (first + i * step) % 251;
                  const int j = first + (i - 64) * 2;
                  return j < count && (i - 64) % 5 != 0 ? j % 251 : 7;
                }));
    }
  }
}

TEST_P(Memory, ALoadSeesNoLaterStoreHoweverTheyOverlap) {
  constexpr int kLanes = 128;
  const std::vector<std::pair<DType, DType>> types{{i32, i32}, {i8, i32}, {i64, i16}};
  for (const auto& [read, written] : types) {
    const auto copy = [](const Value& from, const Value& to) {
      tl::store(to + tl::arange(kLanes), tl::load(from + tl::arange(kLanes)) + 1);
    };
    std::vector<std::int64_t> arena(1024);
    char* const middle = reinterpret_cast<char*>(&arena[512]);
    const Tensor from = Tensor::wrap(middle + 8, read, {kLanes});
    const CompiledKernel kernel = kernel_of(copy, from, Tensor::wrap(middle + 8, written, {1}));
    for (int shift = -1100; shift <= 1100; shift += 4) {
      for (int i = 0; i < kLanes; ++i) from.set({i}, i - 64);
      const Tensor to = Tensor::wrap(middle + shift, written, {kLanes});
      kernel.launch({}, {from, to});
      ASSERT_EQ(values_of(to), numbers(kLanes, [](int i) { return i - 63; })) << shift;
    }
  }
}

TEST_P(Memory, RearrangesInPlace) {
  const auto in_place = [](const std::function<void(const Value&)>& body) {
    const Tensor x = tensor_of(f32, numbers(256, [](int i) { return i; }));
    run(body, x);
    return values_of(x);
  };
  EXPECT_EQ(in_place([](const Value& x) {
              tl::store(x + 255 - tl::arange(256), tl::load(x + tl::arange(256)));
            }),
            numbers(256, [](int i) { return 255 - i; }));
  EXPECT_EQ(in_place([](const Value& x) {
              tl::store(x + offsets({16, 16}), tl::trans(tl::load(x + offsets({16, 16}))));
            }),
            numbers(256, [](int i) { return i % 16 * 16 + i / 16; }));
  EXPECT_EQ(in_place([](const Value& x) {
              const Value low = tl::load(x + tl::arange(128));
              const Value high = tl::load(x + 128 + tl::arange(128));
              tl::store(x + tl::arange(128), high);
              tl::store(x + 128 + tl::arange(128), low);
            }),
            numbers(256, [](int i) { return i ^ 128; }));
  EXPECT_EQ(in_place([](const Value& x) {
              const Value at = x + tl::arange(256);
              tl::store(at, tl::load(at) + tl::load(x + tl::full({256}, 1, i32)));
            }),
            numbers(256, [](int i) { return i + 1; }));
}

void add_transposed(const tl::Ptr& x, const tl::Ptr& y) {
  const Value at = offsets({16, 16});
  tl::store(x + at, tl::load(x + at) + tl::trans(tl::load(y + at)));
}

TEST_P(Memory, ALanewiseKernelWorksInPlace) {
  const Numbers counting = numbers(256, [](int i) { return i; });
  const Tensor x = tensor_of(f32, counting);
  tl::Kernel("add", add_transposed, tl::Overlap::lanewise).launch({}, x, tensor_of(f32, counting));
  EXPECT_EQ(values_of(x), numbers(256, [](int i) { return 17 * (i / 16 + i % 16); }));
}

TEST_P(Memory, AMaskedLaneTouchesNothing) {
  const Reservation guarded(3 * Reservation::kPage);
  for (const DType type : {u8, f16, f32, i64}) {
    const Tensor page = guarded.page(Reservation::kPage, type);
    const auto count = static_cast<int>(page.numel());
    const Tensor sum = filled(f64, 1);
    const auto increment = [](const Value& x, const Value& total, const Value& start,
                              const Value& stride, const Value& n) {
      const Value i = start + tl::arange(64);
      const Value j = start + tl::arange(64) * stride;
      const Value contiguous = tl::load(x + i, (i >= 0) & (i < n), 0);
      const Value gathered = tl::load(x + j, (j >= 0) & (j < n), 0);
      const Value uniform = tl::load(x + n + tl::full({64}, 0, i32), i >= n + 100, 0);
      tl::store(total, tl::sum(contiguous + gathered + uniform) + tl::load(x - 1, n < 0, 0));
      tl::store(x + i, contiguous + 1, (i >= 0) & (i < n));
      tl::store(x + j, gathered + 2, (j >= 0) & (j < n));
    };
    const CompiledKernel kernel = kernel_of(increment, page, sum, 0, 0, 0);
    for (const int start : {-70, -63, -5, count - 61, count - 17, count - 1, count}) {
      for (int i = 0; i < count; ++i) page.set({i}, 1);
      kernel.launch({}, {page, sum, start, 1, count});
      const int inside = std::max(std::min(start + 64, count) - std::max(start, 0), 0);
      EXPECT_THAT(values_of(sum), ElementsAre(2 * inside));
      EXPECT_EQ(std::ranges::count(values_of(page), 3), inside);
    }
  }
}

TEST_P(Memory, ReachesPastTwoGigabytes) {
  constexpr std::int64_t kStride = 1L << 29;  // Elements, so that even i32 offsets get that far.
  const Reservation sparse(4 * kStride * sizeof(float));
  std::vector<Tensor> pages;
  for (int i = 0; i < 4; ++i) {
    pages.push_back(sparse.page(i * kStride * sizeof(float), f32));
    pages.back().set({0}, i);
  }
  run(
      [](const Value& x, const Value& narrow, const Value& wide) {
        const Value first = tl::load(x + tl::arange(4) * narrow);
        tl::store(x + tl::arange(4) * wide + 1, first + 10);
        Value row = x + 2 + tl::arange(2);
        for (const Value& i : tl::range(0, 4, 1, {row})) {
          tl::store(row, i + 20);
          row += narrow;
        }
      },
      pages[0], static_cast<int>(kStride), kStride);
  for (int i = 0; i < 4; ++i) {
    EXPECT_THAT(values_of(pages[i].slice(0, 0, 5)), ElementsAre(i, i + 10, i + 20, i + 20, 0));
  }
}

TEST_P(Memory, FollowsQuotientsAndRemaindersOfAnyDivisor) {
  constexpr int kLanes = 256;
  constexpr int kMiddle = 4000;
  const Tensor x = tensor_of(i32, numbers(2 * kMiddle, [](int i) { return i - kMiddle; }));
  const Tensor out = filled(i32, kLanes);
  const CompiledKernel kernel = kernel_of(
      [](const Value& from, const Value& to, const Value& start, const Value& n) {
        const Value i = start + tl::arange(kLanes);
        const Value middle = from + kMiddle;
        const Value inside = tl::arange(kLanes) < 250;
        const Value element = tl::load(middle + i / n * 3 + i % n, inside);
        const Value nested = tl::load(middle + i % n / 20 + i % n % 20, inside);
        tl::store(to + tl::arange(kLanes), element + 10'000 * nested);
      },
      x, out, 0, 0);
  for (const int n : {1, 2, 7, 15, 16, 17, 48, 100, 255, 1000, INT32_MAX, -1, -19, INT32_MIN}) {
    for (const int start : {0, 1, 90, 997, -100, -300}) {
      kernel.launch({}, {x, out, start, n});
      const auto wanted = [&](int lane) {
        const int i = start + lane;
        return lane < 250 ? i / n * 3 + i % n + 10'000 * (i % n / 20 + i % n % 20) : 0;
      };
      ASSERT_EQ(values_of(out), numbers(kLanes, wanted)) << "from " << start << " by " << n;
    }
  }
}

TEST_P(Memory, AMaskHoldsAtTheEndsOfTheIntegers) {
  const Tensor out = filled(i32, 1);
  const CompiledKernel kernel = kernel_of(
      [](const Value& ones, const Value& to, const Value& start, const Value& limit) {
        const Value i = tl::arange(64);
        tl::store(to, tl::sum(tl::load(ones + i, start + i <= limit)));
      },
      out, out, 0, 0);
  for (const int start : {INT32_MIN, -1, INT32_MAX - 63, INT32_MAX - 9}) {
    for (const int limit : {INT32_MIN, 0, INT32_MAX - 1, INT32_MAX}) {
      kernel.launch({}, {filled(i32, 64, 1), out, start, limit});
      int admitted = 0;
      for (long i = 0; i < 64; ++i) admitted += static_cast<int>(start + i) <= limit ? 1 : 0;
      EXPECT_THAT(values_of(out), ElementsAre(admitted)) << start << " up to " << limit;
    }
  }
}

TEST(Pointers, CanBeChosenLaneByLane) {
  const Tensor out = filled(f32, 4);
  run(
      [](const Value& a, const Value& b, const Value& to) {
        const Value i = tl::arange(4);
        tl::store(i + to, tl::load(tl::where(i % 2 == 0, a, b) + i));
      },
      tensor_of(f32, {1, 2, 3, 4}), tensor_of(f32, {5, 6, 7, 8}), out);
  EXPECT_THAT(values_of(out), ElementsAre(1, 6, 3, 8));
}

TEST(Atomics, LoseNoUpdateAmongThreads) {
  const ScopedEnv threads("GEMS_NUM_THREADS", "4");
  for (const DType type : {i16, i32, i64, f16, f32, f64}) {
    const int programs = type == f16 ? 128 : 2000;  // An f16 counts up to 2048.
    const Tensor counts = filled(type, 4);
    kernel_of(
        [](const Value& to) { tl::atomic_add(to + tl::arange(64) % 4, 1, tl::arange(64) < 60); },
        counts)
        .launch({programs}, {counts});
    EXPECT_THAT(values_of(counts), Each(15 * programs)) << to_string(type);
  }
}

TEST(Atomics, GiveWhatWasThere) {
  const Tensor next = filled(i32, 1);
  const Tensor taken = filled(i32, 8000);
  kernel_of(
      [](const Value& counter, const Value& to) {
        tl::store(to + tl::atomic_add(counter + offsets({8}) * 0, 1), 1);
      },
      next, taken)
      .launch({1000}, {next, taken});
  EXPECT_THAT(values_of(taken), Each(1));
}

}  // namespace
}  // namespace gems::test
