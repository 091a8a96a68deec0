// The rules of the interface, and options, counters and hooks.

#include <stdio.h>
#include <stdlib.h>

#include "support.h"

static void a_bad_variable_is_a_status(void) {
  gems_placement placement = {.size = sizeof placement};
  CHECK_TEXT(gems_last_error(), "");
  setenv("GEMS_JIT", "maybe", 1);
  FAILS(gems_get_placement(&placement), GEMS_BAD_SETTING,
        "GEMS_JIT is 'maybe', but must be one of on, off, 1, 0, true, false.");
  CHECK(placement.policy == NULL);
  unsetenv("GEMS_JIT");
  OK(gems_get_placement(&placement));
  CHECK_TEXT(placement.policy, "seq");
  CHECK(placement.rank == 0 && placement.rank_count == 1);
  CHECK(placement.local_rank == 0 && placement.local_rank_count == 1);
}

static void keeps_its_rules(void) {
  CHECK_TEXT(gems_version(), VERSION);
  FAILS(gems_fail(GEMS_IO, "mine"), GEMS_IO, "mine");
  FAILS(gems_fail(GEMS_USAGE, gems_last_error()), GEMS_USAGE, "mine");
  FAILS(gems_fail(GEMS_IO, NULL), GEMS_IO, "");

  // As a host that was built for a later release has it.
  struct {
    gems_placement known;
    int64_t later;
  } grown = {{.size = sizeof grown}, 7};
  OK(gems_get_placement(&grown.known));
  CHECK(grown.known.size == sizeof grown.known && grown.known.rank_count == 1 && grown.later == 7);

  gems_placement cut = {.size = 31};
  FAILS(
      gems_get_placement(&cut), GEMS_USAGE,
      "[gems_get_placement] 'placement' has the size 31, and the least is 32. Set it with sizeof.");
  CHECK(cut.size == 31 && cut.policy == NULL);
  FAILS(gems_get_stats(NULL), GEMS_USAGE, "[gems_get_stats] 'stats' is null.");

  gems_free(NULL);
  gems_unregister(NULL);
  gems_destroy_kernel(NULL);
  gems_destroy_stream(NULL);
  gems_destroy_event(NULL);
  gems_destroy_recorder(NULL);
}

static int64_t option(gems_option which) {
  int64_t value = -1;
  OK(gems_get_option(which, &value));
  return value;
}

static gems_status set(gems_option which, int64_t value) {
  return gems_configure((gems_setting[]){{GEMS_OPTION_INTER_OP_THREADS, 5}, {which, value}}, 2);
}

static void configures(void) {
  FAILS(set(GEMS_OPTION_THREADS, -1), GEMS_BAD_SETTING,
        "[configure] threads is -1, but must be from 0 to 1024.");
  FAILS(set(GEMS_OPTION_THREADS, 4294967298), GEMS_BAD_SETTING,
        "[gems_configure] threads is 4294967298, which is out of range.");
  FAILS(set(GEMS_OPTION_FALLBACK, 3), GEMS_BAD_SETTING,
        "[configure] fallback is 3, but must be from 0 to 2.");
  FAILS(set(GEMS_OPTION_AUTOTUNE, 2), GEMS_BAD_SETTING,
        "[gems_configure] autotune is 2, but must be 0 or 1.");
  FAILS(set(0, 1), GEMS_USAGE, "[gems_configure] 0 is not a gems_option.");
  FAILS(gems_get_option(9, &(int64_t){0}), GEMS_USAGE, "[gems_get_option] 9 is not a gems_option.");
  FAILS(gems_configure(NULL, 1), GEMS_USAGE, "[gems_configure] 'settings' is null.");
  CHECK(option(GEMS_OPTION_INTER_OP_THREADS) == 0 && option(GEMS_OPTION_ALLOW_TF32) == 0);
  CHECK(option(GEMS_OPTION_FALLBACK) == GEMS_FALLBACK_WARN && option(GEMS_OPTION_AUTOTUNE) == 0);

  OK(gems_configure_for_training());
  CHECK(option(GEMS_OPTION_ALLOW_TF32) == 1 && option(GEMS_OPTION_AUTOTUNE) == 1);
  CHECK(option(GEMS_OPTION_MATMUL_PRECISION) == GEMS_PRECISION_HIGH);
  OK(set(GEMS_OPTION_ALLOW_TF32, 0));
  CHECK(option(GEMS_OPTION_MATMUL_PRECISION) == GEMS_PRECISION_HIGHEST);
  CHECK(option(GEMS_OPTION_DETERMINISTIC) == 0);
  OK(set(GEMS_OPTION_DETERMINISTIC, 1));
  OK(set(GEMS_OPTION_THREADS, 3));
  CHECK(option(GEMS_OPTION_DETERMINISTIC) == 1 && option(GEMS_OPTION_THREADS) == 3);
  CHECK(option(GEMS_OPTION_INTER_OP_THREADS) == 5);
}

