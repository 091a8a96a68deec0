#pragma once

#include <mlir/IR/BuiltinOps.h>
#include <mlir/Pass/Pass.h>

#include <functional>
#include <memory>
#include <utility>

namespace gems::compiler {

/// A pass that is one function of a module. The pipeline has loaded every dialect already.
class ModulePass : public mlir::PassWrapper<ModulePass, mlir::OperationPass<mlir::ModuleOp>> {
 public:
  using Body = std::function<llvm::LogicalResult(mlir::ModuleOp)>;

  static std::unique_ptr<mlir::Pass> create(llvm::StringRef name, Body body) {
    return std::make_unique<ModulePass>(name, std::move(body));
  }

  ModulePass(llvm::StringRef name, Body body) : name_(name), body_(std::move(body)) {}

  llvm::StringRef getArgument() const override { return name_; }

 protected:
  void runOnOperation() override {
    if (failed(body_(getOperation()))) signalPassFailure();
  }

 private:
  llvm::StringRef name_;
  Body body_;
};

}  // namespace gems::compiler
