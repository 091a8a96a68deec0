// Lesson 8: streams, and a step that is prepared once.
//
// This is the loop of a program that runs one graph many times. The same code works on a GPU's
// streams and on the CPU, where threads stand for them. See docs/streams.md and docs/tuning.md.

#include <gems/gems.h>

#include <vector>

#include "check.h"

int main() {
  using gems::DType;
  using gems::Tensor;
  constexpr int kBatches = 10;
  constexpr int kSize = 256;

  // Checking, routing and compiling happen here, once. A launch then costs nanoseconds.
  const gems::Device device = gems::default_device();
  const Tensor batch = Tensor::empty({kSize}, DType::f32, device);
  const Tensor total = gems::full({kSize}, 0.0);
  gems::PreparedLaunch step = gems::prepare_call("add", {total, batch, gems::arg("out", total)});
  const auto compiled = gems::stats().kernels_compiled;

  // The host's data: batch i is full of i + 1. It has no owner, so it must outlive the queued work.
  std::vector<float> data;
  for (int i = 0; i < kBatches; ++i) data.insert(data.end(), kSize, static_cast<float>(i + 1));

  // Each stream runs its work in order, while we go on. Only events order two of them.
  const gems::Stream upload(device);
  const gems::Stream compute(device);
  compute.wait(gems::Stream::current(device).record());  // For `full`.
  const gems::StreamScope scope(compute);                // Operators and launches now go there.

  for (int i = 0; i < kBatches; ++i) {
    upload.copy(batch, Tensor::wrap(&data[i * kSize], DType::f32, {kSize}));
    compute.wait(upload.record());  // The step must not start before its batch is there,
    step.launch();
    upload.wait(compute.record());  // nor the next batch come before the step has ended.
  }

  // If queued work has failed, this is where its error is thrown.
  const gems::Event end = compute.record();
  compute.synchronize();
  check(end.is_reached(), "the stream has run dry");
  check(near(total.at({kSize - 1}), 55), "each batch was added once");
  check(gems::stats().kernels_compiled == compiled, "the loop compiled nothing");
}
