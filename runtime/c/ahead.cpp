// Preparing, compiling and tuning ahead of time.

#include "gems/tuning.h"
#include "runtime/c/arguments.h"
#include "runtime/c/boundary.h"

using namespace gems;
using namespace gems::c_api;

struct gems_prepared_object {
  PreparedLaunch launch;
};

namespace {

const gems_tune_result* handed_over(TuneResult result) {
  struct Kept {
    TuneResult found;
    std::vector<gems_knob> knobs;
  };
  const auto kept = std::make_shared<Kept>(Kept{std::move(result)});
  const TuneResult& found = kept->found;
  for (const auto& [name, value] : found.default_knobs) {
    kept->knobs.push_back({name.c_str(), value, found.tuned_knobs.at(name)});
  }
  return hand_over(gems_tune_result{.size = sizeof(gems_tune_result),
                                    .implementation = found.implementation.c_str(),
                                    .key = found.key.c_str(),
                                    .knobs = kept->knobs.data(),
                                    .knob_count = kept->knobs.size(),
                                    .default_seconds = found.default_seconds,
                                    .tuned_seconds = found.tuned_seconds,
                                    .file = found.file.c_str()},
                   kept);
}

}  // namespace

gems_status gems_prepare_call(const char* op, const gems_argument* arguments, size_t argument_count,
                              const DLTensor* results, size_t result_count,
                              gems_prepared* prepared) {
  return run_as(__func__, [&] {
    needed(prepared, "prepared");
    operator_for(op, results, result_count);
    auto list = arguments_from(arguments, argument_count, Placeholders::allowed);
    list.emplace_back("out", results_from({results, result_count}, Placeholders::allowed));
    *prepared = new gems_prepared_object{prepare_call(op, list)};
  });
}

gems_status gems_prepare_kernel(gems_kernel kernel, const int64_t grid[3],
                                const gems_argument* arguments, size_t argument_count,
                                gems_prepared* prepared) {
  return run_as(__func__, [&] {
    needed(kernel, "kernel");
    needed(grid, "grid");
    needed(prepared, "prepared");
    const auto given = arguments_from(arguments, argument_count, Placeholders::allowed);
    *prepared = new gems_prepared_object{
        kernel->kernel.prepare({grid[0], grid[1], grid[2]}, by_position(given))};
  });
}

gems_status gems_launch_prepared(gems_prepared prepared, void* const* addresses,
                                 size_t address_count) {
  return run_as(__func__, [&] {
    take_failure();  // A callback that gives no cause must not seem to have given an old one.
    PreparedLaunch& launch = needed(prepared, "prepared")->launch;
    if (address_count == 0) {
      launch.launch();
    } else {
      launch.launch(needed(addresses, address_count, "addresses"));
    }
  });
}

void gems_destroy_prepared(gems_prepared prepared) { delete prepared; }

gems_status gems_compile_ahead(const char* op, const gems_argument* arguments,
                               size_t argument_count) {
  return run_as(__func__, [&] {
    needed(op, "op");
    compile_ahead(op, arguments_from(arguments, argument_count, Placeholders::allowed));
  });
}

gems_status gems_compile_kernel_ahead(gems_device device, const char* ttir) {
  return run_as(__func__, [&] { compile_kernel_ahead(needed(ttir, "ttir"), device_from(device)); });
}

gems_status gems_finish_compiling() {
  return run_as(__func__, [] { finish_compiling(); });
}

gems_status gems_tune(const char* op, const gems_argument* arguments, size_t argument_count,
                      const gems_tune_options* options, const gems_tune_result** result) {
  return run_as(__func__, [&] {
    needed(op, "op");
    needed(result, "result");
    TuneOptions ours;
    if (options)
      ours = {.keep = sized(options, "options")->keep, .time_limit = options->time_limit};
    *result = handed_over(
        tune(op, arguments_from(arguments, argument_count, Placeholders::allowed), ours));
  });
}
