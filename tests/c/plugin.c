// Two simulated GPUs on the CPU's driver. Their streams do their work at once.

#include <gems/plugin.h>
#include <stdio.h>
#include <stdlib.h>

// NOLINTBEGIN(misc-unused-parameters): the table fixes the parameters.
#pragma GCC diagnostic ignored "-Wunused-parameter"

static const gems_driver* cpu;

static gems_status count_devices(void* self, int32_t* count) {
  *count = 2;
  return GEMS_OK;
}

static gems_status describe_device(void* self, int32_t device, gems_device_info* info) {
  const gems_status status = cpu->describe_device(self, 0, info);
  snprintf(info->name, sizeof info->name, "Test GPU");
  snprintf(info->platform_name, sizeof info->platform_name, "Test platform");
  info->type = GEMS_DEVICE_GPU;
  info->memory = 1 << 30;
  info->compute_units = 10 + device;
  info->warp_size = 64;
  info->max_work_group_size = 256;
  info->max_grid[1] = 65535;
  info->local_memory = 4096;
  info->host_addressable = false;
  info->has_native_handle = true;
  info->native_handle = 0x100 + device;
  return status;
}

static gems_status create_stream(void* self, int32_t device, void** stream) {
  *stream = malloc(1);
  return *stream ? GEMS_OK : GEMS_OUT_OF_MEMORY;
}

static void destroy(void* self, int32_t device, void* stream_or_event) { free(stream_or_event); }

static gems_status record_event(void* self, int32_t device, void* stream, void** event) {
  return create_stream(self, device, event);
}

static gems_status query_event(void* self, int32_t device, void* event, bool block, bool* reached) {
  *reached = true;
  return GEMS_OK;
}

static gems_status wait_event(void* self, int32_t device, void* stream, void* event) {
  return GEMS_OK;
}

static gems_status time_events(void* self, int32_t device, void* start, void* end,
                               double* seconds) {
  *seconds = 0.25;
  return GEMS_OK;
}
// NOLINTEND(misc-unused-parameters)

const gems_plugin* gems_plugin_entry(const gems_host* host) {
  static gems_driver driver;
  static const gems_compiler compiler = {.size = sizeof compiler, .target = "cpu"};
  static const gems_plugin plugin = {
      .size = sizeof plugin, .abi = GEMS_PLUGIN_ABI, .driver = &driver, .compiler = &compiler};
  cpu = host->builtin_driver("cpu");
  driver = *cpu;
  driver.api = "hip";
  driver.count_devices = count_devices;
  driver.describe_device = describe_device;
  driver.create_stream = create_stream;
  driver.destroy_stream = destroy;
  driver.record_event = record_event;
  driver.destroy_event = destroy;
  driver.query_event = query_event;
  driver.wait_event = wait_event;
  driver.time_events = time_events;
  return &plugin;
}
