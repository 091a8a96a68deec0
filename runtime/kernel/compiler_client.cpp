#include "runtime/kernel/compiler_client.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <memory>
#include <mutex>

#include "runtime/core/cpu_count.h"
#include "runtime/core/error.h"
#include "runtime/core/escape.h"
#include "runtime/core/file.h"
#include "runtime/core/fork.h"
#include "runtime/core/lifetime.h"
#include "runtime/core/process.h"
#include "runtime/core/settings.h"
#include "runtime/core/stats.h"
#include "runtime/core/text.h"
#include "runtime/kernel/disk_cache.h"
#include "runtime/kernel/ttir_text.h"

namespace gems {
namespace {

namespace fs = std::filesystem;
using Clock = Deadline::clock;

/// The folder above the one that libgems was loaded from. Found at load time, since the loader may
/// have been given a relative path.
const fs::path& install_prefix() {
  struct Prefix {
    fs::path path;
    Prefix() {
      Dl_info library{};
      dladdr(reinterpret_cast<void*>(&compiler_obstacle), &library);
      std::error_code ignored;
      path = fs::canonical(library.dli_fname ? library.dli_fname : "", ignored);
      path = path.parent_path().parent_path();
    }
  };
  return immortal<Prefix>().path;
}

[[gnu::constructor]] void find_install_prefix() { install_prefix(); }

/// One running gems-compiler.
class Compiler {
 public:
  explicit Compiler(fs::path program) : program_(std::move(program)), stderr_(memory_file("")) {
    // A fork on another thread would keep the compiler's end open, and so hide its death.
    struct Spawning : ForkSafeMutex {};
    const std::scoped_lock lock(immortal<Spawning>());
    std::array<int, 2> ends{};
    int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? 0 : errno;
    if (error == 0) {
      socket_ = Descriptor(ends[0]);
      const Descriptor its_end(ends[1]);
      error = spawn({program_, "--serve"}, {.input = ends[1], .error = stderr_.get()}, pid_);
    }
    if (error != 0) {
      fail(ErrorCode::compile_failed, "[compile] Cannot start '{}': {}.", program_.string(),
           system_message(error));
    }
    process_ = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
    ++counters.compiler_starts;
  }
  Compiler(const Compiler&) = delete;
  ~Compiler() { stop(); }

  /// A forked child must leave its parent's compilers alone.
  bool is_ours() const { return generation_ == fork_generation(); }
  const fs::path& program() const { return program_; }
  bool has_served() const { return has_served_; }

  Transfer ask(const Message& request, Message& reply, Deadline deadline) {
    Transfer transfer = Transfer::done;
    if (!has_served_) {
      transfer = receive_message(socket_.get(), reply, deadline);
      if (transfer == Transfer::done && reply != Message{std::string(compiler_identity())}) {
        fail(ErrorCode::compile_failed,
             "[compile] '{}' is not from the same build as libgems. Set GEMS_COMPILER to the "
             "gems-compiler that is.",
             program_.string());
      }
    }
    if (transfer == Transfer::done) transfer = send_message(socket_.get(), request, deadline);
    if (transfer == Transfer::done) transfer = receive_message(socket_.get(), reply, deadline);
    has_served_ |= transfer == Transfer::done;
    return transfer;
  }

  /// How it ended, and its last words.
  std::string post_mortem() {
    constexpr std::size_t kShown = 1000;
    const std::optional<int> status = stop();
    std::string story = "ended";
    if (status && WIFSIGNALED(*status)) story = fmt::format("died of signal {}", WTERMSIG(*status));
    if (status && WIFEXITED(*status)) story = fmt::format("exited with {}", WEXITSTATUS(*status));
    const std::string said = read_file(path_of(stderr_));
    const std::string_view words = trim(said).substr(0, kShown);
    return words.empty() ? story : fmt::format("{}, saying \"{}\"", story, words);
  }

 private:
  /// The wait status, unless the host has taken it.
  std::optional<int> stop() {
    const pid_t pid = std::exchange(pid_, 0);
    if (pid == 0 || !is_ours()) return std::nullopt;
    // If the host has reaped it, its number may by now be that of another of the host's children.
    if (process_ && syscall(SYS_pidfd_send_signal, process_.get(), 0, nullptr, 0) != 0 &&
        errno == ESRCH) {
      return std::nullopt;
    }
    // While it is our unreaped child, its number is not anyone else's.
    siginfo_t info{};
    if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return std::nullopt;
    kill(-pid, SIGKILL);
    int status = 0;
    return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid ? std::optional(status)
                                                               : std::nullopt;
  }

  fs::path program_;
  Descriptor stderr_;
  Descriptor socket_;
  Descriptor process_;  ///< None before Linux 5.3.
  pid_t pid_ = 0;
  std::uint64_t generation_ = fork_generation();
  bool has_served_ = false;
};

class IdleCompilers {
 public:
  /// Null if there is none.
  std::unique_ptr<Compiler> take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return nullptr;
    auto compiler = std::move(idle_.back());
    idle_.pop_back();
    return compiler;
  }

