#include "runtime/kernel/ttir_text.h"

#include <fmt/core.h>

#include "runtime/core/text.h"
#include "runtime/core/user_text.h"

namespace gems {

std::string fault_in_text(std::string_view ttir) {
  constexpr std::size_t kDeepest = 1024;
  if (ttir.size() > kMaxTtirBytes) {
    return fmt::format("its text has {} bytes, and the limit is {}. Unroll less, or split it",
                       ttir.size(), size_in_words(kMaxTtirBytes));
  }
  // MLIR's parser would take it, and its reader trusts what it reads.
  if (ttir.starts_with("ML\xefR")) return "it is MLIR's bytecode. Give the IR as text";
  if (const auto at = too_deep_at(ttir, kDeepest)) {
    return fmt::format("TTIR:{}:1: brackets nest more than {} deep, which is the limit",
                       line_at(ttir, *at), kDeepest);
  }
  return {};
}

}  // namespace gems
