// Lesson 7: in a host that has its own memory, threads and log.
//
// Gems never takes over the process. What it would do for itself, a host can do in its place.
// docs/embedding.md has the rest.

#include <gems/gems.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <thread>
#include <vector>

#include "check.h"

namespace {

// The host's side. Hooks may be called on any thread.

constexpr std::align_val_t kAlignment{64};
std::atomic<std::size_t> bytes_lent = 0;
std::atomic<int> loops_run = 0;
std::mutex log_mutex;
std::string log_text;

void* allocate(std::size_t bytes, void* /*stream*/) {
  void* memory = operator new(bytes, kAlignment, std::nothrow);
  if (memory) bytes_lent += bytes;
  return memory;
}

void release(void* memory, std::size_t bytes, void* /*stream*/) {
  bytes_lent -= bytes;
  operator delete(memory, kAlignment);
}

// A real host has a pool. Any order will do, so long as all tasks have ended when this returns.
void parallel_loop(int count, const std::function<void(int)>& task) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(task, i);
  ++loops_run;
}

void write_log(gems::LogLevel /*level*/, std::string_view message) {
  const std::scoped_lock lock(log_mutex);
  log_text += message;
}

}  // namespace

int main() {
  const gems::Device cpu;
  gems::set_allocator(cpu, {allocate, release});
  gems::set_parallel_loop(parallel_loop);
  gems::set_log_sink(write_log);
  gems::configure({.threads = 2});

  // The host's matrix is column-major, which the strides say. The tensor shares in owning it.
  auto buffer = std::make_shared<std::vector<float>>(1000 * 1000, 2.0F);
  (*buffer)[1] = 9;  // Row 1 of column 0.
  const auto x =
      gems::Tensor::wrap(buffer->data(), gems::DType::f32, {1000, 1000}, {1, 1000}, buffer);
  buffer.reset();

  {
    const gems::Tensor y = gems::mul(x, x);
    check(near(y.at({1, 0}), 81), "Gems reads the host's layout");
    check(bytes_lent >= sizeof(float) * 1000 * 1000, "the result is in the host's memory");
    check(loops_run > 0, "the kernel ran on the host's threads");
  }
  check(bytes_lent == 0, "the memory has come back");

  // Provoke a warning, by sending an operator down a slow route.
  gems::set_operator_filter({.exclude = {"abs"}});
  gems::abs(x.slice(0, 0, 1));
  check(log_text.find("[abs]") != std::string::npos, "warnings go to the host's log");
}
