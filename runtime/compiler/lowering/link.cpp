#include "runtime/compiler/lowering/link.h"

#include <dlfcn.h>
#include <link.h>
#include <lld/Common/Driver.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/TargetParser/Host.h>
#include <unistd.h>

#include <list>
#include <vector>

#include "runtime/core/error.h"
#include "runtime/core/file.h"

LLD_HAS_DRIVER(elf)

namespace gems::compiler {
namespace {

/// Where the dynamic loader finds a library, which is where the kernel's host will find it too.
const char* locate(const char* library) {
  void* handle = dlopen(library, RTLD_LAZY);
  const link_map* map = nullptr;
  if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) {
    fail(ErrorCode::unavailable, "it calls into {}, which cannot be loaded. Install it", library);
  }
  return map->l_name;
}

/// Most kernels need none, and link faster for it.
std::vector<const char*> libraries_for(const llvm::object::ObjectFile& file) {
  bool sleef = false;
  bool system = false;
  for (const llvm::object::SymbolRef& symbol : file.symbols()) {
    if ((llvm::cantFail(symbol.getFlags()) & llvm::object::SymbolRef::SF_Undefined) == 0) continue;
    const llvm::StringRef name = llvm::cantFail(symbol.getName());
    if (name.starts_with("__")) {
      fail(ErrorCode::internal, "it calls {}, a helper that its host may lack", name.str());
    }
    (name.starts_with("Sleef_") ? sleef : system) = true;
  }
  std::vector<const char*> libraries;
  if (system) libraries = {"libm.so.6", "libc.so.6"};
  if (sleef) libraries.push_back("libsleef.so.3");
  return libraries;
}

/// Collects standard output in memory. Any other file, lld writes by way of a draft in its folder,
/// and no folder need be writable.
class CapturedOutput {
 public:
  CapturedOutput() { dup2(memory_.get(), STDOUT_FILENO); }
  CapturedOutput(const CapturedOutput&) = delete;
  ~CapturedOutput() { dup2(original_.get(), STDOUT_FILENO); }

  std::string bytes() const {
    llvm::outs().flush();
    return read_file(path_of(memory_));
  }

 private:
  Descriptor memory_ = memory_file("");
  Descriptor original_{dup(STDOUT_FILENO)};
};

std::string run_lld(std::string_view object, llvm::ArrayRef<const char*> more) {
  const Descriptor input = memory_file(object);
  const std::string input_path = path_of(input);
  std::vector arguments{
      "ld.lld", "-shared", "--threads=1",     "--no-undefined", "--no-mmap-output-file",
      "-o",     "-",       input_path.c_str()};
  llvm::append_range(arguments, more);

  const CapturedOutput linked;
  std::string messages;
  llvm::raw_string_ostream out(messages);
  const lld::Result result = lld::lldMain(arguments, out, out, {{lld::Gnu, &lld::elf::link}});
  if (!result.canRunAgain) llvm::report_fatal_error(llvm::Twine("lld crashed: ") + messages);
  if (result.retCode != 0) fail(ErrorCode::internal, "it does not link: {}", messages);
  return linked.bytes();
}

}  // namespace

std::string link_shared_object(std::string_view object) {
  // Fewer segments mean fewer mappings for each loaded kernel.
  std::vector arguments{"--no-rosegment", "-znorelro", "-znow", "--eh-frame-hdr"};
  const auto file =
      llvm::cantFail(llvm::object::ObjectFile::createObjectFile({object, "kernel.o"}));
  const std::vector<const char*> libraries = libraries_for(*file);
  if (file->getArch() == llvm::Triple(llvm::sys::getProcessTriple()).getArch()) {
    arguments.push_back("--as-needed");
    llvm::append_range(arguments, llvm::map_range(libraries, locate));
    return run_lld(object, arguments);
  }

  // Another processor's libraries are not here, and only their names go into the result. So the
  // kernel itself stands in for each, under its name.
  arguments.push_back("-zundefs");
  std::vector<Descriptor> stand_ins;
  std::list<std::string> paths;
  for (const char* library : libraries) {
    stand_ins.push_back(memory_file(run_lld(object, {"-zundefs", "-soname", library})));
    arguments.push_back(paths.emplace_back(path_of(stand_ins.back())).c_str());
  }
  return run_lld(object, arguments);
}

std::string link_alone(std::string_view object) { return run_lld(object, {}); }

}  // namespace gems::compiler
