// A kernel's name, its source's path and what it prints or asserts are data, whatever they hold.

#include <fmt/format.h>

#include "gems/log.h"
#include "runtime/kernel/digest.h"
#include "runtime/kernel/language/trace.h"
#include "tests/support/names.h"
#include "tests/unit/kernel/harness.h"

namespace gems::test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;

class OddNames : public WithEmptyCaches {
 protected:
  static std::string storing_seven(const std::string& name) {
    return tl::trace(
        name, [](tl::Signature& takes) { tl::store(takes.pointer(i32), 7); }, Device());
  }
};

TEST_F(OddNames, OfKernelsRunAndComeBack) {
  for (const std::string& name : {odd_name, std::string("a\0b", 3), std::string(5000, 'x')}) {
    const CompiledKernel kernel(storing_seven(name), Device());
    EXPECT_EQ(kernel.name(), name);
    EXPECT_EQ(stored_by(kernel), 7);
  }
}

TEST_F(OddNames, OfKernelsCompileForGpus) {
  EXPECT_THAT(compile(storing_seven(odd_name), "cuda:sm_90"),
              HasSubstr(".entry gems_kernel____a_b_______loc___n_s___0___x______("));
}

TEST_F(OddNames, OfKernelsReachNoFileNameAndBreakNoLogLine) {
  const ScopedEnv dump("GEMS_DUMP", folder_.path() / "dump");
  const ScopedEnv level("GEMS_LOG", "info");
  const CapturedLog log;
  const CompiledKernel kernel(storing_seven(odd_name), Device());
  EXPECT_THAT(log.messages(), Contains(HasSubstr("[compile] " + odd_name_shown + " for cpu")));
  std::vector<std::string> files;
  for (const fs::path& file : fs::recursive_directory_iterator(folder_.path())) {
    files.push_back(file.lexically_relative(folder_.path()));
  }
  EXPECT_GT(files.size(), 10);
  EXPECT_THAT(files, Each(testing::MatchesRegex("(cache|dump)(/[a-z0-9][a-z0-9.-]*)*")));
}

TEST_F(OddNames, InPrintsAndAssertionsComeBackAsTheyAre) {
  std::string printed;
  set_print_sink([&](std::string_view lines) { printed += lines; });
  const auto reporting = [](const tl::Value& n) {
    tl::device_print(odd_name, {n});
    tl::device_assert(n < 0, odd_name);
  };
  EXPECT_THAT([&] { run(reporting, 3); }, Fails(ErrorCode::kernel_fault, ": " + odd_name + "."));
  set_print_sink(nullptr);
  EXPECT_EQ(printed, "pid (0, 0, 0) idx () " + odd_name + ": 3\n");
}

TEST_F(OddNames, OfSourcesComeBackInErrorsAndStayOutOfKeys) {
  const auto from = [](const std::string& path, std::string_view operation) {
    return fmt::format("tt.func @f(%no: i1) {{\n{} loc({}:4:2)\ntt.return\n}}", operation,
                       tl::string_literal(path));
  };
  EXPECT_THAT([&] { CompiledKernel(from(odd_name, "%0 = llvm.add %no, %no : i1"), Device()); },
              Fails(ErrorCode::compile_failed, odd_name + ":4:2: "));
  const CompiledKernel kernel(from(odd_name, R"(tt.assert %no, "" : i1)"), Device());
  EXPECT_THAT([&] { kernel.launch({}, {false}); }, Fails(ErrorCode::kernel_fault, "a b\"'\\\n"));
  EXPECT_EQ(cache_key(from(odd_name, "gpu.barrier"), "cpu"),
            cache_key(from("a.py", "gpu.barrier"), "cpu"));
  EXPECT_NE(cache_key(storing_seven("f loc(1)"), "cpu"),
            cache_key(storing_seven("f loc(2)"), "cpu"));
}

}  // namespace
}  // namespace gems::test
