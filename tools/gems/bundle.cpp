// `gems bundle`.

#include <algorithm>
#include <filesystem>
#include <map>

#include "gems/version.h"
#include "runtime/core/error.h"
#include "runtime/core/text.h"
#include "runtime/core/user_text.h"
#include "runtime/registry/bundle/maker.h"
#include "tools/gems/arguments.h"
#include "tools/gems/call_list.h"
#include "tools/gems/commands.h"
#include "tools/gems/files/output_file.h"
#include "tools/gems/progress.h"
#include "tools/gems/report.h"

namespace gems::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::size_t kMaxSourceBytes = 1 << 30;

/// No operator has a dot or a slash in its name, but a file need not have one either.
bool is_file(const std::string& word) {
  if (word.find_first_of("./") != std::string::npos) return true;
  std::error_code ignored;
  return fs::is_regular_file(word, ignored) &&
         std::ranges::count(operators(), word, &OperatorInfo::name) == 0;
}

BundleOrder::NamedCall call_of(std::span<const std::string> words, const std::string& place = {}) {
  const OperatorInfo op = find_operator(words.front());
  Arguments arguments(op, words.subspan(1));
  arguments.imagine();
  return {op.name, arguments.for_call(), place};
}

void check_usage(const Request& request) {
  const bool has_sources = !request.arguments.empty() || request.calls || request.for_check;
  const auto require = [](bool holds, std::string_view fault) {
    if (!holds)
      fail(ErrorCode::usage, "`gems bundle` {}. `gems bundle --help` has examples.", fault);
  };
  require(request.for_check || !request.quick, "takes --quick only with --check");
  if (request.shown) {
    require(!has_sources && request.targets.empty() && request.outputs.empty(),
            "takes nothing else with --show");
    return;
  }
  require(has_sources, "needs a recorded workload, a kernel, a call, --calls, --check or --show");
  require(!request.targets.empty(), "needs a --target, such as cpu for this processor");
  require(request.outputs.size() == 1, "needs one -o FILE");
}

/// Files come first. The words after them are a call, or with --check the operators.
BundleOrder order_of(const Request& request) {
  const auto check_is_not_output = [&](const std::string& source) {
    if (std::error_code ignored; fs::equivalent(source, request.outputs.front(), ignored)) {
      fail_to_write(request.outputs.front(), "it is one of the sources. Give another name");
    }
  };
  BundleOrder order{.targets = request.targets, .release = gems_version()};
  std::span words(request.arguments);
  for (; !words.empty() && is_file(words.front()); words = words.subspan(1)) {
    const std::string& file = words.front();
    check_is_not_output(file);
    auto& files = normalized(file).ends_with(".ttir") ? order.kernels : order.workloads;
    files.push_back({file, read_text(file, kMaxSourceBytes)});
  }
  if (request.for_check) {
    order.conformance = {{words.begin(), words.end()},
                         request.quick ? Coverage::quick : Coverage::full};
  } else if (!words.empty()) {
    order.calls.push_back(call_of(words));
  }
  if (request.calls) {
    check_is_not_output(*request.calls);
    for_each_call_in(*request.calls, "bundle", [&](const Words& line, const std::string& place) {
      order.calls.push_back(call_of(line, place));
    });
  }
  return order;
}

/// By target, and then by the kernels' name.
using Counts = std::map<std::string, std::map<std::string, int>>;

Counts counts_of(const BundleContents& contents) {
  Counts counts;
  for (const auto& kernel : contents.kernels) ++counts[kernel.target][kernel.name];
  return counts;
}

Json as_json(const std::string& file, const BundleContents& contents) {
  Json json{{"path", file},
            {"bytes", contents.bytes},
            {"format", contents.format},
            {"launch_abi", contents.launch_abi},
            {"release", contents.release},
            {"tuned_plans", contents.tuned_plans},
            {"targets", Json::array()},
            {"kernels", Json::array()}};
  for (const auto& [target, names] : counts_of(contents)) json["targets"].push_back(target);
  for (const auto& [name, target, key, bytes] : contents.kernels) {
    json["kernels"].push_back({{"name", name}, {"target", target}, {"key", key}, {"bytes", bytes}});
  }
  return json;
}

Table as_table(const std::string& file, const BundleContents& contents) {
  Table table{{"bundle", fmt::format("{}: {} kernels in {}", file, contents.kernels.size(),
                                     size_in_words(contents.bytes))},
              {"made by", fmt::format("Gems {}, in format {} and for launch ABI {}",
                                      contents.release, contents.format, contents.launch_abi)}};
  for (const auto& [target, names] : counts_of(contents)) {
    Words parts;
    for (const auto& [name, count] : names) parts.push_back(fmt::format("{} ({})", name, count));
    table.push_back({target, fmt::to_string(fmt::join(parts, ", "))});
  }
  if (contents.tuned_plans > 0) {
    table.push_back({"tuned", fmt::format("{} kinds of call", contents.tuned_plans)});
  }
  return table;
}

MadeBundle make(const Request& request) {
  const std::string& file = request.outputs.front();
  writable_target(file);  // Refused now, and not after a long compilation.
  const Progress progress(request.progress);
  BundleOrder order = order_of(request);
  order.progress = std::bind_front(&Progress::show, &progress);
  MadeBundle made = make_bundle(order);
  OutputFile output(file);
  output.write(made.bytes);
  output.commit();
  return made;
}

}  // namespace

Report bundle_command(const Request& request) {
  check_usage(request);
  if (request.shown) {
    const BundleContents contents = contents_of_bundle(*request.shown);
    return request.json ? to_text(as_json(*request.shown, contents))
                        : to_text(as_table(*request.shown, contents));
  }
  const MadeBundle made = make(request);
  if (request.json) {
    Json json = as_json(request.outputs.front(), made.contents);
    json["left_out"] = made.left_out;
    return to_text(json);
  }
  Table table = as_table(request.outputs.front(), made.contents);
  for (const std::string& cause : made.left_out) table.push_back({"left out", cause});
  return to_text(table);
}

}  // namespace gems::cli
