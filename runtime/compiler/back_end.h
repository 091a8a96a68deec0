#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/raw_ostream.h>

#include <memory>
#include <string>
#include <string_view>

#include "runtime/kernel/protocol.h"

namespace llvm {
class Module;
}

namespace mlir {
class Pass;
}  // namespace mlir

namespace gems::compiler {

using Passes = llvm::SmallVector<std::unique_ptr<mlir::Pass>>;

/// Writes one stage's text to a file with this suffix, if dumps are asked for.
using Dump = llvm::function_ref<void(std::string_view suffix, llvm::function_ref<std::string()>)>;

template <class Printable>
std::string printed(const Printable& ir) {
  std::string text;
  llvm::raw_string_ostream(text) << ir;
  return text;
}

/// The half of the compiler that knows the target.
class BackEnd {
 public:
  virtual ~BackEnd() = default;

  /// From TTIR to MLIR's LLVM dialect.
  virtual Passes passes() const = 0;
  /// Gives `binary` its code. It has the rest already.
  virtual void generate(llvm::Module& module, KernelBinary& binary, Dump dump) const = 0;
};

/// Each gives null for a target that is not its own. An unknown arch of a GPU's API is an error.
std::unique_ptr<BackEnd> cpu_back_end(std::string_view api, std::string_view arch);
std::unique_ptr<BackEnd> gpu_back_end(std::string_view api, std::string_view arch);

}  // namespace gems::compiler