  void put(std::unique_ptr<Compiler> compiler) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(compiler));
  }

 private:
  ForkSafeMutex mutex_;
  std::vector<std::unique_ptr<Compiler>> idle_;
};

/// Bounds the compilers at work, and so their memory, however many threads need one.
/// A `std::condition_variable` would make libgems need GCC 12's libstdc++.
class Seats {
 public:
  Seats() { sem_init(&free_, /*pshared=*/0, most_compilers()); }
  Seats(const Seats&) = delete;

  void lock() { TEMP_FAILURE_RETRY(sem_wait(&free_)); }
  void unlock() { sem_post(&free_); }

 private:
  sem_t free_{};
};

std::unique_ptr<Compiler> hire(const fs::path& program) {
  while (auto compiler = immortal<IdleCompilers>().take()) {
    if (compiler->is_ours() && compiler->program() == program) return compiler;
  }
  return std::make_unique<Compiler>(program);
}

[[noreturn]] void fail_with_reproducer(std::string_view what, const Message& request,
                                       const std::string& key) {
  fs::path folder = cache_folder();
  std::error_code ignored;
  if (folder.empty()) folder = fs::temp_directory_path(ignored);
  const fs::path file = folder / (key + ".ttir");
  // Describing a kernel is the first part of compiling it, for any target.
  std::string task = request[0] == kDescribeOnly ? "" : " --target " + request[0];
  if (!request[3].empty()) task += " --" + request[3];
  std::string advice =
      fmt::format("To reproduce it, run: {}{} {}", shell_quoted(compiler_path().native()), task,
                  shell_quoted(file.native()));
  try {
    replace_file(file, {request[1]});
  } catch (const Error& error) {
    advice = fmt::format("The kernel could not be saved. {}", error.what());
  }
  fail(ErrorCode::compile_failed, "[compile] The compiler {}. {}", what, advice);
}

/// Only a compiler that has given a proper answer is kept for the next kernel.
KernelBinary exchange(const Message& request, const std::string& key) {
  const std::scoped_lock seat(per_process<Seats>());
  const auto timeout = settings().compile_timeout;
  const Deadline deadline = Clock::now() + timeout;
  while (true) {
    auto compiler = hire(compiler_path());
    Message reply;
    const Transfer transfer = compiler->ask(request, reply, deadline);
    if (transfer == Transfer::done) {
      const bool is_refusal = reply.size() == 2 && reply[0] == "error";
      auto binary =
          reply.size() == 2 && reply[0] == "ok" ? KernelBinary::decode(reply[1]) : std::nullopt;
      if (!binary && !is_refusal) fail_with_reproducer("gave a malformed answer", request, key);
      immortal<IdleCompilers>().put(std::move(compiler));
      if (binary) return std::move(*binary);
      fail(ErrorCode::compile_failed, "[compile] The kernel is refused: {}", reply[1]);
    }
    if (transfer == Transfer::timed_out) {
      fail_with_reproducer(
          fmt::format("timed out after {} ms (GEMS_COMPILE_TIMEOUT_MS)", timeout.count()), request,
          key);
    }
    // One that has worked before may just have ended for being idle.
    if (!compiler->has_served()) fail_with_reproducer(compiler->post_mortem(), request, key);
  }
}

std::string dump_prefix(const std::string& key) {
  const fs::path& folder = settings().dump_dir;
  if (folder.empty()) return {};
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    fail(ErrorCode::bad_setting, "GEMS_DUMP is '{}', which cannot be made a folder: {}.",
         folder.string(), error.message());
  }
  return folder / key.substr(0, 8);
}

}  // namespace

fs::path compiler_path() {
  return settings().compiler.empty() ? install_prefix() / "bin/gems-compiler" : settings().compiler;
}

// Never fewer than four, so that one long compile does not hold up all the others.
int most_compilers() { return std::max(share_of_cpus(settings().placement), 4); }

std::string compiler_obstacle() {
  if (!settings().jit) return "GEMS_JIT=off forbids compiling it";
  const fs::path program = compiler_path();
  std::error_code ignored;
  if (fs::exists(program, ignored)) return {};
  return fmt::format("there is no compiler at '{}' (see GEMS_COMPILER)", program.string());
}

KernelBinary run_compiler(const KernelSource& source, const std::string& target,
                          const std::string& key) {
  if (const std::string obstacle = compiler_obstacle(); !obstacle.empty()) throw NoKernel(obstacle);
  if (const std::string fault = fault_in_text(source.ttir); !fault.empty()) {
    fail(ErrorCode::compile_failed, "[compile] The kernel is refused: {}", fault);
  }
  const std::string mode(source.check_bounds ? kCheckBounds : "");
  return exchange({target, std::string(source.ttir), dump_prefix(key), mode}, key);
}

void stop_compilers() {
  while (immortal<IdleCompilers>().take()) {
  }
}

}  // namespace gems
