// State that must still work while the host's static objects are being destroyed.
#pragma once

#include <pthread.h>

#include <atomic>

namespace gems {

/// The process's one `T`, made at first use and never destroyed. Threads that race may each make
/// one, of which all but the first go unused: waiting could hang a child that is forked meanwhile.
template <class T>
T& immortal() {
  static constinit std::atomic<T*> instance = nullptr;
  T* made = instance.load(std::memory_order_acquire);
  if (made) [[likely]]
    return *made;
  T* fresh = new T();
  return instance.compare_exchange_strong(made, fresh) ? *fresh : *made;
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
    };
    instance = new T();
    pthread_setspecific(immortal<Key>().key, instance);
  }
  return *instance;
}

}  // namespace gems
