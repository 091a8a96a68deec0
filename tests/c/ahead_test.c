// Preparing, compiling and tuning ahead of time.

#include <unistd.h>

#include "support.h"

static int64_t four[] = {4};

static uint64_t kernels_compiled(void) {
  gems_stats stats = {.size = sizeof stats};
  OK(gems_get_stats(&stats));
  return stats.kernels_compiled;
}

static void prepares_a_call(void) {
  float values[] = {1, 2, 3, 4};
  const DLTensor x = floats(values, 1, four);
  const DLTensor out = floats((float[4]){0}, 1, four);
  const gems_argument arguments[] = {tensor(&x), real(2)};
  gems_prepared prepared = NULL;
  FAILS(gems_prepare_call("mul", arguments, 2, &out, 2, &prepared), GEMS_USAGE,
        "[gems_prepare_call] mul has 1 result, not 2.");
  FAILS(gems_prepare_call("mul", arguments, 2, &out, 1, NULL), GEMS_USAGE,
        "[gems_prepare_call] 'prepared' is null.");
  OK(gems_prepare_call("mul", arguments, 2, &out, 1, &prepared));
  CHECK_FLOATS(&out, 0, 0, 0, 0);
  OK(gems_launch_prepared(prepared, NULL, 0));
  CHECK_FLOATS(&out, 2, 4, 6, 8);
  OK(gems_launch_prepared(prepared, (void*[]){out.data, values}, 2));
  CHECK_FLOATS(&x, 4, 8, 12, 16);
  FAILS(gems_launch_prepared(prepared, (void*[]){values}, 1), GEMS_USAGE,
        "[mul] The launch takes 2 addresses, one for each tensor, not 1.");
  FAILS(gems_launch_prepared(prepared, NULL, 2), GEMS_USAGE,
        "[gems_launch_prepared] 'addresses' is null.");
  gems_destroy_prepared(prepared);
  gems_destroy_prepared(NULL);
}

static void compiles_ahead_and_prepares_a_kernel(void) {
  gems_device cpu = device_named("cpu");
  const DLTensor none = floats(NULL, 1, four);
  const gems_argument arguments[] = {tensor(&none), tensor(&none), real(3), integer(4)};
  const uint64_t before = kernels_compiled();
  OK(gems_compile_kernel_ahead(cpu, scale_ttir));
  OK(gems_compile_ahead("neg", arguments, 1));
  OK(gems_finish_compiling());
  CHECK(kernels_compiled() == before + 2);

  gems_kernel kernel = NULL;
  gems_prepared prepared = NULL;
  OK(gems_create_kernel(cpu, scale_ttir, &kernel));
  OK(gems_prepare_kernel(kernel, (int64_t[]){1, 1, 1}, arguments, 4, &prepared));
  gems_destroy_kernel(kernel);
  const DLTensor x = floats((float[]){1, 2, 3, 4}, 1, four);
  OK(gems_launch_prepared(prepared, (void*[]){x.data, x.data}, 2));
  CHECK_FLOATS(&x, 3, 6, 9, 12);
  CHECK(gems_launch_prepared(prepared, NULL, 0) == GEMS_INVALID_ARGUMENT);
  CHECK(kernels_compiled() == before + 2);
  gems_destroy_prepared(prepared);

  OK(gems_compile_kernel_ahead(cpu, "module { oops }"));
  CHECK(gems_finish_compiling() == GEMS_COMPILE_FAILED);
  OK(gems_finish_compiling());
}

static void tunes(void) {
  const DLTensor none = floats(NULL, 1, (int64_t[]){100000});
  const gems_argument x = tensor(&none);
  const gems_tune_result* result = NULL;
  OK(gems_tune("relu", &x, 1, NULL, &result));
  CHECK_TEXT(result->implementation, "relu.generic");
  CHECK(strstr(result->key, "relu.generic(f32[131072])") == result->key);
  CHECK(result->knob_count > 0 && result->knobs[0].default_value > 0);
  CHECK(result->tuned_seconds > 0 && result->tuned_seconds <= result->default_seconds);
  CHECK(access(result->file, R_OK) == 0);
  gems_free(result);

  gems_tune_options options = {.size = sizeof options, .keep = false, .time_limit = 0};
  OK(gems_tune("abs", &x, 1, &options, &result));
  CHECK_TEXT(result->file, "");
  CHECK(result->knobs[0].tuned_value == result->knobs[0].default_value);
  gems_free(result);
  options.time_limit = -1;
  FAILS(gems_tune("abs", &x, 1, &options, &result), GEMS_USAGE,
        "[tune] The time limit is -1, but must be 0 seconds or more.");
  options.size = 1;
  CHECK(gems_tune("abs", &x, 1, &options, &result) == GEMS_USAGE);
}

void run_tests(void) {
  OK(gems_set_default_device(device_named("cpu")));
  prepares_a_call();
  compiles_ahead_and_prepares_a_kernel();
  tunes();
}
