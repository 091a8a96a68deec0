#include "runtime/core/settings.h"

#include "tests/support/sandbox.h"

namespace gems::test {
namespace {

TEST(Settings, AreTrimmedAndTakeAnyCase) {
  const ScopedEnv fallback("GEMS_FALLBACK", " Error\n");
  const ScopedEnv types("GEMS_DISABLE_TYPES", "FP64, int64");
  const ScopedEnv folder("GEMS_DUMP", " /Some/Where ");
  const ScopedEnv unset("GEMS_JIT", " ");
  EXPECT_EQ(options().fallback, Fallback::error);
  EXPECT_EQ(settings().enabled_types, (Capabilities{.fp64 = false, .bf16 = true, .int64 = false}));
  EXPECT_EQ(settings().dump_dir, "/Some/Where");
  EXPECT_TRUE(settings().jit);
}

TEST(Settings, ABadValueNamesTheVariableAndTheValidValues) {
  const auto expect = [](const char* name, const char* value, const std::string& text) {
    const ScopedEnv bad(name, value);
    EXPECT_THAT(options, Fails(ErrorCode::bad_setting, text));
  };
  expect("GEMS_FALLBACK", "no", "GEMS_FALLBACK is 'no', but must be one of allow, warn, error.");
  expect("GEMS_SUB_GROUP", "12", "is '12', but must be one of 1, 8, 16, 32, 64.");
  expect("GEMS_NUM_THREADS", "2x", "GEMS_NUM_THREADS is '2x', but must be a whole number from 0");
  expect("GEMS_CACHE_MAX_MB", "-1", "GEMS_CACHE_MAX_MB is '-1'");
  expect("GEMS_DISABLE_TYPES", "fp16", "fp64, bf16 and int64");
}

TEST(Settings, FindTheCacheFolder) {
  const ScopedEnv ours("GEMS_CACHE_DIR", "");
  const ScopedEnv home("HOME", "/home/someone");
  const ScopedEnv no_xdg("XDG_CACHE_HOME", "");
  EXPECT_EQ(settings().cache_dir, "/home/someone/.cache/gems");
  const ScopedEnv xdg("XDG_CACHE_HOME", "/caches");
  EXPECT_EQ(settings().cache_dir, "/caches/gems");
}

TEST(Settings, ConfigureChangesAllOrNothing) {
  const ScopedEnv threads("GEMS_NUM_THREADS", "2");
  EXPECT_THAT([] { configure({.threads = -1, .fallback = Fallback::error}); },
              Fails(ErrorCode::bad_setting, "threads is -1"));
  const auto both = [] { return std::pair(*options().threads, *options().fallback); };
  EXPECT_EQ(both(), std::pair(2, Fallback::warn));
  configure({.threads = 3});
  configure({.fallback = Fallback::allow});
  EXPECT_EQ(both(), std::pair(3, Fallback::allow));
}

}  // namespace
}  // namespace gems::test