static void keep_message(void* user, gems_log_level level, const char* message) {
  snprintf(user, 256, "%d %s", level, message);
}

static void logs_counts_and_traces_a_fallback(void) {
  char message[256] = "";
  gems_recorder recorder = NULL;
  OK(gems_set_log_sink(keep_message, message));
  OK(gems_create_recorder(1, &recorder));

  int64_t two = 2;
  double values[] = {0.1, 0.2};
  const DLTensor here = {values, {kDLCPU, 0}, 1, {kDLFloat, 64, 1}, &two, NULL, 0};
  DLManagedTensor* x = NULL;
  OK(gems_create_tensor(device_named("sim"), GEMS_F64, &two, 1, &x));
  OK(gems_copy(&x->dl_tensor, &here));
  const gems_argument arguments[] = {tensor(&x->dl_tensor), real(2)};
  OK(gems_invoke_into("mul", arguments, 2, &x->dl_tensor, 1));
  CHECK_TEXT(message,
             "2 [mul] sim:0 has no float64, so the call takes the slower route 'host'. Cast the "
             "input to float32, or set GEMS_FALLBACK=allow.");
  OK(set(GEMS_OPTION_FALLBACK, GEMS_FALLBACK_ERROR));
  FAILS(gems_invoke_into("mul", arguments, 2, &x->dl_tensor, 1), GEMS_NO_ROUTE,
        "[mul] sim:0 has no float64. Cast the input to float32, or set GEMS_FALLBACK=allow.");
  OK(gems_copy(&here, &x->dl_tensor));
  x->deleter(x);
  CHECK(values[0] == 0.2 && values[1] == 0.4);
  CHECK(calls_on(GEMS_ROUTE_HOST) == 1 && calls_on(GEMS_ROUTE_NONE) == 1);
  OK(gems_set_log_sink(NULL, NULL));

  const char* json = NULL;
  OK(gems_chrome_trace(recorder, &json));
  gems_destroy_recorder(recorder);
  CHECK(strstr(json, "{\"traceEvents\":[") == json);
  CHECK(strstr(json,
               "{\"device\":\"sim:0\",\"implementation\":\"mul.host\",\"inputs\":[\"f64[2]\"],"
               "\"output\":\"f64[2]\",\"route\":\"host\"}") != NULL);
  CHECK_TEXT(strstr(json, "\"otherData\""), "\"otherData\":{\"dropped\":1}}\n");
  gems_free(json);
}

static gems_memory_stats memory_of(gems_device device) {
  gems_memory_stats stats = {.size = sizeof stats};
  OK(gems_get_memory_stats(device, &stats));
  return stats;
}

