#include "runtime/core/fork.h"

#include <pthread.h>

#include <atomic>

namespace gems {
namespace {

constinit std::mutex list_mutex;
constinit ForkSafeMutex* list_head = nullptr;
constinit std::atomic<std::uint64_t> generation = 0;

}  // namespace

struct ForkHandlers {
  static void before() {
    list_mutex.lock();
    for (ForkSafeMutex* entry = list_head; entry; entry = entry->next_) entry->lock();
  }
  static void in_parent() {
    for (ForkSafeMutex* entry = list_head; entry; entry = entry->next_) entry->unlock();
    list_mutex.unlock();
  }
  static void in_child() {
    ++generation;
    in_parent();
  }
  [[gnu::constructor]] static void install() { pthread_atfork(before, in_parent, in_child); }
};

ForkSafeMutex::ForkSafeMutex() {
  const std::scoped_lock lock(list_mutex);
  next_ = list_head;
  list_head = this;
}

ForkSafeMutex::~ForkSafeMutex() {
  const std::scoped_lock lock(list_mutex);
  ForkSafeMutex** link = &list_head;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
}

std::uint64_t fork_generation() { return generation.load(std::memory_order_relaxed); }

}  // namespace gems
