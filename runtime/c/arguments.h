// The arguments and results of operators and kernels, from C.
#pragma once

#include <span>
#include <vector>

#include "gems/c_api.h"
#include "gems/call.h"
#include "gems/ttir.h"
#include "runtime/c/dl.h"
#include "runtime/registry/registry.h"

// NOLINTNEXTLINE(readability-identifier-naming): gems/c_api.h names it.
struct gems_kernel_object {
  gems::CompiledKernel kernel;
};

namespace gems::c_api {

std::vector<NamedArgument> arguments_from(const gems_argument* arguments, std::size_t count,
                                          Placeholders placeholders = Placeholders::refused);
TensorList results_from(std::span<const DLTensor> results,
                        Placeholders placeholders = Placeholders::refused);
/// For a kernel. They refer to `given`.
std::vector<Argument> by_position(const std::vector<NamedArgument>& given);

void check_result_count(const char* op, std::size_t least, std::size_t most, std::size_t given);
/// The operator, once it is known that it can give that many results.
const Entry& operator_for(const char* op, const void* results, std::size_t result_count);

}  // namespace gems::c_api
