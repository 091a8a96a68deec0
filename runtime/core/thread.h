#pragma once

#include <pthread.h>

#include <csignal>
#include <thread>
#include <utility>

namespace gems {

/// Holds signals back on this thread, to the end of the scope.
class BlockedSignals {
 public:
  explicit BlockedSignals(const sigset_t& signals) {
    pthread_sigmask(SIG_BLOCK, &signals, &outer_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &outer_, nullptr); }

 private:
  sigset_t outer_{};
};

/// Starts a thread that nothing waits for, so that it cannot block `exit`, and that takes none of
/// the host's signals. Throws `std::system_error` if the system refuses.
template <class Body>
void start_background_thread(const char* name, Body body) {
  sigset_t all;
  sigfillset(&all);
  const BlockedSignals blocked(all);
  std::thread thread(std::move(body));
  // From here, since the thread itself may not get to run before its first work is done.
  pthread_setname_np(thread.native_handle(), name);
  thread.detach();
}

}  // namespace gems
