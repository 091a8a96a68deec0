// Detection, devices and their DLPack names, among simulated vendors. Those with a built-in
// vendor's name replace it, so no real GPU is seen.

#include <pthread.h>
#include <stdlib.h>

#include "support.h"

static void detects_by_a_host_attribute(void) {
  FAILS(gems_declare_host_attribute(NULL), GEMS_USAGE,
        "[gems_declare_host_attribute] 'name' is null.");
  OK(gems_declare_host_attribute("twin"));
  gems_detection detection = {.size = sizeof detection};
  OK(gems_detect(&detection));
  CHECK_TEXT(detection.vendor, "twin");
  CHECK_TEXT(detection.source, "quick");
  CHECK(!detection.fp64 && !detection.bf16 && detection.int64);
  CHECK(detection.tried_count == 1);
  CHECK_TEXT(detection.tried[0].source, "quick");
  CHECK_TEXT(detection.tried[0].vendor, "twin");
  CHECK_TEXT(detection.tried[0].result, "found the host attribute twin");
}

static void lists_vendors(void) {
  const char* names[] = {NULL, "untouched"};
  size_t all = 0;
  size_t count = 0;
  OK(gems_list_vendors(NULL, 0, &all));
  OK(gems_list_vendors(names, 1, &count));
  CHECK(count == all && count > 21);
  CHECK_TEXT(names[0], "twin");
  CHECK_TEXT(names[1], "untouched");
  FAILS(gems_list_vendors(NULL, 1, &count), GEMS_USAGE, "[gems_list_vendors] 'names' is null.");

  gems_vendor_info info = {.size = sizeof info};
  OK(gems_describe_vendor(" Twin", &info));
  FAILS(gems_describe_vendor("ascent", &info), GEMS_USAGE,
        "[gems_describe_vendor] There is no vendor 'ascent'. Did you mean 'ascend'?");
  CHECK_TEXT(info.name, "twin");
  CHECK_TEXT(info.device_name, "npu");
  CHECK_TEXT(info.dispatch_key, "PrivateUse1");
  CHECK_TEXT(info.driver, "cpu");
  CHECK(!info.fp64 && info.bf16 && info.int64);

  OK(gems_count_devices("amd", &count));
  CHECK(count == 2);
  OK(gems_count_devices("ascend", &count));
  CHECK(count == 0);
}

static void opens_and_describes(void) {
  gems_device device = device_named("amd:1");
  gems_device_identity identity = {.size = sizeof identity};
  OK(gems_identify_device(device, &identity));
  CHECK_TEXT(identity.id, "amd:1");
  CHECK_TEXT(identity.shortcut, "amd,0,1");
  CHECK_TEXT(identity.vendor, "amd");
  CHECK_TEXT(identity.kind, "cuda");
  CHECK(identity.index == 1);
  CHECK(device_named(identity.shortcut) == device && device_named("amd:0") != device);

  gems_device_info info = {.size = sizeof info};
  gems_device_info cpu = {.size = sizeof cpu};
  OK(gems_describe_device(device, &info));
  OK(gems_describe_device(device_named("cpu"), &cpu));
  CHECK_TEXT(info.name, "Test GPU");
  CHECK_TEXT(info.platform_name, "Test platform");
  CHECK(strncmp(info.arch, "x86-64", 6) == 0);
  CHECK(info.type == GEMS_DEVICE_GPU && info.platform == 0 && info.memory == 1 << 30);
  CHECK(info.compute_units == 11 && info.warp_size == 64 && info.max_work_group_size == 256);
  CHECK(info.max_grid[0] == INT32_MAX && info.max_grid[1] == 65535 && info.local_memory == 4096);
  CHECK(!info.fp64 && !info.bf16 && info.int64 && !info.host_addressable);
  CHECK(info.has_native_handle && info.native_handle == 0x101);
  CHECK(cpu.type == GEMS_DEVICE_CPU && cpu.fp64 && cpu.host_addressable && !cpu.has_native_handle);

  gems_device found = NULL;
  OK(gems_device_from_native("hip", 0x101, &found));
  FAILS(gems_device_from_native("hip", 7, &found), GEMS_UNAVAILABLE,
        "[device] No driver knows the hip handle 0x7. amd: none of its devices has it.");
  FAILS(gems_open_device("cuda:-1", &found), GEMS_USAGE,
        "'cuda:-1' is not a device. Write one like cpu, cuda:1, VENDOR:0, 1 or API,0,1.");
  FAILS(gems_open_device(NULL, &found), GEMS_USAGE, "[gems_open_device] 'name' is null.");
  CHECK(found == device);
  FAILS(gems_open_device("cpu", NULL), GEMS_USAGE, "[gems_open_device] 'device' is null.");
  FAILS(gems_describe_device(NULL, &info), GEMS_USAGE, "[gems_describe_device] 'device' is null.");
}

