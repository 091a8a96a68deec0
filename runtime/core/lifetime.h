// State that must still work while the host's static objects are being destroyed.
#pragma once

#include <pthread.h>

#include <atomic>
#include <memory>

#include "runtime/core/fork.h"

namespace gems {

/// The process's one `T`, made at first use and never destroyed. Threads that race may each make
/// one, of which all but the first are dropped: waiting could hang a child that is forked
/// meanwhile.
template <class T>
T& immortal() {
  static constinit std::atomic<T*> instance = nullptr;
  T* made = instance.load(std::memory_order_acquire);
  if (made) [[likely]]
    return *made;
  auto fresh = std::make_unique<T>();
  return instance.compare_exchange_strong(made, fresh.get()) ? *fresh.release() : *made;
}

/// The same for what stands for threads: a forked child makes its own, and leaves its parent's be.
template <class T>
T& per_process() {
  struct Owned {
    T value;
    std::uint64_t generation = fork_generation();
    const Owned* parents = nullptr;  // So that a search for leaks still reaches it.
  };
  static constinit std::atomic<Owned*> instance = nullptr;
  Owned* made = instance.load(std::memory_order_acquire);
  if (made && made->generation == fork_generation()) [[likely]]
    return made->value;
  auto fresh = std::make_unique<Owned>();
  fresh->parents = made;
  return (instance.compare_exchange_strong(made, fresh.get()) ? fresh.release() : made)->value;
}

/// This thread's `T`, destroyed when the thread ends. Unlike a `thread_local` object, the main
/// thread's survives `exit`.
template <class T>
T& per_thread() {
  static thread_local T* instance = nullptr;
  if (!instance) [[unlikely]] {
    struct Key {
      pthread_key_t key{};
      Key() {
        pthread_key_create(&key, [](void* ended) {
          instance = nullptr;
          delete static_cast<T*>(ended);
        });
      }
      Key(const Key&) = delete;
      ~Key() { pthread_key_delete(key); }
    };
    instance = new T();
    pthread_setspecific(immortal<Key>().key, instance);
  }
  return *instance;
}

}  // namespace gems
