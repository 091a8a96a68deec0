#include "runtime/core/lasting.h"

#include <set>
#include <string>

#include "runtime/core/fork.h"
#include "runtime/core/lifetime.h"

namespace gems {

const char* lasting(std::string_view text) {
  struct Texts {
    ForkSafeMutex mutex;
    std::set<std::string> all;
  };
  auto& texts = immortal<Texts>();
  const std::scoped_lock lock(texts.mutex);
  return texts.all.emplace(text).first->c_str();
}

}  // namespace gems
