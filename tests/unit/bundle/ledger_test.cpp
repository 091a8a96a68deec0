// A bundle finds a built-in kernel by its key, and never looks at its text. So a change to a kernel
// must be noticed here, where someone can say whether the code of earlier releases still does.

#include <fmt/format.h>
#include <gems/gems.h>

#include <cstdlib>
#include <map>
#include <sstream>

#include "runtime/core/file.h"
#include "runtime/core/text.h"
#include "runtime/kernel/bundle/identity.h"
#include "runtime/kernel/digest.h"
#include "runtime/registry/bundle/workload.h"
#include "runtime/registry/conformance/calls.h"
#include "runtime/registry/router.h"
#include "tests/support/sandbox.h"
#include "tests/support/tensors.h"

namespace gems::test {
namespace {

constexpr const char* kLedger = "tests/bundles/kernels.txt";

/// A text lists operations in the order in which the C++ compiler evaluates arguments. The ledger
/// has that of GCC on x86-64. Keys are the same everywhere.
#if defined(__x86_64__) && !defined(__clang__)
constexpr bool kHasLedgersOrder = true;
#else
constexpr bool kHasLedgersOrder = false;
#endif

/// The digest of each kernel's text, by its key.
using Kernels = std::map<std::string, std::string>;

std::string digest_of_text(const KernelText& kernel) {
  return digest_of(without_locations(without_promises(kernel.ttir)));
}

/// The kernels that check indices come ahead of any route, so only a recording shows them.
Kernels kernels_that_verify() {
  const TempDir folder;
  const std::filesystem::path workload = folder.path() / "calls.jsonl";
  const Tensor rows = filled(DType::f32, {300, 4}, 1);
  const Tensor indices = filled(DType::i64, {300}, 1);
  const Tensor pages = filled(DType::f32, {2, 1, 1, 4}, 1);
  record_workload(workload.string());
  call("index_select", rows, 0, indices);
  call("nll_loss", rows, indices);
  call("paged_attention", rows.view({300, 1, 4}), pages, pages, indices.view({300, 1}), indices);
  record_workload("");
  Kernels kernels;
  const auto add = [&](const KernelForms& forms) {
    const KernelText& kernel = *forms.for_device_with(Device().capabilities());
    kernels[kernel.builtin_key] = digest_of_text(kernel);
  };
  parse_workload(read_file(workload), "calls", {[](const WantedCall&) {}, add});
  EXPECT_GE(kernels.size(), 3);
  return kernels;
}

/// Traces the calls of `gems check` for a CPU, and for a GPU with matrix cores and one that lacks
/// types. Their sizes are fixed, since a bundle does not mind what the vendors' files say.
std::map<std::string, Kernels> kernels_by_operator() {
  const Knobs sizes{{"tile", 1024},       {"programs", 64},    {"block_m", 32},
                    {"block_n", 32},      {"block_k", 16},     {"core_block_m", 64},
                    {"core_block_n", 64}, {"core_block_k", 32}};
  const Target cpu = Target::parse("cpu:x86-64-v3");
  const Target gpu = Target::parse("cuda:sm_90");
  Target narrow = gpu;
  narrow.capabilities = {.fp64 = false, .bf16 = false, .int64 = false};

  std::map<std::string, Kernels> all{{"verify", kernels_that_verify()}};
  const auto trace = [&](const Entry& op, const Call& call, const Target& target) {
    const Candidates only_generic{.filter = op.candidates()->filter};
    Router router(op, only_generic, call, target);
    const Choice choice = router.next();
    if (!choice.launches_kernels()) return;
    router.use(&sizes);
    for (const KernelText& kernel : router.trace(choice)) {
      ASSERT_NE(kernel.builtin_key, "") << call.op << " must make its kernels with kernel_of.";
      const std::string text = digest_of_text(kernel);
      const auto known = all[std::string(call.op)].try_emplace(kernel.builtin_key, text).first;
      ASSERT_EQ(known->second, text)
          << "Two kernels have the key " << kernel.builtin_key
          << ". Give each kernel and each Function of an operator a name of its own.";
    }
  };
  conformance::for_each_trial({}, Coverage::full, [&](const Entry& op, const auto& trial) {
    for (const Target& target : {cpu, gpu, narrow}) trace(op, trial.call(), target);
  });
  return all;
}

struct Line {
  std::string keys;
  std::string texts;
};

Line line_of(const Kernels& kernels) {
  std::string keys;
  std::string texts;
  for (const auto& [key, text] : kernels) {
    keys += key;
    texts += text;
  }
  return {digest_of(keys).substr(0, 12), digest_of(texts).substr(0, 12)};
}

std::map<std::string, Line> read_ledger() {
  std::map<std::string, Line> lines;
  for (const std::string& text : split(read_file(kLedger), '\n')) {
    std::istringstream words(text);
    if (std::string op; words >> op && op != "#") words >> lines[op].keys >> lines[op].texts;
  }
  return lines;
}

TEST(Ledger, NoBuiltInKernelChangesUnnoticed) {
  const std::map<std::string, Line> earlier = read_ledger();
  std::string today =
      "# Each operator, with a digest of its kernels' keys and one of their texts.\n";
  std::vector<std::string> other_keys;
  std::vector<std::string> other_texts;
  const auto all = kernels_by_operator();
  for (const auto& [op, kernels] : all) {
    const Line line = line_of(kernels);
    today += fmt::format("{} {} {}\n", op, line.keys, line.texts);
    const auto found = earlier.find(op);
    if (found == earlier.end() || found->second.keys != line.keys) {
      other_keys.push_back(op);
    } else if (kHasLedgersOrder && found->second.texts != line.texts) {
      other_texts.push_back(op);
    }
  }
  if (kHasLedgersOrder && std::getenv("TEST_ACCEPT_KERNELS") && !HasFailure()) {
    replace_file(kLedger, {today});
    return;
  }
  constexpr const char* kAdvice =
      "If the code of an earlier release could no longer stand in for one, rename it, as "
      "docs/bundles.md says. Then run: TEST_ACCEPT_KERNELS=1 build/tests/bundle_test";
  EXPECT_THAT(other_texts, testing::IsEmpty())
      << "These operators' kernels have changed under the same keys, so bundles will launch their "
         "old code. "
      << kAdvice;
  EXPECT_THAT(other_keys, testing::IsEmpty())
      << "These operators' kernels have other keys, and maybe other texts. Unless only the samples "
         "have changed, bundles will now lack some. "
      << kAdvice;
  EXPECT_EQ(all.size(), earlier.size());
}

}  // namespace
}  // namespace gems::test
