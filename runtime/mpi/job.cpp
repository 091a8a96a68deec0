#include "runtime/mpi/job.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <vector>

#include "gems/options.h"
#include "runtime/core/error.h"
#include "runtime/core/lifetime.h"

namespace gems::mpi {
namespace {

/// The process that uses MPI. A forked child must leave its connections alone.
constinit std::atomic<pid_t> member = 0;

bool ask(int (*question)(int*)) {
  int answer = 0;
  question(&answer);
  return answer != 0;
}

/// MPI_Finalize waits for all ranks. One that has failed skips it, and the launcher ends the job.
void finalize_at_exit(int status, void* /*unused*/) {
  if (status == 0 && member == getpid() && !ask(MPI_Finalized)) MPI_Finalize();
}

void check_thread(std::string_view op) {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  if (level >= MPI_THREAD_SERIALIZED || ask(MPI_Is_thread_main)) return;
  fail(ErrorCode::usage,
       "[{}] MPI was started for its main thread alone. Call from that one, or ask MPI_Init_thread "
       "for MPI_THREAD_SERIALIZED.",
       op);
}

/// Has errors on MPI_COMM_WORLD returned for a while. A duplicate inherits that for good.
class ReturnedErrors {
 public:
  ReturnedErrors() {
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &hosts_);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  }
  ReturnedErrors(const ReturnedErrors&) = delete;
  ~ReturnedErrors() {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, hosts_);
    MPI_Errhandler_free(&hosts_);
  }

 private:
  MPI_Errhandler hosts_ = MPI_ERRHANDLER_NULL;
};

}  // namespace

void Job::check(int status, std::string_view op) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> cause{};
  int length = 0;
  MPI_Error_string(status, cause.data(), &length);
  broken_ = fmt::format("MPI has failed on rank {}: {}.", rank, cause.data());
  fail(ErrorCode::unavailable, "[{}] {}", op, broken_);
}

void Job::start(std::string_view op) {
  member = getpid();
  if (!ask(MPI_Initialized)) {
    int level = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level), op);
    on_exit(finalize_at_exit, nullptr);
    connect(op);  // All ranks are here now. Under a host, they need not be before a collective.
  }
  check_thread(op);
  const ReturnedErrors returned;
  check(MPI_Comm_rank(MPI_COMM_WORLD, &rank), op);
  check(MPI_Comm_size(MPI_COMM_WORLD, &size), op);
  if (size == 1 && placement().size > 1) {
    fail(ErrorCode::unavailable,
         "[{}] The launcher has started {} ranks, but MPI sees this one alone. Use the launcher of "
         "the MPI that Gems was built with, or set GEMS_MPI=0.",
         op, placement().size);
  }
  // MPI_Finalize first deletes the attributes of MPI_COMM_SELF, whoever calls it.
  const auto on_finalize = [](MPI_Comm, int, void*, void*) -> int {
    immortal<Job>().leave();
    return MPI_SUCCESS;
  };
  int key = 0;
  check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr), op);
  check(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr), op);
  started_ = true;
}

void Job::connect(std::string_view op) {
  if (ranks_ != MPI_COMM_NULL) return;
  const ReturnedErrors returned;
  check(MPI_Comm_dup(MPI_COMM_WORLD, &ranks_), op);
}

void Job::compare(std::string_view op, const Intent& own, std::string_view call) {
  // The largest of a hash and of its complement show whether all are equal, in one short message.
  const std::uint64_t hash = std::hash<std::string_view>()(call);
  std::array<std::uint64_t, 3> most{hash, ~hash, own.kind == Intent::Kind::fail ? 1U : 0U};
  check(MPI_Allreduce(MPI_IN_PLACE, most.data(), most.size(), MPI_UINT64_T, MPI_MAX, ranks_), op);
  if (most[0] == ~most[1] && most[2] == 0) return;

  std::vector<Intent> all(size);
  check(MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, ranks_), op);
  if (const auto gone = std::ranges::find(all, Intent::Kind::leave, &Intent::kind);
      gone != all.end()) {
    broken_ = fmt::format("Rank {} has left the job.", gone - all.begin());
    fail(ErrorCode::unavailable, "[{}] {}", op, broken_);
  }
  if (own.kind == Intent::Kind::fail) throw Error(own.code, own.text);
  if (const auto failed = std::ranges::find(all, Intent::Kind::fail, &Intent::kind);
      failed != all.end()) {
    fail(failed->code, "[{}] Rank {} has failed: {}", op, failed - all.begin(), failed->text);
  }
  const auto other = std::find_if(all.begin(), all.end() - 1, [&](const Intent& intent) {
    return std::string_view(intent.text) != all.front().text;
  });
  fail(ErrorCode::invalid_argument,
       "[{}] The ranks disagree: rank 0 calls {}, and rank {} calls {}. All must make the same "
       "calls in the same order.",
       op, all.front().text, other - all.begin(), other->text);
}

/// Ranks that wait in a collective for this one would otherwise wait for ever.
void Job::leave() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || ranks_ == MPI_COMM_NULL || !broken_.empty()) return;
  try {
    compare("leave", {.kind = Intent::Kind::leave}, "");
  } catch (const std::exception&) {
    return;  // The other ranks report it.
  }
}

Job::Turn::Turn(std::string_view op) : op_(op), job_(immortal<Job>()) {
  if (placement().policy == RunPolicy::seq) return;
  if (const pid_t process = member; process != 0 && process != getpid()) {
    fail(ErrorCode::usage, "[{}] A forked child is no rank of the job. Call from its parent.", op);
  }
  lock_ = std::unique_lock(job_.mutex_);
  if (job_.started_) return;
  if (ask(MPI_Finalized)) fail(ErrorCode::usage, "[{}] MPI has been finalised.", op);
  job_.start(op);
}

void Job::Turn::agree(std::string_view arguments, const std::function<void()>& prepare) {
  if (job_.size == 1) {
    prepare();
    return;
  }
  if (ask(MPI_Finalized)) fail(ErrorCode::usage, "[{}] MPI has been finalised.", op_);
  if (!job_.broken_.empty()) fail(ErrorCode::unavailable, "[{}] {}", op_, job_.broken_);
  check_thread(op_);
  job_.connect(op_);

  const std::string call = fmt::format("{}({})", op_, arguments);
  Intent own{};
  const auto intend = [&](Intent::Kind kind, ErrorCode code, std::string_view text) {
    own = {.kind = kind, .code = code};
    text.copy(own.text, sizeof own.text - 1);
  };
  try {
    prepare();
    intend(Intent::Kind::call, ErrorCode::internal, call);
  } catch (const Error& error) {
    intend(Intent::Kind::fail, error.code(), error.what());
  } catch (const std::bad_alloc&) {
    intend(Intent::Kind::fail, ErrorCode::out_of_memory, "There is no more memory.");
  } catch (const std::exception& error) {
    intend(Intent::Kind::fail, ErrorCode::internal, error.what());
  }
  job_.compare(op_, own, call);
}

}  // namespace gems::mpi
