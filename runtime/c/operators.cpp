// Calling, explaining and registering operators, and kernels in Triton IR.

#include "gems/call.h"
#include "gems/ttir.h"
#include "runtime/c/arguments.h"
#include "runtime/c/boundary.h"
#include "runtime/registry/c_tables.h"
#include "runtime/registry/dispatch.h"

using namespace gems;
using namespace gems::c_api;

struct gems_registration_object {
  Registration registration;
};

namespace {

static_assert(GEMS_ROUTE_NONE == static_cast<int>(Route::none));

const gems_operator_info* handed_over(OperatorInfo info) {
  struct Kept {
    OperatorInfo info;
    std::vector<const char*> names;
  };
  const auto kept = std::make_shared<Kept>(Kept{std::move(info)});
  for (const std::string& name : kept->info.implementations) kept->names.push_back(name.c_str());
  kept->names.push_back(nullptr);
  return hand_over(gems_operator_info{.size = sizeof(gems_operator_info),
                                      .schema = kept->info.schema.c_str(),
                                      .implementations = kept->names.data()},
                   kept);
}

const gems_explanation* handed_over(Explanation explanation) {
  struct Kept {
    Explanation story;
    std::vector<gems_rejection> rejected;
    std::vector<gems_view> results;
  };
  const auto kept = std::make_shared<Kept>(Kept{std::move(explanation)});
  const Explanation& story = kept->story;
  for (const auto& [implementation, reason] : story.rejected) {
    kept->rejected.push_back({implementation.c_str(), reason.c_str()});
  }
  for (const Tensor& result : story.outputs) kept->results.push_back(view_of(result));
  return hand_over(gems_explanation{.size = sizeof(gems_explanation),
                                    .vendor = story.vendor.c_str(),
                                    .dispatch_key = story.dispatch_key.c_str(),
                                    .route = static_cast<gems_route>(story.route),
                                    .implementation = story.implementation.c_str(),
                                    .rejected = kept->rejected.data(),
                                    .rejected_count = kept->rejected.size(),
                                    .obstacle = story.obstacle.c_str(),
                                    .results = kept->results.data(),
                                    .result_count = kept->results.size()},
                   kept);
}

}  // namespace

gems_status gems_invoke(const char* op, const gems_argument* arguments, size_t argument_count,
                        DLManagedTensor** results, size_t result_count) {
  return run_as(__func__, [&] {
    const Entry& entry = operator_for(op, static_cast<void*>(results), result_count);
    const std::vector<NamedArgument> list = arguments_from(arguments, argument_count);
    if (std::ranges::count(list, "out", &NamedArgument::name) > 0) {
      refuse(ErrorCode::usage, "To write into 'out', call gems_invoke_into.");
    }
    const auto counted = [&](const Results& wanted, Device device) {
      check_result_count(op, wanted.size(), wanted.size(), result_count);
      return new_results(wanted, device);
    };
    std::ranges::transform(dispatch(entry, entry.schema.bind(list), counted), results, managed);
  });
}

gems_status gems_invoke_into(const char* op, const gems_argument* arguments, size_t argument_count,
                             const DLTensor* results, size_t result_count) {
  return run_as(__func__, [&] {
    const Entry& entry = operator_for(op, results, result_count);
    std::vector<NamedArgument> list = arguments_from(arguments, argument_count);
    list.emplace_back("out", results_from({results, result_count}));
    dispatch(entry, entry.schema.bind(list));
  });
}

gems_status gems_list_operators(const char** names, size_t capacity, size_t* count) {
  return run_as(__func__, [&] {
    const Listing listing(names, capacity, count, "names");
    listing.write(operators(), [](const OperatorInfo& op) { return lasting(op.name); });
  });
}

gems_status gems_describe_operator(const char* op, const gems_operator_info** info) {
  return run_as(__func__, [&] {
    needed(info, "info");
    *info = handed_over(find_operator(needed(op, "op")));
  });
}

const char* gems_route_name(gems_route route) {
  if (route < GEMS_ROUTE_ARCH || route > GEMS_ROUTE_NONE) return nullptr;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is a literal.
  return to_string(static_cast<Route>(route)).data();
}

gems_status gems_explain(const char* op, const gems_argument* arguments, size_t argument_count,
                         const char* vendor, const char* arch,
                         const gems_explanation** explanation) {
  return run_as(__func__, [&] {
    needed(op, "op");
    needed(explanation, "explanation");
    *explanation =
        handed_over(explain(op, arguments_from(arguments, argument_count, Placeholders::allowed),
                            {std::string(or_empty(vendor)), std::string(or_empty(arch))}));
  });
}

gems_status gems_register(const gems_implementation* implementation,
                          gems_registration* registration) {
  return run_as(__func__, [&] {
    sized(implementation, "implementation");
    auto held = std::make_unique<gems_registration_object>();  // Nothing may fail afterwards.
    held->registration = register_table(Registry::instance(), implementation);
    if (registration) {
      *registration = held.release();
    } else {
      held->registration.keep();
    }
  });
}

void gems_unregister(gems_registration registration) { delete registration; }

gems_status gems_define_operator(const gems_operator* definition) {
  return run_as(__func__,
                [&] { define_operator(definition_from(sized(definition, "definition"))); });
}

gems_status gems_set_operator_filter(const char* const* only, const char* const* exclude) {
  return run_as(__func__, [&] { set_operator_filter({texts_in(only), texts_in(exclude)}); });
}

gems_status gems_create_kernel(gems_device device, const char* ttir, gems_kernel* kernel) {
  return run_as(__func__, [&] {
    needed(kernel, "kernel");
    *kernel = new gems_kernel_object{CompiledKernel(needed(ttir, "ttir"), device_from(device))};
  });
}

void gems_destroy_kernel(gems_kernel kernel) { delete kernel; }

gems_status gems_launch(gems_kernel kernel, const int64_t grid[3], const gems_argument* arguments,
                        size_t argument_count) {
  return run_as(__func__, [&] {
    needed(kernel, "kernel");
    needed(grid, "grid");
    const std::vector<NamedArgument> given = arguments_from(arguments, argument_count);
    kernel->kernel.launch({grid[0], grid[1], grid[2]}, by_position(given));
  });
}

gems_status gems_compile(const char* ttir, const char* target, const void** code,
                         size_t* code_size) {
  return run_as(__func__, [&] {
    needed(code, "code");
    needed(code_size, "code_size");
    const std::string binary = compile(needed(ttir, "ttir"), needed(target, "target"));
    *code = hand_over(binary.data(), binary.size());
    *code_size = binary.size();
  });
}
