#pragma once

#include <memory>
#include <string>

#include "runtime/compiler/cpu/machine.h"

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace gems::compiler {

/// LLVM's back end for one machine.
class Codegen {
 public:
  explicit Codegen(const Machine& machine);
  ~Codegen();

  void optimize(llvm::Module& module) const;
  std::string object(llvm::Module& module) const;
  std::string assembly(const llvm::Module& module) const;

 private:
  std::unique_ptr<llvm::TargetMachine> target_;
};

}  // namespace gems::compiler
