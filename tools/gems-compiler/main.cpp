// gems-compiler: the only program that holds LLVM. libgems starts it with --serve; tests and people
// run it on a file.

#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <map>

#include "runtime/compiler/pipeline.h"
#include "runtime/core/error.h"
#include "runtime/core/file.h"
#include "runtime/core/thread.h"

namespace gems::compiler {
namespace {

constexpr std::string_view kDefaultTarget = "cpu:x86-64-v4";

/// Once the host has gone, no one is left to end a compile that takes too long.
void end_with_the_host() try {
  start_background_thread("gems-watch", [] {
    pollfd socket{.fd = STDIN_FILENO, .events = POLLRDHUP};
    while (poll(&socket, 1, -1) <= 0) {
    }
    _exit(0);
  });
} catch (const std::system_error& error) {
  std::cerr << "Cannot watch the host: " << error.what() << '\n';
}

/// Answers requests on standard input, which is a socket, until it closes or falls silent.
void serve() {
  // MLIR never frees a type or a location, so after this many a fresh process takes over.
  constexpr int kMostRequests = 1000;
  const auto when_idle = [] { return Deadline::clock::now() + std::chrono::seconds(30); };
  std::map<std::string, Pipeline> pipelines;
  Message reply{std::string(compiler_identity())};
  Message request;
  for (int served = 0; send_message(STDIN_FILENO, reply, when_idle()) == Transfer::done; ++served) {
    if (served == kMostRequests ||
        receive_message(STDIN_FILENO, request, when_idle()) != Transfer::done) {
      return;
    }
    try {
      const bool describes = request.at(0) == kDescribeOnly;
      const std::string target = describes ? std::string(kDefaultTarget) : request.at(0);
      Pipeline& pipeline = pipelines.try_emplace(target, target).first->second;
      const KernelSource source{request.at(1), request.at(3) == kCheckBounds};
      const KernelBinary binary =
          describes ? pipeline.describe(source.ttir) : pipeline.compile(source, request.at(2));
      reply = {"ok", binary.encode()};
    } catch (const Error& error) {
      reply = {"error", error.what()};
    }
  }
}

int run(int argc, char** argv) {
  CLI::App app("Compiles a Triton IR kernel, or runs single passes on it.", "gems-compiler");
  app.footer("Example: gems-compiler add.ttir --pass canonicalize,lower-tiles");
  bool serving = false;
  bool check_bounds = false;
  std::string input = "/dev/stdin";
  std::string target(kDefaultTarget);
  std::string dump_prefix;
  std::vector<std::string> passes;
  app.add_option("input", input, "The IR; else standard input");
  app.add_option("--target", target, "What to compile for")->capture_default_str();
  app.add_option("--pass", passes, "Print the IR after these passes, and stop")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--dump", dump_prefix, "Write each stage's IR to files with this prefix");
  app.add_flag("--" + std::string(kCheckBounds), check_bounds, "Check the bounds of each access");
  app.add_flag("--serve", serving, "Take requests from libgems");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (serving) {
    end_with_the_host();
    serve();
    return 0;
  }
  const std::string text = read_file(input);
  const KernelSource source{text, check_bounds};
  if (passes.empty()) {
    const KernelBinary binary = Pipeline(target).compile(source, dump_prefix);
    std::cout << fmt::format("{}: {} bytes of code, {} of scratch memory\n", binary.name,
                             binary.code.size(), binary.scratch_bytes);
  } else {
    std::cout << Pipeline(target).run_passes(source, passes) << '\n';
  }
  return 0;
}

struct Invocation {
  int argc;
  char** argv;
  int status = 1;
};

void* run_reporting_errors(void* context) {
  auto& invocation = *static_cast<Invocation*>(context);
  try {
    invocation.status = run(invocation.argc, invocation.argv);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return nullptr;
}

}  // namespace
}  // namespace gems::compiler

// The passes recurse along chains of operations, which in generated kernels can be very long.
int main(int argc, char** argv) {
  gems::compiler::Invocation invocation{.argc = argc, .argv = argv};
  pthread_attr_t roomy;
  pthread_attr_init(&roomy);
  pthread_attr_setstacksize(&roomy, std::size_t{256} << 20);
  pthread_t thread{};
  if (pthread_create(&thread, &roomy, gems::compiler::run_reporting_errors, &invocation) == 0) {
    pthread_join(thread, nullptr);
  } else {
    gems::compiler::run_reporting_errors(&invocation);
  }
  return invocation.status;
}
