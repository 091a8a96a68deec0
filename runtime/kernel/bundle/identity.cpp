#include "runtime/kernel/bundle/identity.h"

#include <algorithm>

#include "runtime/core/text.h"
#include "runtime/kernel/digest.h"

namespace gems {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

/// Where the line starts that declares the kernel; the text's end if there is none.
std::size_t start_of_signature(std::string_view ttir) {
  for (std::size_t at = 0; at < ttir.size(); at = std::min(ttir.find('\n', at), ttir.size())) {
    at = std::min(ttir.find_first_not_of(" \t\r\n", at), ttir.size());
    if (ttir.substr(at).starts_with("tt.func public ")) return at;
  }
  return ttir.size();
}

struct Promise {
  std::int64_t divisor = 0;
  std::size_t length = 0;  ///< 0 if there is none.
};

Promise promise_at(std::string_view text) {
  constexpr std::string_view kBefore = " {tt.divisibility = ";
  constexpr std::string_view kAfter = " : i32}";
  if (!text.starts_with(kBefore)) return {};
  text.remove_prefix(kBefore.size());
  const std::size_t digits = text.find_first_not_of("0123456789");
  if (digits == kNowhere || !text.substr(digits).starts_with(kAfter)) return {};
  const std::int64_t divisor = parse_integer(text.substr(0, digits)).value_or(0);
  return divisor > 0 ? Promise{divisor, kBefore.size() + digits + kAfter.size()} : Promise();
}

/// Takes out the promises that stand as Triton and our tracer print them: alone in their braces,
/// and on the signature's line. Any other stays in the text, and so must match exactly.
std::string take_promises(std::string_view ttir, Promises& promises) {
  std::string rest(ttir.substr(0, start_of_signature(ttir)));
  ttir.remove_prefix(rest.size());
  for (int depth = 0; !ttir.empty() && ttir[0] != '\n' && !ttir.starts_with("//");) {
    if (const Promise found = promise_at(ttir); found.length > 0 && !promises.empty()) {
      promises.back() = found.divisor;
      ttir.remove_prefix(found.length);
      continue;
    }
    if (ttir[0] == '%') promises.push_back(1);
    if (ttir[0] == '(') ++depth;
    if (ttir[0] == ')' && --depth == 0) break;
    const std::size_t length = token_length(ttir);
    rest += ttir.substr(0, length);
    ttir.remove_prefix(length);
  }
  while (!promises.empty() && promises.back() == 1) promises.pop_back();
  return rest += ttir;
}

}  // namespace

KernelIdentity::KernelIdentity(const KernelText& kernel) : key(kernel.builtin_key) {
  const std::string rest = take_promises(kernel.ttir, promises);
  if (key.empty()) key = "text/" + digest_of(without_locations(rest));
}

bool KernelIdentity::keeps(const Promises& relied_on) const {
  for (std::size_t i = 0; i < relied_on.size(); ++i) {
    if ((i < promises.size() ? promises[i] : 1) % relied_on[i] != 0) return false;
  }
  return true;
}

std::string without_promises(std::string_view ttir) {
  Promises taken;
  return take_promises(ttir, taken);
}

}  // namespace gems
