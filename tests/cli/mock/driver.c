#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

#include "mock.h"

enum { most_arguments = 64, most_jobs = 1024 };

/// Added to an address, it gives one that no process can read.
static const uintptr_t hidden = (uintptr_t)1 << 62;

const gems_host* services;
static const gems_driver* cpu;

typedef struct {
  void* code;
  bool is_pointer[most_arguments];
  size_t count;
} loaded_kernel;

/// A launch, or without a kernel a copy. All streams share one queue.
typedef struct {
  const loaded_kernel* kernel;
  int64_t grid[3];
  uint64_t arguments[most_arguments];
  void* to;
  const void* from;
  size_t bytes;
} job;

static job jobs[most_jobs];
static size_t queued;
static bool has_trapped;

bool mock_is(const char* word) {
  const char* words = getenv("MOCK");
  return words && strstr(words, word);
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): a device's addresses are just numbers.
static void* toggled(const void* address) { return (void*)((uintptr_t)address ^ hidden); }

static void run_kernel(const job* launch) {
  if (mock_is("slow")) thrd_sleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
  if (mock_is("trap")) has_trapped = true;
  if (has_trapped || mock_is("idle")) return;
  cpu->launch(NULL, 0, NULL, launch->kernel->code, launch->grid, launch->arguments);
}

static void drain(void) {
  for (const job* next = jobs; next < jobs + queued; ++next) {
    if (next->kernel) {
      run_kernel(next);
    } else {
      memcpy(next->to, next->from, next->bytes);
    }
  }
  queued = 0;
}

static job* enqueue(void) {
  if (queued == most_jobs) drain();
  return memset(&jobs[queued++], 0, sizeof(job));
}

void* mapped(void* address) {
  drain();
  return toggled(address);
}

static gems_status open_driver(const char* vendor, void* library, void** self) {
  if (mock_is("announce")) fprintf(stderr, "%s is started\n", vendor);
  return mock_is("unplugged") ? services->fail(GEMS_UNAVAILABLE, "the cable is loose") : GEMS_OK;
}

static gems_status count_devices(void* self, int32_t* count) {
  *count = 3;
  return GEMS_OK;
}

static gems_status describe_device(void* self, int32_t device, gems_device_info* info) {
  snprintf(info->name, sizeof info->name, "Mock %s", device < 2 ? "A1" : "B2");
  info->platform = device / 2;
  info->memory = (uint64_t)2 << 30;
  info->compute_units = 8;
  info->warp_size = 32;
  info->max_work_group_size = device < 2 ? 256 : 1;
  info->max_grid[2] = 65535;
  info->local_memory = 4096;
  return GEMS_OK;
}

static gems_status allocate(void* self, int32_t device, size_t bytes, void** memory) {
  const gems_status status = cpu->allocate(NULL, 0, bytes, memory);
  if (status == GEMS_OK) *memory = toggled(memset(*memory, 0, bytes));
  return status;
}

static void release(void* self, int32_t device, void* memory, size_t bytes) {
  cpu->release(NULL, 0, mapped(memory), bytes);
}

static gems_status copy(void* self, int32_t device, void* stream, void* to, const void* from,
                        size_t bytes, gems_direction direction) {
  if (mock_is("deaf") && device == 1 && direction == GEMS_TO_DEVICE) return GEMS_OK;
  *enqueue() = (job){.to = direction == GEMS_TO_HOST ? to : toggled(to),
                     .from = direction == GEMS_TO_DEVICE ? from : toggled(from),
                     .bytes = bytes};
  return GEMS_OK;
}

static gems_status load_kernel(void* self, int32_t device, const gems_binary* binary,
                               void** handle) {
  loaded_kernel* kernel = calloc(1, sizeof *kernel);
  kernel->count = binary->parameter_count;
  for (size_t i = 0; i < kernel->count; ++i) {
    kernel->is_pointer[i] = binary->parameters[i].is_pointer;
  }
  *handle = kernel;
  return cpu->load_kernel(NULL, 0, binary, &kernel->code);
}

static void unload_kernel(void* self, int32_t device, void* handle) {
  drain();
  cpu->unload_kernel(NULL, 0, ((loaded_kernel*)handle)->code);
  free(handle);
}

static gems_status launch(void* self, int32_t device, void* stream, void* handle,
                          const int64_t grid[3], const uint64_t* arguments) {
  job* added = enqueue();
  added->kernel = handle;
  memcpy(added->grid, grid, sizeof added->grid);
  for (size_t i = 0; i < added->kernel->count; ++i) {
    added->arguments[i] = added->kernel->is_pointer[i] ? arguments[i] ^ hidden : arguments[i];
  }
  return GEMS_OK;
}

static gems_status create_stream(void* self, int32_t device, void** stream) {
  *stream = jobs;
  return GEMS_OK;
}

static gems_status record_event(void* self, int32_t device, void* stream, void** event) {
  *event = jobs;
  return GEMS_OK;
}

static void forget(void* self, int32_t device, void* handle) {}

static gems_status query_event(void* self, int32_t device, void* event, bool block, bool* reached) {
  if (block) drain();
  *reached = queued == 0;
  if (!has_trapped) return GEMS_OK;
  has_trapped = false;
  return services->fail(GEMS_UNAVAILABLE, "the kernel trapped");
}

static gems_status wait_event(void* self, int32_t device, void* stream, void* event) {
  return GEMS_OK;
}

static gems_status time_events(void* self, int32_t device, void* start, void* end,
                               double* seconds) {
  *seconds = 0;
  return GEMS_OK;
}

static bool detect(const char* vendor, const char** reason) {
  *reason = mock_is("unplugged") ? "nothing is on the bus" : "it is on the bus";
  return !mock_is("unplugged");
}

const gems_plugin* gems_plugin_entry(const gems_host* host) {
  static gems_driver driver = {.size = sizeof driver,
                               .api = "mock",
                               .open = open_driver,
                               .count_devices = count_devices,
                               .describe_device = describe_device,
                               .allocate = allocate,
                               .release = release,
                               .copy = copy,
                               .create_stream = create_stream,
                               .destroy_stream = forget,
                               .record_event = record_event,
                               .destroy_event = forget,
                               .query_event = query_event,
                               .wait_event = wait_event,
                               .time_events = time_events};
  static const gems_compiler compiler = {.size = sizeof compiler, .target = "cpu"};
  static gems_plugin plugin = {
      .size = sizeof plugin, .abi = GEMS_PLUGIN_ABI, .detect = detect, .driver = &driver};
  services = host;
  cpu = services->builtin_driver("cpu");
  if (!mock_is("native")) {
    driver.load_kernel = load_kernel;
    driver.unload_kernel = unload_kernel;
    driver.launch = launch;
    plugin.compiler = &compiler;
  }
  add_operators(&plugin);
  return &plugin;
}
