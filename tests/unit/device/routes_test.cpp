// Transfers and routes on devices whose memory the host cannot read.

#include "runtime/core/elements.h"
#include "runtime/core/shape.h"
#include "tests/unit/device/fixture.h"

namespace gems::test {
namespace {

/// Each element's bytes, in row-major order.
std::string bytes_of(const Tensor& tensor) {
  const Tensor dense = tensor.to(Device()).contiguous();
  return {static_cast<const char*>(dense.data()), dense.numel() * size_of(dense.dtype())};
}

/// A `Guarded` tensor with the memory around it, on a device. That memory moves only as a whole, so
/// no strided transfer is checked by another.
class Remote {
 public:
  Remote(const Dims& shape, DType type, Layout layout, Device device)
      : local_(shape, type, layout), here_(whole()), there_(here_.to(device)) {}

  Tensor tensor() const {
    return there_.as_strided(local_.tensor().shape(), local_.tensor().strides(), offset());
  }
  Tensor holding(const Tensor& values) const {
    copy_elements(values, local_.tensor());
    there_.assign(here_);
    return tensor();
  }
  const Guarded& fetched() const {
    here_.assign(there_);
    return local_;
  }

 private:
  std::int64_t offset() const {
    const Tensor& local = local_.tensor();
    const auto bytes = static_cast<char*>(local.data()) - static_cast<char*>(local.owner().get());
    return bytes / static_cast<std::int64_t>(size_of(local.dtype()));
  }
  /// With as much after the elements as there is before them.
  Tensor whole() const {
    const Tensor& local = local_.tensor();
    const Extent extent(local);
    const std::int64_t rest = local.numel() > 0 ? extent.lowest + extent.highest + 1 : 0;
    return local.as_strided({2 * offset() + rest}, {1}, -offset());
  }