static void counts_memory(void) {
  gems_device device = device_named("sim:1");
  DLManagedTensor* x = NULL;
  for (int turn = 0; turn < 3; ++turn) {
    OK(gems_create_tensor(device, GEMS_I16, (int64_t[]){16, 32}, 2, &x));
    CHECK(memory_of(device).bytes_in_use == 1024 && memory_of(device).bytes_cached == 0);
    x->deleter(x);
  }
  const gems_memory_stats stats = memory_of(device);
  CHECK(stats.bytes_in_use == 0 && stats.peak_bytes_in_use == 1024 && stats.bytes_cached == 1024);
  CHECK(stats.allocations == 3 && stats.cache_hits == 2 && stats.retries == 0);
  OK(gems_empty_cache(device));
  CHECK(memory_of(device).bytes_cached == 0);
}

/// It has one block.
struct Arena {
  void* block;
  size_t lent;
};

static void* lend(void* user, size_t bytes, void* stream) {
  struct Arena* arena = user;
  CHECK(stream == NULL);
  if (arena->lent > 0) return NULL;
  arena->lent = bytes;
  return arena->block;
}

static void take_back(void* user, void* memory, size_t bytes, void* stream) {
  struct Arena* arena = user;
  CHECK(memory == arena->block && stream == NULL);
  arena->lent -= bytes;
}

static void uses_the_hosts_allocator(void) {
  gems_device cpu = device_named("cpu");
  struct Arena arena = {0};
  CHECK(posix_memalign(&arena.block, 64, 64) == 0);
  gems_allocator allocator = {sizeof allocator, &arena, lend, NULL};
  FAILS(gems_set_allocator(cpu, &allocator), GEMS_USAGE, "[gems_set_allocator] 'release' is null.");
  allocator.release = take_back;
  OK(gems_set_allocator(cpu, &allocator));

  DLManagedTensor* x = NULL;
  DLManagedTensor* y = NULL;
  OK(gems_create_tensor(cpu, GEMS_F32, NULL, 0, &x));
  CHECK(x->dl_tensor.data == arena.block && arena.lent == 64);
  CHECK(gems_create_tensor(cpu, GEMS_F32, NULL, 0, &y) == GEMS_OUT_OF_MEMORY && y == NULL);
  CHECK(memory_of(cpu).retries == 1);
  OK(gems_set_allocator(cpu, NULL));
  OK(gems_create_tensor(cpu, GEMS_F32, NULL, 0, &y));
  x->deleter(x);
  y->deleter(y);
  CHECK(arena.lent == 0);
  free(arena.block);
}

static void backwards(void* user, int32_t count, void (*task)(void*, int32_t), void* context) {
  *(int*)user += count;
  while (count > 0) task(context, --count);
}

static void uses_the_hosts_loop(void) {
  static float values[1 << 20];
  const DLTensor x = floats(values, 1, (int64_t[]){COUNT(values)});
  const gems_argument arguments[] = {tensor(&x), real(1)};
  int tasks = 0;
  OK(set(GEMS_OPTION_THREADS, 3));
  OK(gems_set_parallel_loop(backwards, &tasks));
  OK(gems_invoke_into("add", arguments, 2, &x, 1));
  CHECK(tasks == 3);
  OK(gems_set_parallel_loop(NULL, NULL));
  OK(gems_invoke_into("add", arguments, 2, &x, 1));
  CHECK(tasks == 3);
  for (size_t i = 0; i < COUNT(values); ++i) CHECK(values[i] == 2);
}

static void takes_bundles_and_recordings_by_name(void) {
  FAILS(gems_load_bundle(NULL), GEMS_USAGE, "[gems_load_bundle] 'file' is null.");
  FAILS(gems_load_bundle("/no/such.gems"), GEMS_IO,
        "[bundle] Cannot read '/no/such.gems': No such file or directory.");
  FAILS(gems_record_workload("/no/such.jsonl"), GEMS_IO,
        "[record] Cannot write '/no/such.jsonl': No such file or directory.");
  OK(gems_record_workload(NULL));
}

void run_tests(void) {
  add_plugin_vendor("sim", "sim");
  a_bad_variable_is_a_status();
  keeps_its_rules();
  configures();
  logs_counts_and_traces_a_fallback();
  takes_bundles_and_recordings_by_name();
  counts_memory();
  uses_the_hosts_allocator();
  uses_the_hosts_loop();
}