static size_t count_passing(const gems_device_filter* filter) {
  size_t count = 0;
  OK(gems_list_devices(filter, NULL, 0, &count));
  return count;
}

static void filters(void) {
  const char* gpus[] = {"^Test G", NULL};
  const char* malformed[] = {"(", NULL};
  const size_t size = sizeof(gems_device_filter);
  CHECK(count_passing(NULL) == 9);
  CHECK(count_passing(&(gems_device_filter){size, .include = gpus}) == 2);
  CHECK(count_passing(&(gems_device_filter){size, .exclude = gpus}) == 7);
  CHECK(count_passing(&(gems_device_filter){size, .include = gpus, .unique_only = true}) == 1);

  gems_device two[2] = {NULL};
  size_t count = 0;
  OK(gems_list_devices(&(gems_device_filter){size, .exclude_pure_parallel = true}, two, 2, &count));
  CHECK(count == 2 && two[0] == device_named("amd:0") && two[1] == device_named("amd:1"));
  CHECK(gems_list_devices(&(gems_device_filter){size, malformed}, two, 2, &count) == GEMS_USAGE);
  CHECK(strstr(gems_last_error(), "'(' is not a regular expression") != NULL && count == 2);

  gems_device three[3] = {NULL};
  CHECK(gems_select_devices(NULL, three, 3) == GEMS_UNAVAILABLE && three[0] == NULL);
  OK(gems_select_devices(NULL, three, 2));
  CHECK(three[0] == two[0] && three[1] == two[1] && three[2] == NULL);
  FAILS(gems_select_devices(NULL, three, 4294967297U), GEMS_USAGE,
        "[gems_select_devices] Cannot select 4294967297 devices.");
}

static void resolves_and_advises(void) {
  gems_device device = NULL;
  OK(gems_resolve_device(NULL, NULL, &device));
  CHECK(device == device_named("nvidia:0"));
  OK(gems_resolve_device(" AUTO ", "dml,npu,cpu", &device));
  CHECK(device == device_named("twin:0"));
  CHECK(gems_resolve_device("dml", NULL, &device) == GEMS_UNAVAILABLE);
  CHECK(strstr(gems_last_error(), "it needs a plug-in") != NULL);
  OK(gems_training_device(&device));
  CHECK(device == device_named("intel:0"));

  gems_precision_advice advice = {.size = sizeof advice};
  OK(gems_advise_precision(device, &advice));
  CHECK_TEXT(advice.amp_backend, "xpu");
  CHECK(advice.mixed_precision && advice.dtype == GEMS_F16);
  OK(gems_advise_precision(device_named("cpu"), &advice));
  CHECK_TEXT(advice.amp_backend, "cpu");
  CHECK(!advice.mixed_precision && advice.dtype == GEMS_F32);
}

static bool default_is(const char* name) {
  gems_device device = NULL;
  OK(gems_default_device(&device));
  return device == device_named(name);
}

static void* on_another_thread(void* unused) {
  CHECK(default_is("cpu"));
  FAILS(gems_pop_device(), GEMS_USAGE, "[gems_pop_device] This thread has pushed no device.");
  OK(gems_push_device(device_named("other")));  // It ends with the thread.
  return unused;
}

static void scopes_the_default(void) {
  CHECK(default_is("twin"));
  OK(gems_set_default_device(device_named("cpu")));
  OK(gems_push_device(device_named("amd:0")));
  OK(gems_push_device(device_named("amd:1")));
  FAILS(gems_push_device(NULL), GEMS_USAGE, "[gems_push_device] 'device' is null.");
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, on_another_thread, NULL) == 0);
  CHECK(pthread_join(thread, NULL) == 0);
  CHECK_TEXT(gems_last_error(), "[gems_push_device] 'device' is null.");
  CHECK(default_is("amd:1"));
  OK(gems_pop_device());
  CHECK(default_is("amd:0"));
  OK(gems_pop_device());
  CHECK(default_is("cpu"));
}

static gems_status from_dlpack(int type, int id, gems_device* device) {
  return gems_device_from_dlpack((DLDevice){(DLDeviceType)type, id}, device);
}

