// Each side of the limits on tensors and on the names of devices. docs/limits.md lists them.

#include "gems/devices.h"
#include "gems/tensor.h"
#include "runtime/device/request.h"
#include "tests/support/sandbox.h"

namespace gems::test {
namespace {

TEST(Limit, OfATensorsRank) {
  EXPECT_EQ(Tensor::empty(Dims(64, 1), DType::f32, Device()).rank(), 64);
  EXPECT_THAT([] { Tensor::empty(Dims(65, 1), DType::f32, Device()); },
              Invalid("The rank is 65, and the limit is 64"));
}

TEST(Limit, OfATensorsElements) {
  constexpr std::int64_t kMost = std::int64_t{1} << 59;
  EXPECT_EQ(Tensor::placeholder({kMost}, DType::f64).numel(), kMost);
  EXPECT_THAT([] { Tensor::placeholder({kMost + 1}, DType::u8); }, Invalid("too many elements"));
}

TEST(Limit, OfADevicesIndex) {
  EXPECT_EQ(DeviceRequest::parse("cpu:2147483647").index, INT32_MAX);
  EXPECT_THAT([] { DeviceRequest::parse("cpu:2147483648"); },
              Fails(ErrorCode::usage, "is not a device"));
}

TEST(Limit, OfADeviceMask) {
  const ScopedEnv vendor("GEMS_VENDOR", "cpu");
  EXPECT_THAT(devices({.include = {std::string(1000, 'x')}}), testing::IsEmpty());
  EXPECT_THAT([] { devices({.include = {std::string(1001, 'x')}}); },
              Fails(ErrorCode::usage, "has 1001 characters, and the limit is 1000"));
}

}  // namespace
}  // namespace gems::test
