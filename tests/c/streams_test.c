// Streams and events, on the CPU's threads and on a driver's own.

#include <semaphore.h>

#include "support.h"

static int64_t three = 3;
static sem_t gate;
static int releases;

static gems_status wait_at_gate(void* user, const gems_call* call) {
  (void)user;
  while (sem_wait(&gate) != 0) continue;
  return call->arguments[1].real < 0 ? gems_fail(GEMS_IO, "it is negative") : call->next(call);
}

static void count_release(void* user) { ++*(int*)user; }

/// Each `mul` on the CPU then waits for a post to `gate`.
static gems_registration gated_mul(void) {
  const gems_implementation table = {.size = sizeof table,
                                     .op = "mul",
                                     .name = "mul.gated",
                                     .vendors = (const char*[]){"cpu", NULL},
                                     .user = &releases,
                                     .run = wait_at_gate,
                                     .release = count_release};
  gems_registration registration = NULL;
  OK(gems_register(&table, &registration));
  return registration;
}

static uint64_t bytes_in_use(void) {
  gems_memory_stats stats = {.size = sizeof stats};
  OK(gems_get_memory_stats(device_named("cpu"), &stats));
  return stats.bytes_in_use;
}

static bool is_reached(gems_event event) {
  bool reached = false;
  OK(gems_query_event(event, &reached));
  return reached;
}

static void queued_work_keeps_what_it_needs(void) {
  gems_device cpu = device_named("cpu");
  gems_stream first = NULL;
  gems_stream second = NULL;
  gems_event start = NULL;
  gems_event done = NULL;
  OK(gems_create_stream(cpu, &first));
  OK(gems_create_stream(cpu, &second));
  gems_registration registration = gated_mul();

  DLManagedTensor* x = uploaded(cpu, (float[]){0, 1, 2, 3}, 4);
  DLTensor tail = floats((float*)x->dl_tensor.data + 1, 1, &three);
  DLManagedTensor* y = NULL;
  OK(gems_record_event(first, &start));
  OK(gems_push_stream(first));
  OK(gems_invoke("mul", (gems_argument[]){tensor(&tail), real(2)}, 2, &y, 1));
  OK(gems_pop_stream());
  OK(gems_record_event(first, &done));

  const DLTensor out = floats((float[3]){0}, 1, &three);
  OK(gems_wait_event(second, done));
  OK(gems_copy_async(second, &out, &y->dl_tensor));
  x->deleter(x);
  y->deleter(y);
  gems_unregister(registration);
  gems_destroy_stream(first);
  CHECK(!is_reached(done) && bytes_in_use() == 128 && releases == 0);
  CHECK_FLOATS(&out, 0, 0, 0);

  sem_post(&gate);
  OK(gems_synchronize_event(done));
  OK(gems_synchronize_stream(second));
  CHECK(is_reached(done) && bytes_in_use() == 0 && releases == 1);
  CHECK_FLOATS(&out, 2, 4, 6);
  double seconds = 0;
  OK(gems_time_events(start, done, &seconds));
  CHECK(seconds > 0);
  gems_destroy_event(start);
  gems_destroy_event(done);
  gems_destroy_stream(second);
}

static void a_failure_comes_at_synchronize(void) {
  gems_stream stream = NULL;
  gems_stream current = NULL;
  gems_registration registration = gated_mul();
  OK(gems_create_stream(device_named("cpu"), &stream));
  OK(gems_push_stream(stream));
  gems_destroy_stream(stream);
  OK(gems_current_stream(device_named("cpu"), &current));

  const DLTensor x = floats((float[]){1, 2, 3}, 1, &three);
  OK(gems_invoke_into("mul", (gems_argument[]){tensor(&x), real(-1)}, 2, &x, 1));
  sem_post(&gate);
  FAILS(gems_synchronize_stream(current), GEMS_IO, "[mul] mul.gated failed: it is negative.");
  OK(gems_invoke_into("add", (gems_argument[]){tensor(&x), real(1)}, 2, &x, 1));
  OK(gems_synchronize_stream(current));
  OK(gems_pop_stream());
  CHECK_FLOATS(&x, 2, 3, 4);
  gems_destroy_stream(current);
  gems_unregister(registration);
}

