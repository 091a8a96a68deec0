#pragma once

#include <string>
#include <vector>

namespace gems::test {

/// What the fake `count_devices` answers.
inline constexpr int kFakeDeviceCount = 3;

/// The vendors whose devices were counted, one entry for each call.
std::vector<std::string>& counted_vendors();

}  // namespace gems::test