  Guarded local_;
  Tensor here_;
  Tensor there_;
};

/// On a device without streams and on one with them. Neither has FP64, BF16 or INT64.
class Narrow : public World, public testing::WithParamInterface<const char*> {
 protected:
  const Device device = Device::open(GetParam());
  const std::string label = device.id();
  const CapturedLog log;
};
INSTANTIATE_TEST_SUITE_P(On, Narrow, testing::Values("beta", "lazy"),
                         [](const auto& test) { return test.param; });

TEST_P(Narrow, TransfersInEveryLayout) {
  std::size_t turn = 0;
  for (const Dims& shape : {Dims{}, Dims{7}, Dims{3, 1, 5}, Dims{4, 3, 2}, Dims{2, 0}}) {
    for (const Layout from : kAllLayouts) {
      for (const Layout to : kWritableLayouts) {
        const DType type = kAllTypes.at(turn++ % kAllTypes.size());
        const Tensor values = random_tensor(shape, type, from);
        const Tensor there = Remote(shape, type, from, device).holding(values);
        const Tensor elsewhere = Remote(shape, type, from, Device::open("apu:2")).holding(values);
        for (const Tensor& source : {values, there, elsewhere}) {
          const Remote target(shape, type, to, device);
          target.tensor().assign(source);
          const Guarded& result = target.fetched();
          ASSERT_EQ(bytes_of(result.tensor()), bytes_of(values)) << turn;
          ASSERT_TRUE(result.guards_are_whole()) << turn;
        }
        const Guarded back(shape, type, to);
        back.tensor().assign(there);
        ASSERT_EQ(bytes_of(back.tensor()), bytes_of(values)) << turn;
        ASSERT_TRUE(back.guards_are_whole()) << turn;
      }
    }
  }
}

TEST_P(Narrow, TransfersWithFewCopiesAndDespiteOverlap) {
  const Tensor values = random_tensor({8, 8192}, i32);
  const Tensor x = values.to(device);
  const auto copies_to_fetch = [&](const std::function<Tensor(const Tensor&)>& view) {
    const int before = mock::board(GetParam()).copies;
    EXPECT_TRUE(bytes_of(view(x)) == bytes_of(view(values)));
    return mock::board(GetParam()).copies - before;
  };
  EXPECT_EQ(copies_to_fetch([](const Tensor& t) { return t.transpose(0, 1); }), 1);
  EXPECT_EQ(copies_to_fetch([](const Tensor& t) { return t.slice(1, 1, 8192, 2); }), 1);
  EXPECT_EQ(copies_to_fetch([](const Tensor& t) { return t.slice(1, 5, 9); }), 8);

  const Tensor row = tensor_of(i32, {5}, {1, 2, 3, 4, 5}).to(device);
  row.slice(0, 1, 5).assign(row.slice(0, 0, 4));
  row.set({2}, -7);
  EXPECT_THAT(values_of(row), ElementsAre(1, 1, -7, 3, 4));
  EXPECT_EQ(error_of([&] { row.assign(four(0)); }),
            "invalid_argument: [copy] Cannot copy f32[4] to i32[5]. To cast or broadcast on one "
            "device, use copy_out.");
}

TEST_P(Narrow, RunsGenericAndEmulatedKernelsAsTheCpuDoes) {
  for (const DType type : {f32, bf16}) {
    const Tensor x = random_tensor({5, 33}, type);
    const Tensor there = Remote(x.shape(), type, Layout::flipped, device).holding(x);
    const Remote out(x.shape(), type, Layout::padded, device);
    EXPECT_EQ(route_of([&] { mul_out(out.tensor(), there, there); }),
              type == f32 ? "generic" : "emulated");
    const Guarded& result = out.fetched();
    EXPECT_EQ(bytes_of(result.tensor()), bytes_of(mul(x, x)));
    EXPECT_TRUE(result.guards_are_whole());
  }
  EXPECT_EQ(sum(filled(bf16, {512}, 1).to(device)).at({}).to_double(), 512);
  EXPECT_EQ(sum(filled(f32, {1 << 20}, 1).to(device)).at({}).to_double(), 1 << 20);
  EXPECT_THAT(values_of(sum(Tensor::empty({2, 0}, f32, device), {1})), ElementsAre(0, 0));
  EXPECT_THAT(log.messages(), IsEmpty());
}

TEST_P(Narrow, ServesStridedAndInPlaceResultsOnTheHost) {
  const Tensor x = random_tensor({3, 4}, f64);
  const Tensor row = random_tensor({3, 4}, f64, Layout::repeated);
  const Tensor broadcast = Remote({3, 4}, f64, Layout::repeated, device).holding(row);
  for (const Layout layout : kWritableLayouts) {
    const Remote out({3, 4}, f64, layout, device);
    EXPECT_EQ(route_of([&] { add_out(out.tensor(), x.to(device), broadcast); }), "host");
    EXPECT_EQ(route_of([&] { add_out(out.tensor(), out.tensor(), out.tensor()); }), "host");
    const Guarded& result = out.fetched();
    EXPECT_EQ(bytes_of(result.tensor()), bytes_of(mul(add(x, row), 2)));
    EXPECT_TRUE(result.guards_are_whole());
  }
  const Tensor shifted = tensor_of(f64, {4}, {1, 2, 3, 4}).to(device);
  mul_out(shifted.slice(0, 1, 4), shifted.slice(0, 0, 3), 10);
  EXPECT_THAT(values_of(shifted), ElementsAre(1, 10, 20, 30));
  EXPECT_EQ(log.messages().at(0),
            "[add] " + label +
                " has no float64, so the call takes the slower route 'host'. Cast the input to "
                "float32, or set GEMS_FALLBACK=allow.");
}

TEST_P(Narrow, NeverNarrowsAValue) {
  constexpr std::int64_t kBig = (std::int64_t{1} << 53) + 1;
  EXPECT_EQ(add(filled(i64, {1}, kBig).to(device), 2).at({0}).to_int(), kBig + 2);
  EXPECT_EQ(add(filled(f64, {1}, 1).to(device), 0x1p-50).at({0}).to_double(), 1 + 0x1p-50);
  EXPECT_EQ(sum(filled(i32, {4}, INT32_MAX).to(device)).at({}).to_int(), 4LL * INT32_MAX);
  const Tensor index = argmax(tensor_of(f32, {3}, {1, 9, 2}).to(device));
  EXPECT_EQ(index.device(), device);
  EXPECT_EQ(to_string(index), "i64[]");
  EXPECT_EQ(index.at({}).to_int(), 1);
}

TEST_P(Narrow, FallsBackOnlyWhereItMay) {
  const Tensor x = tensor_of(f32, {3}, {0, 64, 128}).to(device);
  const Tensor out = filled(f32, {3}, -1).to(device);
  EXPECT_EQ(route_of([&] { EXPECT_THAT(values_of(silu(x)), ElementsAre(0, 64, 128)); }), "host");

  const ScopedEnv no_jit("GEMS_JIT", "off");
  {
    const ScopedEnv strict("GEMS_FALLBACK", "error");
    EXPECT_EQ(route_of([&] {
                EXPECT_EQ(error_of([&] { silu_out(out, x); }),
                          "no_route: [silu] silu is on " + device.vendor() +
                              "'s list of unused operators. Use another device, or set "
                              "GEMS_FALLBACK=allow.");
              }),
              "none");
    EXPECT_THAT(error_of([&] { gelu_out(out, x); }), HasSubstr("GEMS_JIT=off forbids compiling"));
    EXPECT_THAT(values_of(out), Each(-1));
  }
  EXPECT_EQ(route_of([&] { gelu_out(out, x); }), "reference");
  EXPECT_THAT(values_of(out), ElementsAre(0, 64, 128));
}

TEST_P(Narrow, RefusesAKernelWithATypeThatItLacksOrTooLargeAGrid) {
  for (const std::string type : {"f64", "bf16", "i64"}) {
    const std::string ttir = "tt.func public @keep(%p: !tt.ptr<" + type +
                             ">) {\n%v = tt.load %p : !tt.ptr<" + type +
                             ">\ntt.store %p, %v : !tt.ptr<" + type + ">\ntt.return\n}";
    EXPECT_EQ(CompiledKernel(ttir, Device::open("apu:0")).name(), "keep");
    EXPECT_EQ(error_of([&] { CompiledKernel(ttir, device).name(); }),
              "invalid_argument: [keep] The kernel uses " + type + ", which " + label +
                  " does not have. Use another type.");
  }
  const Tensor x = four(1, device);
  const CompiledKernel kernel(add_ttir(), device);
  EXPECT_EQ(error_of([&] { kernel.launch({1, 1, 65}, {x, x, x, 4}); }),
            "invalid_argument: [add] The grid is 1 x 1 x 65, and the limit of " + label +
                " is 2147483647 x 65535 x 64. Give each program more work.");
  kernel.launch({1}, {x, x, x, 3});
  EXPECT_THAT(values_of(x), ElementsAre(2, 2, 2, 1));
}

TEST_P(Narrow, TakesABrokenDriverForAnErrorAndNotForAReasonToFallBack) {
  const Tensor x = four(1, device);
  mock::board(GetParam()).failing = "launch";
  EXPECT_THAT(error_of([&] { add(x, x); }),
              HasSubstr("] " + label + " failed: the fuse has blown."));
  mock::board(GetParam()).failing = "copy";
  EXPECT_EQ(error_of([&] { x.to(cpu); }),
            "unavailable: [copy] " + label + " failed: the fuse has blown.");
}

TEST_P(Narrow, WorksBesideAnotherVendor) {
  const Device alpha = Device::open("apu:0");
  const Tensor there = add(four(1, alpha), 2);
  const Tensor here = add(there.to(device), 4);
  EXPECT_THAT(values_of(add(here.to(alpha), there)), Each(10));
  EXPECT_EQ(route_of([&] { silu(there); }) + " " + route_of([&] { silu(here); }), "generic host");
  EXPECT_EQ(error_of([&] { add(there, here); }),
            "invalid_argument: [add] The tensors are on apu:0 and on " + device.id() +
                ". Move them to one device.");
}

}  // namespace
}  // namespace gems::test
