// A kernel's description comes from another process or from a file, so all of it is checked.

#include "runtime/kernel/protocol.h"

#include <gtest/gtest.h>

namespace gems::test {
namespace {

using report::Operand;
using Kind = report::Site::Kind;

bool is_read(Kind kind, const std::vector<Operand>& operands) {
  KernelBinary binary;
  binary.sites = {{.kind = kind, .operands = operands}};
  return KernelBinary::decode(binary.encode()).has_value();
}

TEST(Description, HoldsOnlyTilesThatCanBe) {
  EXPECT_TRUE(is_read(Kind::print, {{.bits = 64, .shape = {1024, 1024}}}));
  EXPECT_FALSE(is_read(Kind::print, {{.bits = 64, .shape = {1024, 2048}}}));
  EXPECT_FALSE(is_read(Kind::print, {{.bits = 32, .shape = {4, INT64_MAX}}}));
  EXPECT_FALSE(is_read(Kind::print, {{.bits = 32, .shape = {0}}}));
  EXPECT_FALSE(is_read(Kind::print, {{.bits = 65}}));
  EXPECT_FALSE(is_read(Kind::print, {{.format = static_cast<Operand::Format>(4), .bits = 32}}));
}

TEST(Description, HoldsOnlySitesThatCanReport) {
  EXPECT_TRUE(is_read(Kind::print, {}));
  EXPECT_TRUE(is_read(Kind::atomic, {{.bits = 32}}));
  EXPECT_FALSE(is_read(Kind::assertion, {}));
  EXPECT_FALSE(is_read(static_cast<Kind>(5), {{.bits = 32}}));
}

}  // namespace
}  // namespace gems::test
