#include "runtime/compiler/pipeline.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Export.h>
#include <mlir/Transforms/Passes.h>

#include "runtime/compiler/analysis/signature.h"
#include "runtime/compiler/back_end.h"
#include "runtime/compiler/dialect/tt.h"
#include "runtime/compiler/passes.h"
#include "runtime/core/error.h"
#include "runtime/core/file.h"
#include "runtime/kernel/ttir_text.h"

namespace gems::compiler {

using namespace mlir;

namespace {

/// What holds for every target. The result is still TTIR.
Passes front_end(Reports& reports) {
  Passes passes;
  passes.push_back(inline_calls());
  passes.push_back(check_kernel());
  passes.push_back(expand_operations());
  passes.push_back(hoist_assertions());
  passes.push_back(lower_reports(reports));
  passes.push_back(widen_sums());
  passes.push_back(expand_fp8());
  passes.push_back(split_carried_offsets());
  passes.push_back(createCanonicalizerPass());
  passes.push_back(createCSEPass());
  return passes;
}

std::unique_ptr<BackEnd> back_end_for(std::string_view target) {
  const auto [api, arch] = StringRef(target).split(':');
  for (const auto make : {cpu_back_end, gpu_back_end}) {
    if (auto back_end = make(api, arch)) return back_end;
  }
  fail(ErrorCode::unavailable, "there is no back end for the target '{}'", target);
}

/// An operation whose location has no line takes that of the one around it.
void give_lines_to_all(ModuleOp module) {
  module.walk<WalkOrder::PreOrder>([&](Operation* op) {
    if (op->getLoc()->findInstanceOf<FileLineColLoc>()) return;
    const Location start = FileLineColLoc::get(op->getContext(), "TTIR", 1, 1);
    op->setLoc(op == module ? start : op->getParentOp()->getLoc());
  });
}

}  // namespace

struct Pipeline::State {
  /// A pass that stays ready from one kernel to the next.
  struct Stage {
    StringRef name;
    std::unique_ptr<PassManager> manager;
  };

  std::unique_ptr<BackEnd> back_end;
  MLIRContext context{MLIRContext::Threading::DISABLED};
  Reports reports;
  std::vector<Stage> stages;
  std::size_t front_stages = 0;
  std::string diagnostics;

  explicit State(std::string_view target) : back_end(back_end_for(target)) {
    context.loadDialect<tt::TTDialect, LLVM::LLVMDialect>();
    context.printOpOnDiagnostic(false);
    registerBuiltinDialectTranslation(context);
    registerLLVMDialectTranslation(context);
    context.getDiagEngine().registerHandler([this](const Diagnostic& found) { record(found); });
    add(front_end(reports));
    front_stages = stages.size();
    add(back_end->passes());
  }

  void add(Passes passes) {
    for (auto& pass : passes) {
      stages.push_back({pass->getArgument(), std::make_unique<PassManager>(&context)});
      stages.back().manager->addPass(std::move(pass));
    }
  }

  void record(const Diagnostic& diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error) return;
    if (!diagnostics.empty()) diagnostics += '\n';
    if (const auto at = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>()) {
      diagnostics +=
          fmt::format("{}:{}:{}: ", at.getFilename().str(), at.getLine(), at.getColumn());
    }
    diagnostics += diagnostic.str();
  }

  void expect(bool success) const {
    if (!success) throw Error(ErrorCode::compile_failed, diagnostics);
  }

  OwningOpRef<ModuleOp> parse(const KernelSource& source) {
    diagnostics = fault_in_text(source.ttir);
    expect(diagnostics.empty());
    reports = {.check_bounds = source.check_bounds};
    const ParserConfig config(&context, /*verifyAfterParse=*/false);
    auto module = parseSourceString<ModuleOp>(source.ttir, config, "TTIR");
    expect(static_cast<bool>(module));
    give_lines_to_all(*module);
    expect(succeeded(verify(*module)));
    return module;
  }

  void run(const Stage& stage, ModuleOp module, bool verify) const {
    stage.manager->enableVerifier(verify);
    expect(succeeded(stage.manager->run(module)));
  }
};

Pipeline::Pipeline(std::string_view target) : state_(std::make_unique<State>(target)) {}

Pipeline::~Pipeline() = default;

KernelBinary Pipeline::compile(const KernelSource& source, const std::string& dump_prefix) {
  int dumped = 0;
  const auto dump = [&](std::string_view suffix, function_ref<std::string()> text) {
    if (dump_prefix.empty()) return;
    replace_file(fmt::format("{}.{:02}-{}", dump_prefix, dumped++, suffix), {text()});
  };
  dump("input.ttir", [&] { return std::string(source.ttir); });

  const auto module = state_->parse(source);
  const Capabilities uses = types_in(*module);
  KernelBinary binary;
  for (const auto& [index, stage] : llvm::enumerate(state_->stages)) {
    if (index == state_->front_stages) binary = describe_kernel(*module, state_->reports);
    state_->run(stage, *module, /*verify=*/false);
    dump(stage.name.str() + ".mlir", [&] { return printed(*module.get()); });
  }
  binary.uses = uses;
  binary.scratch_bytes = module.get()->getAttrOfType<IntegerAttr>(kScratchAttr).getInt();
  if (const auto threads = module.get()->getAttrOfType<IntegerAttr>(kThreadsAttr)) {
    binary.threads = static_cast<std::int32_t>(threads.getInt());
  }

  llvm::LLVMContext context;
  const auto code = translateModuleToLLVMIR(*module, context, "kernel");
  state_->expect(code != nullptr);
  state_->back_end->generate(*code, binary, dump);
  return binary;
}

KernelBinary Pipeline::describe(std::string_view ttir) {
  const auto module = state_->parse({ttir});
  const Capabilities uses = types_in(*module);
  for (const auto& stage : ArrayRef(state_->stages).take_front(state_->front_stages)) {
    state_->run(stage, *module, /*verify=*/false);
  }
  KernelBinary binary = describe_kernel(*module, state_->reports);
  binary.uses = uses;
  binary.sites.clear();
  return binary;
}

std::string Pipeline::run_passes(const KernelSource& source,
                                 const std::vector<std::string>& names) {
  const auto module = state_->parse(source);
  for (const std::string& name : names) {
    if (module.get().getBody()->empty() && name != "check-kernel") {
      fail(ErrorCode::compile_failed, "The module is empty, so '{}' has no kernel.", name);
    }
    const auto stage = llvm::find_if(state_->stages, [&](auto& each) { return each.name == name; });
    if (stage == state_->stages.end()) fail(ErrorCode::usage, "There is no pass '{}'.", name);
    state_->run(*stage, *module, /*verify=*/true);
  }
  return printed(*module.get());
}

}  // namespace gems::compiler
