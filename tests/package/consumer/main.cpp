// A program that knows only the installed package. Its argument says what it tries.

#include <gems/gems.h>
#include <gems/mpi.h>
#include <sys/resource.h>

#include <array>
#include <iostream>

namespace {

using gems::Device;
using gems::DType;
using gems::Tensor;

Tensor numbers_on(Device device) {
  static std::array<float, 3> numbers{1, 2, 3};
  return Tensor::wrap(numbers.data(), DType::f32, {3}).to(device);
}

/// Takes one tensor through every device, doubling it on each.
void tour() {
  Tensor x = numbers_on(Device());
  for (const char* name : {"toy:0", "twin:1", "toy:1", "twin:0", "cpu"}) {
    x = gems::mul(x.to(Device::open(name)), 2);
    gems::mpi::all_reduce(x);
    std::cout << x.device().vendor() << ' ' << x.at({2}).to_double() << ' '
              << gems::explain("silu", {x}, {x.device().vendor(), ""}).implementation << '\n';
  }
}

void fill() {
  std::vector<Tensor> held;
  const auto take = [&](const char* name) {
    try {
      held.push_back(Tensor::empty({160 << 20}, DType::u8, Device::open(name)));
      std::cout << name << " has room\n";
    } catch (const gems::Error& error) {
      if (error.code() != gems::ErrorCode::out_of_memory) throw;
      std::cout << name << " is full\n";
    }
  };
  for (const char* name : {"toy:0", "toy:1", "twin:0", "toy:0"}) take(name);
  held.clear();
  take("toy:0");
}

void peek(Device device) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const Tensor x = numbers_on(device);
  std::cout << x.at({0}).to_double() << '\n' << std::flush;
  std::cout << *static_cast<const volatile float*>(x.data()) << '\n';
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the test, as it should.
int main(int /*count*/, char** words) {
  const std::string_view task = words[1];
  if (task == "tour") tour();
  if (task == "fill") fill();
  if (task == "peek") peek(Device::open(words[2]));
}
