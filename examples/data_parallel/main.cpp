// Fits a linear model by gradient descent. Each rank works on its own rows of the batch, on its own
// device or cores, and the ranks add up their gradients. So any number of them finds the same
// weights, but for rounding:
//
//   ./data_parallel
//   mpirun -n 2 ./data_parallel

#include <gems/gems.h>
#include <gems/mpi.h>

#include <cstdint>
#include <iostream>
#include <random>

namespace {

using gems::DType;
using gems::Tensor;

constexpr std::int64_t kSamples = 512;
constexpr std::int64_t kFeatures = 8;

/// Numbers from -1 to 1, on the CPU.
Tensor noise(const gems::Dims& shape, unsigned seed) {
  Tensor tensor = Tensor::empty(shape, DType::f32, gems::Device());
  std::mt19937 generator(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  auto* values = static_cast<float*>(tensor.data());
  for (std::int64_t i = 0; i < tensor.numel(); ++i) values[i] = uniform(generator);
  return tensor;
}

void train() {
  const int rank = gems::mpi::rank();
  const int ranks = gems::mpi::size();
  const gems::Device device = gems::default_device();
  const auto own_rows = [&](const Tensor& all) {
    return all.slice(0, kSamples * rank / ranks, kSamples * (rank + 1) / ranks).to(device);
  };
  const Tensor x = own_rows(noise({kSamples, kFeatures}, 1));
  const Tensor truth = noise({kFeatures}, 2).to(device);
  const Tensor y = gems::add(gems::matmul(x, truth), own_rows(noise({kSamples}, 3)), 0.1);

  // Each rank draws other weights, and all start from those of rank 0.
  const Tensor weights = noise({kFeatures}, 4 + rank).to(device);
  gems::mpi::broadcast(weights);
  const auto errors = [&] { return gems::add(gems::matmul(x, weights), y, -1); };

  for (int step = 0; step < 20; ++step) {
    const Tensor gradient = gems::matmul(errors(), x);
    gems::mpi::all_reduce(gradient);
    gems::add_out(weights, weights, gradient, -1.0 / kSamples);
  }
  const Tensor loss = gems::sum(gems::mul(errors(), errors()));
  gems::mpi::all_reduce(loss);

  const Tensor own_count = Tensor::empty({}, DType::i64, gems::Device());
  own_count.set({}, gems::stats().kernels_compiled);
  const Tensor compiled = gems::mpi::all_gather(own_count);

  if (rank != 0) return;
  std::cout.precision(7);
  std::cout << "loss " << loss.at({}).to_double() / kSamples << "\nweights";
  for (std::int64_t i = 0; i < kFeatures; ++i) std::cout << ' ' << weights.at({i}).to_double();
  std::cout << "\ncompiled";  // By each rank. They share one cache, so a second launch shows zeros.
  for (int i = 0; i < ranks; ++i) std::cout << ' ' << compiled.at({i}).to_int();
  std::cout << '\n';
}

}  // namespace

int main() {
  try {
    train();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