static gems_status note_stream(void* user, const gems_call* call) {
  *(void**)user = call->stream;
  return call->next(call);
}

/// The native stream that an operator gets on the device.
static void* stream_used_on(gems_device device) {
  void* seen = &gate;  // No stream is there.
  const gems_implementation table = {.size = sizeof table,
                                     .op = "add",
                                     .name = "add.noted",
                                     .vendors = (const char*[]){"sim", NULL},
                                     .user = (void*)&seen,
                                     .run = note_stream};
  gems_registration registration = NULL;
  DLManagedTensor* x = uploaded(device, (float[]){1}, 1);
  OK(gems_register(&table, &registration));
  OK(gems_invoke_into("add", (gems_argument[]){tensor(&x->dl_tensor), real(1)}, 2, &x->dl_tensor,
                      1));
  gems_unregister(registration);
  CHECK_FLOATS(&x->dl_tensor, 2);
  x->deleter(x);
  return seen;
}

static void* hosts_stream(void* user, gems_device device) {
  return device == device_named("sim:1") ? user : NULL;
}

static void uses_native_streams(void) {
  static char from_source;
  static char borrowed;
  gems_device gpu = device_named("sim:1");
  CHECK(stream_used_on(gpu) == NULL);
  OK(gems_set_stream_source(hosts_stream, &from_source));
  CHECK(stream_used_on(gpu) == &from_source && stream_used_on(device_named("sim:0")) == NULL);

  gems_stream own = NULL;
  gems_stream wrapped = NULL;
  void* handle = NULL;
  OK(gems_create_stream(gpu, &own));
  OK(gems_stream_to_native(own, &handle));
  OK(gems_stream_from_native(gpu, &borrowed, &wrapped));
  OK(gems_push_stream(own));
  OK(gems_push_stream(wrapped));
  CHECK(stream_used_on(gpu) == &borrowed);
  OK(gems_pop_stream());
  CHECK(handle != NULL && stream_used_on(gpu) == handle);
  OK(gems_pop_stream());
  OK(gems_set_stream_source(NULL, NULL));
  CHECK(stream_used_on(gpu) == NULL);

  DLManagedTensor* there = uploaded(gpu, (float[3]){0}, 3);
  const DLTensor here = floats((float[]){4, 5, 6}, 1, &three);
  gems_event event = NULL;
  double seconds = 0;
  OK(gems_copy_async(own, &there->dl_tensor, &here));
  OK(gems_record_event(own, &event));
  OK(gems_time_events(event, event, &seconds));
  CHECK(seconds == 0.25);
  CHECK_FLOATS(&there->dl_tensor, 4, 5, 6);
  FAILS(gems_time_events(NULL, event, &seconds), GEMS_USAGE, "[gems_time_events] 'start' is null.");
  FAILS(gems_wait_event(own, NULL), GEMS_USAGE, "[gems_wait_event] 'event' is null.");
  there->deleter(there);
  gems_destroy_event(event);
  gems_destroy_stream(own);
  gems_destroy_stream(wrapped);
}

static void refuses_misuse(void) {
  gems_stream stream = NULL;
  FAILS(gems_pop_stream(), GEMS_USAGE, "[gems_pop_stream] This thread has pushed no stream.");
  FAILS(gems_push_stream(NULL), GEMS_USAGE, "[gems_push_stream] 'stream' is null.");
  FAILS(gems_create_stream(NULL, &stream), GEMS_USAGE, "[gems_create_stream] 'device' is null.");
  CHECK(gems_stream_from_native(device_named("cpu"), &gate, &stream) == GEMS_USAGE);
  CHECK(strstr(gems_last_error(), "The driver of cpu:0 has no streams") != NULL && stream == NULL);
}

void run_tests(void) {
  add_plugin_vendor("sim", "sim");
  CHECK(sem_init(&gate, 0, 0) == 0);
  queued_work_keeps_what_it_needs();
  a_failure_comes_at_synchronize();
  uses_native_streams();
  refuses_misuse();
}
