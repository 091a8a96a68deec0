// `gems compile`.

#include <deque>
#include <filesystem>

#include "gems/call.h"
#include "gems/ttir.h"
#include "runtime/core/error.h"
#include "runtime/core/user_text.h"
#include "runtime/kernel/ttir_text.h"
#include "tools/gems/arguments.h"
#include "tools/gems/commands.h"
#include "tools/gems/files/output_file.h"
#include "tools/gems/report.h"

namespace gems::cli {
namespace {

namespace fs = std::filesystem;

/// No operator has a dot or a slash in its name.
bool is_path(std::string_view subject) {
  return subject.find_first_of("./") != std::string_view::npos;
}

std::string read_kernel(const Request& request) {
  if (!request.arguments.empty()) {
    fail(ErrorCode::usage, "A kernel's file takes no argument, but '{}' follows '{}'.",
         request.arguments.front(), request.subject);
  }
  if (std::error_code ignored; fs::equivalent(request.subject, request.outputs.front(), ignored)) {
    fail_to_write(request.outputs.front(), "it is the kernel's source. Give another name");
  }
  return read_text(request.subject, kMaxTtirBytes);
}

std::vector<std::string> trace_kernels(const Request& request) {
  const OperatorInfo op = find_operator(request.subject);
  Arguments arguments(op, request.arguments);
  arguments.imagine();
  std::vector<std::string> kernels = trace(op.name, arguments.for_call(), request.target);
  if (kernels.empty()) {
    fail(ErrorCode::invalid_argument,
         "[compile] {}({}) launches no kernel, since a tensor is empty. Give sizes above 0.",
         op.name, arguments.to_string());
  }
  return kernels;
}

/// The compiler calls text without locations "TTIR".
std::string compile_file_or_trace(const std::string& ttir, const Request& request) {
  constexpr std::string_view kNameless = " TTIR:";
  try {
    return compile(ttir, request.target);
  } catch (const Error& error) {
    std::string message = error.what();
    const std::size_t at = message.find(kNameless);
    if (at == std::string::npos || !is_path(request.subject)) throw;
    throw Error(error.code(), message.replace(at + 1, kNameless.size() - 2, request.subject));
  }
}

/// "k.so", then "k.2.so", "k.3.so" and so on.
fs::path path_of_kernel(fs::path first, std::size_t index) {
  if (index == 0) return first;
  return first.replace_extension(fmt::format("{}{}", index + 1, first.extension().string()));
}

}  // namespace

Report compile_command(const Request& request) {
  if (request.outputs.size() > 1) {
    fail(ErrorCode::usage, "[compile] -o is given {} times. Give one file.",
         request.outputs.size());
  }
  const std::vector<std::string> kernels =
      is_path(request.subject) ? std::vector{read_kernel(request)} : trace_kernels(request);

  Json json{{"target", request.target}};
  std::string text;
  std::deque<OutputFile> drafts;
  for (const std::string& ttir : kernels) {
    const std::string path = path_of_kernel(request.outputs.front(), drafts.size());
    writable_target(path);  // Refused now, and not after a long compilation.
    const std::string code = compile_file_or_trace(ttir, request);
    drafts.emplace_back(path).write(code);
    json["outputs"].push_back({{"path", path}, {"bytes", code.size()}});
    text += fmt::format("{}: {} bytes for {}\n", path, code.size(), request.target);
  }
  // The kernels of one call belong together, so no file is replaced until all have compiled.
  for (OutputFile& draft : drafts) draft.commit();
  return request.json ? to_text(json) : text;
}

}  // namespace gems::cli
