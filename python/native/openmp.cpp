// Runs CPU kernels on PyTorch's OpenMP team. Idle workers spin, so where ATen's operators and our
// kernels alternate, two pools would take the cores from each other.

#include <dlfcn.h>
#include <nanobind/stl/string.h>

#include <functional>
#include <optional>
#include <string>

#include "gems/host.h"
#include "python/native/module.h"

namespace gems::python {
namespace {

/// The OpenMP runtime that PyTorch uses. GNU's, LLVM's and Intel's all have these entry points.
class Team {
 public:
  /// Nothing if `library` is not loaded, or was built without OpenMP.
  static std::optional<Team> of(const std::string& library) {
    void* const torch = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (torch == nullptr) return std::nullopt;
    // As for PyTorch itself, a preloaded runtime comes before the one that it was linked with.
    const auto find = [&]<class Function>(Function*& function, const char* name) {
      void* const global = dlsym(RTLD_DEFAULT, name);
      function = reinterpret_cast<Function*>(global != nullptr ? global : dlsym(torch, name));
      return function != nullptr;
    };
    Team team;
    if (find(team.parallel_, "GOMP_parallel") && find(team.member_, "omp_get_thread_num") &&
        find(team.members_, "omp_get_num_threads") &&
        find(team.wanted_, "_ZN2at15get_num_threadsEv")) {
      return team;
    }
    return std::nullopt;
  }

  void operator()(int count, const std::function<void(int)>& task) const {
    Loop loop{.team = this, .count = count, .task = &task};
    // Always the whole team: GNU's runtime ends the threads that a region leaves out.
    parallel_(take_part, &loop, wanted_(), 0);
  }

 private:
  struct Loop {
    const Team* team;
    int count;
    const std::function<void(int)>* task;
  };

  static void take_part(void* context) {
    const auto& [team, count, task] = *static_cast<const Loop*>(context);
    for (int i = team->member_(); i < count; i += team->members_()) (*task)(i);
  }

  void (*parallel_)(void (*body)(void*), void* context, unsigned threads, unsigned flags) = nullptr;
  int (*member_)() = nullptr;
  int (*members_)() = nullptr;
  int (*wanted_)() = nullptr;  // torch.get_num_threads()
};

void bind(nb::module_& m) {
  m.def(
      "join",
      [](const std::string& library) {
        const std::optional<Team> team = Team::of(library);
        if (team) set_parallel_loop(*team);
        return team.has_value();
      },
      nb::arg("library"));
  m.def("leave", [] { set_parallel_loop({}); });
}

const Submodule openmp("openmp", bind);

}  // namespace
}  // namespace gems::python
