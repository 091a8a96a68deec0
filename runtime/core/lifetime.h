// State that must still work while the host's static objects are being destroyed.
#pragma once

#include <pthread.h>

namespace gems {

/// The process's one `T`, made at first use and never destroyed.
template <class T>
T& immortal() {
  static T* const instance = new T();
  return *instance;
}

/// This thread's `T`, destroyed when the thread ends. Unlike a `thread_local` object, the main
/// thread's survives `exit`.
template <class T>
T& per_thread() {
  static thread_local T* instance = nullptr;
  if (!instance) [[unlikely]] {
    static const pthread_key_t key = [] {
      pthread_key_t made{};
      pthread_key_create(&made, [](void* ended) {
        instance = nullptr;
        delete static_cast<T*>(ended);
      });
      return made;
    }();
    instance = new T();
    pthread_setspecific(key, instance);
  }
  return *instance;
}

}  // namespace gems
