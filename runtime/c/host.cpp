// What a host sets and reads for the whole process: options, counters and hooks.

#include "gems/host.h"

#include "gems/bundle.h"
#include "gems/log.h"
#include "gems/memory.h"
#include "gems/options.h"
#include "gems/recorder.h"
#include "gems/stats.h"
#include "runtime/c/boundary.h"
#include "runtime/device/plugin_loader.h"

using namespace gems;
using namespace gems::c_api;

struct gems_recorder_object {
  CallRecorder recorder;
};

namespace {

static_assert(GEMS_FALLBACK_ERROR == static_cast<int>(Fallback::error) &&
              GEMS_LOG_ERROR == static_cast<int>(LogLevel::error) &&
              sizeof(Stats::routes) <= sizeof(gems_stats::routes));

/// Calls `visit` with the option's member and its name.
void visit_option(Options& options, gems_option option, const auto& visit) {
  switch (option) {
    case GEMS_OPTION_THREADS: return visit(options.threads, "threads");
    case GEMS_OPTION_INTER_OP_THREADS: return visit(options.inter_op_threads, "inter_op_threads");
    case GEMS_OPTION_FALLBACK: return visit(options.fallback, "fallback");
    case GEMS_OPTION_MATMUL_PRECISION: return visit(options.matmul_precision, "matmul_precision");
    case GEMS_OPTION_ALLOW_TF32: return visit(options.allow_tf32, "allow_tf32");
    case GEMS_OPTION_DETERMINISTIC: return visit(options.deterministic, "deterministic");
    case GEMS_OPTION_AUTOTUNE: return visit(options.autotune, "autotune");
    case GEMS_OPTION_CHECK_BOUNDS: return visit(options.check_bounds, "check_bounds");
    default: refuse(ErrorCode::usage, "{} is not a gems_option.", option);
  }
}

/// `configure` checks the range, so this has only to lose nothing on the way.
void apply(const gems_setting& setting, Options& options) {
  visit_option(options, setting.option, [&]<class T>(std::optional<T>& member, const char* name) {
    const auto value = static_cast<T>(setting.value);
    if (static_cast<std::int64_t>(value) != setting.value) {
      refuse(ErrorCode::bad_setting, "{} is {}, {}.", name, setting.value,
             std::is_same_v<T, bool> ? "but must be 0 or 1" : "which is out of range");
    }
    member = value;
  });
}

HostAllocator allocator_from(const gems_allocator* allocator) {
  if (!allocator) return {};
  const gems_allocator given = copy_table(sized(allocator, "allocator"));
  needed(given.allocate, "allocate");
  needed(given.release, "release");
  return {std::bind_front(given.allocate, given.user), std::bind_front(given.release, given.user)};
}

}  // namespace

gems_status gems_configure(const gems_setting* settings, size_t count) {
  return run_as(__func__, [&] {
    Options changes;
    for (const gems_setting& each : needed(settings, count, "settings")) apply(each, changes);
    configure(changes);
  });
}

gems_status gems_configure_for_training() {
  return run_as(__func__, [] { configure(training_options()); });
}

gems_status gems_get_option(gems_option option, int64_t* value) {
  return run_as(__func__, [&] {
    needed(value, "value");
    Options now = options();
    visit_option(now, option, [&]<class T>(const std::optional<T>& member, const char*) {
      *value = static_cast<std::int64_t>(member.value_or(T()));
    });
  });
}

gems_status gems_get_placement(gems_placement* placement) {
  return run_as(__func__, [&] {
    sized(placement, "placement");
    const Placement ours = gems::placement();
    fill_in(placement, {.policy = lasting(to_string(ours.policy)),
                        .rank = ours.rank,
                        .rank_count = ours.size,
                        .local_rank = ours.local_rank,
                        .local_rank_count = ours.local_size});
  });
}

gems_status gems_load_bundle(const char* file) {
  return run_as(__func__, [&] { load_bundle(needed(file, "file")); });
}

gems_status gems_record_workload(const char* file) {
  return run_as(__func__, [&] { record_workload(or_empty(file)); });
}

gems_status gems_get_stats(gems_stats* stats) {
  return run_as(__func__, [&] {
    sized(stats, "stats");
    const Stats ours = gems::stats();
    gems_stats theirs{.kernels_compiled = ours.kernels_compiled,
                      .compiler_starts = ours.compiler_starts,
                      .memory_cache_hits = ours.memory_cache_hits,
                      .disk_cache_hits = ours.disk_cache_hits,
                      .kernels_evicted = ours.kernels_evicted,
                      .compile_seconds = ours.compile_seconds,
                      .bundle_hits = ours.bundle_hits};
    std::ranges::copy(ours.routes, theirs.routes);
    fill_in(stats, theirs);
  });
}

gems_status gems_get_memory_stats(gems_device device, gems_memory_stats* stats) {
  return run_as(__func__, [&] {
    sized(stats, "stats");
    const MemoryStats ours = memory_stats(device_from(device));
    fill_in(stats, {.bytes_in_use = ours.bytes_in_use,
                    .peak_bytes_in_use = ours.peak_bytes_in_use,
                    .bytes_cached = ours.bytes_cached,
                    .allocations = ours.allocations,
                    .cache_hits = ours.cache_hits,
                    .retries = ours.retries});
  });
}

gems_status gems_empty_cache(gems_device device) {
  return run_as(__func__, [&] { empty_cache(device_from(device)); });
}

gems_status gems_create_recorder(size_t limit, gems_recorder* recorder) {
  return run_as(__func__, [&] {
    needed(recorder, "recorder");
    *recorder = new gems_recorder_object{CallRecorder(limit)};
  });
}

void gems_destroy_recorder(gems_recorder recorder) { delete recorder; }

gems_status gems_chrome_trace(gems_recorder recorder, const char** json) {
  return run_as(__func__, [&] {
    needed(json, "json");
    const std::string text = needed(recorder, "recorder")->recorder.chrome_trace();
    *json = static_cast<const char*>(hand_over(text.c_str(), text.size() + 1));
  });
}

gems_status gems_set_allocator(gems_device device, const gems_allocator* allocator) {
  return run_as(__func__, [&] { set_allocator(device_from(device), allocator_from(allocator)); });
}

gems_status gems_set_parallel_loop(gems_parallel_loop loop, void* user) {
  using Task = std::function<void(int)>;
  const auto adapter = [=](int count, const Task& task) {
    const auto run = [](void* context, std::int32_t index) {
      (*static_cast<const Task*>(context))(index);
    };
    loop(user, count, run, const_cast<Task*>(&task));
  };
  return run_as(__func__, [&] { set_parallel_loop(loop ? ParallelLoop(adapter) : nullptr); });
}

gems_status gems_set_stream_source(gems_stream_source source, void* user) {
  const auto adapter = [=](Device device) { return source(user, handle_of(device)); };
  return run_as(__func__, [&] { set_stream_source(source ? StreamSource(adapter) : nullptr); });
}

gems_status gems_set_log_sink(gems_log_sink sink, void* user) {
  const auto adapter = [=](LogLevel level, std::string_view message) {
    sink(user, static_cast<gems_log_level>(level), std::string(message).c_str());
  };
  return run_as(__func__, [&] { set_log_sink(sink ? LogSink(adapter) : nullptr); });
}

gems_status gems_set_print_sink(gems_print_sink sink, void* user) {
  const auto adapter = [=](std::string_view lines) { sink(user, std::string(lines).c_str()); };
  return run_as(__func__, [&] { set_print_sink(sink ? PrintSink(adapter) : nullptr); });
}
