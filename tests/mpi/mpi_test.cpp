// Every rank runs this. `Collectives` hold for any number of ranks and `Ranks` for two or more;
// each test of `Lifetime` needs a job of its own.

#include <gems/gems.h>
#include <gems/mpi.h>
#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <random>
#include <thread>

#include "tests/support/sandbox.h"
#include "tests/support/tensors.h"

namespace {
bool spoil_broadcasts = false;
}  // namespace

// Through MPI's profiling interface, so that MPI itself finds the error and raises it.
// NOLINTNEXTLINE(readability-identifier-naming): MPI's name.
extern "C" int MPI_Bcast(void* buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
  return PMPI_Bcast(buffer, count, datatype, spoil_broadcasts ? 1000 : root, comm);
}

namespace gems::test {
namespace {

using mpi::Reduction;
using enum Reduction;

Tensor on_cpu(const Dims& shape, DType type) { return Tensor::empty(shape, type, Device()); }

Tensor number(Scalar value, DType type = DType::f32) {
  Tensor tensor = on_cpu({}, type);
  tensor.set({}, value);
  return tensor;
}

/// What a rank brings. Integers come from all over their range; reals differ enough in size for the
/// order of a sum to show, and include a NaN and an infinity.
Tensor brought_by(int rank, DType type) {
  std::mt19937_64 random(rank);
  Tensor tensor = on_cpu({35}, type);
  for (int i = 0; i < 35; ++i) {
    const auto whole = static_cast<std::int64_t>(random());
    if (is_floating(type)) {
      tensor.set({i}, std::ldexp(static_cast<double>(whole), -55 - i * rank % 13));
    } else {
      tensor.set({i}, type == DType::boolean ? whole & 1 : whole);
    }
  }
  if (is_floating(type)) {
    tensor.set({rank}, NAN);
    tensor.set({34 - rank}, -INFINITY);
  }
  return tensor;
}

/// A copy on the default device, as a matrix in one of four layouts.
Tensor laid_out(const Tensor& values, int layout) {
  const std::array<Dims, 4> strides{{{7, 1}, {1, 5}, {15, 2}, {-7, -1}}};
  Tensor copy = Tensor::empty({200}, values.dtype()).as_strided({5, 7}, strides[layout % 4], 50);
  copy.assign(values.view({5, 7}));
  return copy;
}

/// In row-major order. All NaNs are alike.
std::vector<std::int64_t> bits_of(const Tensor& tensor) {
  const Tensor flat = tensor.to(Device()).contiguous().view({tensor.numel()});
  std::vector<std::int64_t> bits;
  for (std::int64_t i = 0; i < flat.numel(); ++i) {
    const Scalar value = flat.at({i});
    const double real = std::isnan(value.to_double()) ? NAN : value.to_double();
    bits.push_back(is_floating(flat.dtype()) ? std::bit_cast<std::int64_t>(real) : value.to_int());
  }
  return bits;
}

Scalar combined(Reduction reduction, DType type, Scalar a, Scalar b) {
  if (reduction == min || reduction == max) {
    if (std::isnan(a.to_double()) || std::isnan(b.to_double())) return NAN;
    const auto less = [&](Scalar x, Scalar y) {
      return is_floating(type) ? x.to_double() < y.to_double() : x.to_int() < y.to_int();
    };
    return reduction == min ? std::min(a, b, less) : std::max(a, b, less);
  }
  const auto apply = [&]<class T>(T x, T y) { return reduction == sum ? x + y : x * y; };
  if (type == DType::f64) return apply(a.to_double(), b.to_double());
  if (is_floating(type)) {
    return apply(static_cast<float>(a.to_double()), static_cast<float>(b.to_double()));
  }
  return apply(static_cast<std::uint64_t>(a.to_int()), static_cast<std::uint64_t>(b.to_int()));
}

/// `part(rank)` combined over the ranks, in their order.
Tensor reduced(Reduction reduction, const std::function<Tensor(int)>& part) {
  std::vector<Tensor> parts{part(0)};
  for (int rank = 1; rank < mpi::size(); ++rank) parts.push_back(part(rank));
  Tensor result = on_cpu(parts[0].shape(), parts[0].dtype());
  for (std::int64_t i = 0; i < result.numel(); ++i) {
    Scalar total = parts[0].at({i});
    for (const Tensor& next : std::span(parts).subspan(1)) {
      total = combined(reduction, result.dtype(), total, next.at({i}));
    }
    result.set({i}, total);
  }
  return result;
}

TEST(Collectives, TheJobIsWhatTheLauncherSays) {
  EXPECT_EQ(mpi::size(), std::stoi(std::getenv("TEST_RANKS")));
  EXPECT_EQ(mpi::size(), placement().size);
  EXPECT_EQ(mpi::rank(), placement().rank);
  int started = 0;
  MPI_Initialized(&started);
  EXPECT_EQ(started != 0, placement().policy == RunPolicy::mpi);
  EXPECT_EQ(default_device().index(), default_device() == Device() ? 0 : mpi::rank());
}

TEST(Collectives, ReduceEveryTypeInTheOrderOfTheRanks) {
  int layout = mpi::rank();
  for (const DType type : kAllTypes) {
    for (const Reduction reduction : {sum, prod, min, max}) {
      const Tensor tensor = laid_out(brought_by(mpi::rank(), type), ++layout);
      mpi::all_reduce(tensor, reduction);
      const Tensor expected = reduced(reduction, [&](int rank) { return brought_by(rank, type); });
      EXPECT_EQ(bits_of(tensor), bits_of(expected))
          << to_string(type) << ", reduction " << static_cast<int>(reduction);
    }
  }
}

TEST(Collectives, RoundEverySixteenBitRealOnce) {
  for (const DType type : {DType::f16, DType::bf16}) {
    const auto every_value = [&](int rank) {
      Tensor tensor = on_cpu({65536}, type);
      for (int i = 0; i < 65536; ++i) {
        static_cast<std::uint16_t*>(tensor.data())[i] = i * (1 + 7918 * rank);
      }
      return tensor;
    };
    for (const Reduction reduction : {sum, prod}) {
      const Tensor tensor = every_value(mpi::rank());
      mpi::all_reduce(tensor, reduction);
      EXPECT_EQ(bits_of(tensor), bits_of(reduced(reduction, every_value)));
    }
  }
}

TEST(Collectives, BroadcastAndGatherEveryType) {
  int layout = mpi::rank();
  for (const DType type : kAllTypes) {
    const Tensor own = brought_by(mpi::rank(), type);
    const Tensor all = mpi::all_gather(laid_out(own, ++layout));
    EXPECT_EQ(all.shape(), (Dims{mpi::size(), 5, 7}));
    EXPECT_EQ(all.device(), default_device());
    for (int rank = 0; rank < mpi::size(); ++rank) {
      const Tensor tensor = laid_out(own, layout + rank);
      mpi::broadcast(tensor, rank);
      EXPECT_EQ(bits_of(tensor), bits_of(brought_by(rank, type)));
      EXPECT_EQ(bits_of(all.slice(0, rank, rank + 1)), bits_of(tensor));
    }
  }
}

TEST(Collectives, TakeFewElementsOrNone) {
  const Tensor one = number(2);
  mpi::all_reduce(one);
  EXPECT_EQ(one.at({}).to_int(), 2 * mpi::size());
  EXPECT_EQ(mpi::all_gather(one.as_strided({3}, {0})).at({mpi::size() - 1, 2}).to_int(),
            2 * mpi::size());
  const Tensor none = Tensor::empty({2, 0}, DType::f32);
  mpi::all_reduce(none);
  mpi::broadcast(none);
  EXPECT_EQ(mpi::all_gather(none).shape(), (Dims{mpi::size(), 2, 0}));
}

TEST(Collectives, TakeManyRounds) {
  const std::int64_t count = (std::getenv("TEST_EXHAUSTIVE") ? 1LL << 31 : 9 << 20) + 5;
  // Byte i of a run is `factor` times i modulo 251, which no round's length is a multiple of.
  const auto each_period = [&](const Tensor& run, int factor, const auto& visit) {
    std::array<std::uint8_t, 251> period{};
    for (int i = 0; i < 251; ++i) period[i] = i * factor;
    for (std::int64_t i = 0; i < count; i += 251) {
      visit(static_cast<std::uint8_t*>(run.data()) + i, period.data(), std::min(251L, count - i));
    }
  };
  const auto holds = [&](const Tensor& run, int factor) {
    bool same = true;
    each_period(run, factor, [&](auto... range) { same = same && std::memcmp(range...) == 0; });
    return same;
  };
  const Tensor tensor = on_cpu({count}, DType::u8);
  each_period(tensor, mpi::rank() + 1, std::memcpy);
  const Tensor all = mpi::all_gather(tensor);
  for (int i = 0; i < mpi::size(); ++i) EXPECT_TRUE(holds(all.slice(0, i, i + 1), i + 1));
  mpi::all_reduce(tensor);
  EXPECT_TRUE(holds(tensor, mpi::size() * (mpi::size() + 1) / 2));
  each_period(tensor, mpi::rank() + 1, std::memcpy);
  mpi::broadcast(tensor, mpi::size() - 1);
  EXPECT_TRUE(holds(tensor, mpi::size()));
}

TEST(Collectives, WaitForTheCurrentStream) {
  const Tensor tensor = number(0).to(default_device());
  const Stream stream;
  const StreamScope scope(stream);
  for (int i = 0; i < 100; ++i) add_out(tensor, tensor, 1);
  const Event added = stream.record();
  mpi::all_reduce(tensor);
  EXPECT_TRUE(added.is_reached());
  EXPECT_EQ(tensor.at({}).to_int(), 100 * mpi::size());
}

TEST(Collectives, RefuseBadArguments) {
  const Tensor one = number(1);
  EXPECT_THAT([&] { mpi::broadcast(one, -1); }, Invalid("[broadcast] The root is -1"));
  EXPECT_THAT([&] { mpi::broadcast(one, mpi::size()); }, Invalid("but must be from 0 to"));
  EXPECT_THAT([&] { mpi::all_reduce(one.as_strided({2}, {0})); }, Invalid("stride 0"));
  EXPECT_THAT([&] { mpi::all_reduce(one, static_cast<Reduction>(9)); },
              Fails(ErrorCode::usage, "9 is not a Reduction"));
  EXPECT_THAT([] { mpi::all_gather(Tensor::placeholder({2}, DType::f32)); },
              Invalid("placeholder"));
}

TEST(Ranks, ThatDisagreeAllFailAndCanGoOn) {
  const bool odd = mpi::rank() == 1;
  const Tensor one = number(1);
  const auto disagree = [](const std::string& first, const std::string& second) {
    return Invalid("The ranks disagree: rank 0 calls " + first + ", and rank 1 calls " + second);
  };
  EXPECT_THAT([&] { mpi::all_gather(on_cpu(odd ? Dims{3, 2} : Dims{2, 3}, DType::u8)); },
              disagree("all_gather(u8[2,3])", "all_gather(u8[3,2])"));
  EXPECT_THAT([&] { mpi::all_reduce(odd ? number(1, DType::i32) : one); },
              disagree("all_reduce(f32[], sum)", "all_reduce(i32[], sum)"));
  EXPECT_THAT([&] { mpi::all_reduce(one, odd ? max : sum); },
              disagree("all_reduce(f32[], sum)", "all_reduce(f32[], max)"));
  EXPECT_THAT([&] { mpi::broadcast(one, odd ? 1 : 0); },
              disagree("broadcast(f32[], root=0)", "broadcast(f32[], root=1)"));
  EXPECT_THAT([&] { odd ? mpi::broadcast(one) : mpi::all_reduce(one); },
              disagree("all_reduce(f32[], sum)", "broadcast(f32[], root=0)"));
  EXPECT_THAT([&] { mpi::all_reduce(odd ? Tensor::placeholder({}, DType::f32) : one); },
              Invalid(odd ? "is a placeholder" : "Rank 1 has failed: [all_reduce] f32[] is a"));
  mpi::all_reduce(one);
  EXPECT_EQ(one.at({}).to_int(), mpi::size());
}

TEST(Ranks, AForkedChildIsNone) {
  const Tensor one = number(1);
  mpi::all_reduce(one);
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    const auto refused = Fails(ErrorCode::usage, "A forked child is no rank");
    std::exit(testing::Value([&] { mpi::all_reduce(one); }, refused) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  mpi::all_reduce(one);
  EXPECT_EQ(one.at({}).to_int(), mpi::size() * mpi::size());
}

TEST(Lifetime, TheHostKeepsItsOwnMpi) {
  MPI_Init(nullptr, nullptr);
  const Tensor one = number(1);
  mpi::all_reduce(one);
  EXPECT_EQ(one.at({}).to_int(), 2);
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
  EXPECT_EQ(handler, MPI_ERRORS_ARE_FATAL);
  const auto reduce = [&] { mpi::all_reduce(one); };
  std::jthread([&] { EXPECT_THAT(reduce, Fails(ErrorCode::usage, "main thread alone")); }).join();
  MPI_Finalize();
  EXPECT_THAT(reduce, Fails(ErrorCode::usage, "MPI has been finalised"));
}

TEST(Lifetime, AnErrorOfMpiIsThrown) {
  MPI_Init(nullptr, nullptr);
  spoil_broadcasts = true;
  const auto failed = Fails(ErrorCode::unavailable, "MPI_ERR_ROOT");
  EXPECT_THAT([] { mpi::broadcast(number(1)); }, failed);
  EXPECT_THAT([] { mpi::all_reduce(number(1)); }, failed);
  MPI_Finalize();
}

TEST(Lifetime, ARankThatHasLeftIsNotWaitedFor) {
  if (mpi::rank() == 1) return;
  const auto left = Fails(ErrorCode::unavailable, "Rank 1 has left the job");
  EXPECT_THAT([] { mpi::all_reduce(number(1)); }, left);
  EXPECT_THAT([] { mpi::broadcast(number(1)); }, left);
}

TEST(Lifetime, TheLauncherOfAnotherMpiIsNoticed) {
  EXPECT_THAT(mpi::size, Fails(ErrorCode::unavailable, "2 ranks, but MPI sees this one alone"));
}

TEST(Lifetime, EachRankHasItsShareOfTheCores) {
  int threads = 1;
  set_parallel_loop([&](int count, const std::function<void(int)>& task) {
    threads = count;
    for (int i = 0; i < count; ++i) task(i);
  });
  copy(on_cpu({16 << 20}, DType::u8));
  set_parallel_loop(nullptr);
  const int cores = Device().parameters().compute_units;
  EXPECT_EQ(threads, std::max(cores / std::stoi(std::getenv("TEST_RANKS")), 1));
}

}  // namespace
}  // namespace gems::test