static void maps_dlpack_devices(void) {
  const struct {
    const char* name;
    int type, id;
  } pairs[] = {{"cpu", kDLCPU, 0}, {"nvidia", kDLCUDA, 0}, {"amd:1", kDLROCM, 1},
               {"intel", 14, 0},   {"apple", kDLMetal, 0}, {"twin", kDLExtDev, 0}};
  DLDevice dl;
  gems_device device = NULL;
  for (size_t i = 0; i < COUNT(pairs); ++i) {
    OK(gems_device_to_dlpack(device_named(pairs[i].name), &dl));
    CHECK((int)dl.device_type == pairs[i].type && dl.device_id == pairs[i].id);
    OK(gems_device_from_dlpack(dl, &device));
    CHECK(device == device_named(pairs[i].name));
  }
  // The data of kDLOpenCL would be a cl_mem.
  OK(gems_device_to_dlpack(device_named("opencl"), &dl));
  CHECK(dl.device_type == kDLExtDev && dl.device_id >= 65536);
  CHECK(gems_device_from_dlpack((DLDevice){kDLOpenCL, 0}, &device) == GEMS_UNAVAILABLE);
  // Its kind is cuda, but kDLCUDA is taken.
  OK(gems_device_to_dlpack(device_named("other"), &dl));
  CHECK(dl.device_type == kDLExtDev && dl.device_id >= 65536);
  OK(gems_device_from_dlpack(dl, &device));
  CHECK(device == device_named("other"));

  OK(from_dlpack(kDLCUDAManaged, 0, &device));
  CHECK(device == device_named("nvidia"));
  OK(from_dlpack(kDLCUDAHost, 0, &device));
  CHECK(device == device_named("cpu"));
  OK(from_dlpack(kDLROCMHost, 0, &device));
  FAILS(from_dlpack(18, 0, &device), GEMS_UNAVAILABLE,
        "[gems_device_from_dlpack] No vendor has the DLPack device type 18.");
  FAILS(from_dlpack(kDLROCM, 2, &device), GEMS_UNAVAILABLE,
        "[gems_device_from_dlpack] amd has no usable device amd:2 here: it has 2 devices, counted "
        "from 0.");
  FAILS(from_dlpack(kDLCUDA, -1, &device), GEMS_INVALID_ARGUMENT,
        "[gems_device_from_dlpack] The DLPack device id is -1.");
  FAILS(from_dlpack(kDLExtDev, INT32_MAX, &device), GEMS_INVALID_ARGUMENT,
        "[gems_device_from_dlpack] The kDLExtDev id 2147483647 is not from this process.");
  CHECK(device == device_named("cpu"));
}

static void runs_where_the_tensors_are(void) {
  gems_device all[9];
  size_t count = 0;
  OK(gems_list_devices(NULL, all, COUNT(all), &count));
  for (size_t i = 0; i < COUNT(all); ++i) {
    DLManagedTensor* x = uploaded(all[i], (float[]){1, 2, 3}, 3);
    DLManagedTensor* y = NULL;
    gems_device place = NULL;
    OK(gems_invoke("mul", (gems_argument[]){tensor(&x->dl_tensor), real(2)}, 2, &y, 1));
    OK(gems_device_from_dlpack(y->dl_tensor.device, &place));
    CHECK(place == all[i]);
    CHECK_FLOATS(&y->dl_tensor, 2, 4, 6);
    x->deleter(x);
    y->deleter(y);
  }
  CHECK(calls_on(GEMS_ROUTE_GENERIC) == COUNT(all));

  DLManagedTensor* a = uploaded(device_named("twin"), (float[]){1}, 1);
  DLManagedTensor* b = uploaded(device_named("other"), (float[]){1}, 1);
  const gems_argument mixed[] = {tensor(&a->dl_tensor), tensor(&b->dl_tensor)};
  CHECK(gems_invoke_into("add", mixed, 2, &b->dl_tensor, 1) == GEMS_INVALID_ARGUMENT);
  CHECK(strstr(gems_last_error(), "The tensors are on npu:0 and on other:0.") != NULL);
  a->deleter(a);
  b->deleter(b);
}

void run_tests(void) {
  unsetenv("GEMS_VENDOR");
  setenv("GEMS_DISABLE_TYPES", "bf16", 1);
  add_vendor("twin", "npu",
             "driver = 'cpu'\ndispatch_key = 'PrivateUse1'\nfp64 = false\nattributes = 'twin'\n"
             "priority = 2000");
  add_vendor("other", "cuda", "driver = 'cpu'\npriority = 1");
  add_vendor("nvidia", "cuda", "driver = 'cpu'\npriority = 1500");
  add_vendor("intel", "xpu", "driver = 'cpu'");
  add_vendor("apple", "mps", "driver = 'cpu'");
  add_vendor("opencl", "opencl", "driver = 'cpu'");
  add_plugin_vendor("amd", "cuda");

  detects_by_a_host_attribute();
  lists_vendors();
  opens_and_describes();
  filters();
  resolves_and_advises();
  scopes_the_default();
  maps_dlpack_devices();
  runs_where_the_tensors_are();
}
