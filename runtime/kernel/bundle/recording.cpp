#include "runtime/kernel/bundle/recording.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <set>

#include "gems/bundle.h"
#include "runtime/core/error.h"
#include "runtime/core/file.h"
#include "runtime/core/fork.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/log.h"
#include "runtime/core/text.h"
#include "runtime/kernel/bundle/fields.h"
#include "runtime/kernel/digest.h"
#include "runtime/kernel/language/trace.h"

namespace gems {
namespace {

constexpr std::size_t kMostSeen = 1 << 14;

struct Seen {
  ForkSafeMutex mutex;
  std::string recording;
  std::set<std::string> digests;
};

/// Throws `io`. The file is not kept open, since a host may close or move what it does not know.
void append(const std::filesystem::path& path, std::string_view bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (file && write_all(file.get(), bytes)) return;
  fail(ErrorCode::io, "[record] Cannot write '{}': {}.", path.string(), system_message(errno));
}

/// As after a full disk. What follows must not be spoilt too.
bool ends_within_a_line(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  char last = '\n';
  return file && lseek(file.get(), -1, SEEK_END) >= 0 && read(file.get(), &last, 1) == 1 &&
         last != '\n';
}

}  // namespace

bool is_new_to_workload(std::string_view what) {
  const Settings& now = settings();
  std::string recording = fmt::format("{} {}", now.workload_number, now.workload.string());
  auto& seen = immortal<Seen>();
  const std::scoped_lock lock(seen.mutex);
  // To forget costs only a line that comes twice.
  if (seen.recording != recording || seen.digests.size() >= kMostSeen) seen.digests.clear();
  seen.recording = std::move(recording);
  return seen.digests.insert(digest_of(what)).second;
}

void add_to_workload(std::string_view line) {
  try {
    const std::filesystem::path& path = settings().workload;
    append(path, fmt::format("{}{}\n", ends_within_a_line(path) ? "\n" : "", line));
  } catch (const Error& error) {
    warn_once(error.what(), fmt::format("{} The recorded workload is incomplete.", error.what()));
  }
}

KernelForms::KernelForms(std::string_view ttir) : forms_{{.text = {std::string(ttir)}}} {}

KernelForms::KernelForms(const tl::detail::Definition& kernel, const tl::detail::Binding& binding) {
  for (const bool int64 : {true, false}) {
    for (const bool bf16 : {true, false}) {
      const Capabilities types{.bf16 = bf16, .int64 = int64};
      try {
        KernelText text = tl::Trace::record(kernel, binding, types, /*tells_multiples=*/true);
        const KernelText* known = for_device_with(types);
        if (known && known->ttir == text.ttir && known->builtin_key == text.builtin_key) continue;
        forms_.push_back({std::move(text), !bf16, !int64});
      } catch (const Error&) {
        continue;  // A launch on such a device would say why.
      }
    }
  }
}

KernelForms::KernelForms(const fields::Field& line) {
  for (const fields::Field& form : line["kernel"].items()) {
    forms_.push_back({.text = {form["ttir"].bytes(), form["builtin_key"].bytes()},
                      .lacks_bf16 = form["lacks_bf16"].flag(),
                      .lacks_int64 = form["lacks_int64"].flag()});
  }
}

const KernelText* KernelForms::for_device_with(const Capabilities& types) const {
  const KernelText* found = nullptr;
  for (const Form& form : forms_) {
    if (!(form.lacks_bf16 && types.bf16) && !(form.lacks_int64 && types.int64)) found = &form.text;
  }
  return found;
}

void KernelForms::record() const {
  if (forms_.empty()) return;
  fields::Json json;
  json["format"] = kWorkloadFormat;
  for (const Form& form : forms_) {
    fields::Json& item = json["kernel"].emplace_back();
    item["ttir"] = fields::from_bytes(form.text.ttir);
    item["builtin_key"] = fields::from_bytes(form.text.builtin_key);
    item["lacks_bf16"] = form.lacks_bf16;
    item["lacks_int64"] = form.lacks_int64;
  }
  if (const std::string line = fields::to_text(json); is_new_to_workload(line)) {
    add_to_workload(line);
  }
}

void record_workload(std::string_view file) {
  static constinit std::atomic<std::uint64_t> recordings = 0;
  const std::filesystem::path path = file.empty() ? std::filesystem::path() : anchored(file);
  if (!path.empty()) append(path, "");
  const std::uint64_t number = path.empty() ? 0 : ++recordings;
  change_settings([&](Settings& next) {
    next.workload = path;
    next.workload_number = number;
  });
}

}  // namespace gems
