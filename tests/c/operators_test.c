// Operators on DLPack tensors, and kernels in Triton IR.

#include <stdio.h>

#include "support.h"

static float six[] = {1, 2, 3, 4, 5, 6};
static int64_t two_by_three[] = {2, 3};

static void maps_types(void) {
  const uint8_t codes[][2] = {{6, 8},  {1, 8},  {0, 8},  {0, 16}, {0, 32},
                              {0, 64}, {2, 16}, {4, 16}, {2, 32}, {2, 64}};
  DLDataType dl;
  for (gems_dtype type = GEMS_BOOL; type <= GEMS_F64; ++type) {
    gems_dtype back = -1;
    OK(gems_dtype_to_dlpack(type, &dl));
    CHECK(dl.code == codes[type][0] && dl.bits == codes[type][1] && dl.lanes == 1);
    OK(gems_dtype_from_dlpack(dl, &back));
    CHECK(back == type);
  }
  FAILS(gems_dtype_to_dlpack(10, &dl), GEMS_USAGE, "10 is not a gems_dtype.");
}

static void gives_a_new_result(void) {
  const DLTensor x = floats(six, 2, two_by_three);
  DLManagedTensor* y = NULL;
  OK(gems_invoke("add", (gems_argument[]){named("alpha", integer(2)), tensor(&x), real(0.25)}, 3,
                 &y, 1));
  const DLTensor* sum = &y->dl_tensor;
  CHECK(sum->ndim == 2 && sum->shape[0] == 2 && sum->shape[1] == 3 && sum->byte_offset == 0);
  CHECK(sum->strides[0] == 3 && sum->strides[1] == 1 && sum->device.device_type == kDLCPU);
  CHECK(((const float*)sum->data)[5] == 6.5F);
  CHECK_FLOATS(sum, 1.5F, 2.5F, 3.5F, 4.5F, 5.5F, 6.5F);
  y->deleter(y);
}

static void takes_every_kind(void) {
  const DLTensor x = floats(six, 2, two_by_three);
  const int64_t last[] = {-1};
  gems_argument arguments[] = {tensor(&x),
                               {NULL, GEMS_KIND_INTEGERS, {.integers = {last, 1}}},
                               {"keepdim", GEMS_KIND_BOOL, {.boolean = true}},
                               {"dtype", GEMS_KIND_DTYPE, {.dtype = GEMS_F64}}};
  DLManagedTensor* y = NULL;
  OK(gems_invoke("sum", arguments, 4, &y, 1));
  const double* rows = y->dl_tensor.data;
  CHECK(y->dl_tensor.ndim == 2 && y->dl_tensor.dtype.bits == 64 && rows[0] == 6 && rows[1] == 15);
  y->deleter(y);

  arguments[1].kind = GEMS_KIND_NONE;
  OK(gems_invoke("sum", arguments, 2, &y, 1));
  CHECK(y->dl_tensor.ndim == 0);
  CHECK_FLOATS(&y->dl_tensor, 21);
  y->deleter(y);

  // The exact GELU of 1 is 0.84134.
  const DLTensor one = floats(six, 0, NULL);
  const gems_argument gelu[] = {tensor(&one), {"approximate", GEMS_KIND_TEXT, {.text = "tanh"}}};
  OK(gems_invoke("gelu", gelu, 2, &y, 1));
  CHECK((int)(*(const float*)y->dl_tensor.data * 1e5F) == 84119);
  y->deleter(y);

  DLTensor flags = floats(NULL, 1, (int64_t[]){3});
  flags.data = (uint8_t[]){1, 0, 1};
  flags.dtype = (DLDataType){6, 8, 1};
  OK(gems_invoke("sum", (gems_argument[]){tensor(&flags)}, 1, &y, 1));
  CHECK(y->dl_tensor.dtype.code == kDLInt && *(const int64_t*)y->dl_tensor.data == 2);
  y->deleter(y);
}

static void works_in_place_on_any_view(void) {
  DLTensor backwards = floats(six, 1, (int64_t[]){3});
  backwards.byte_offset = 5 * sizeof(float);
  backwards.strides = (int64_t[]){-2};
  float memory[6] = {0};
  const DLTensor whole = floats(memory, 1, (int64_t[]){6});
  DLTensor odd = floats(memory, 1, (int64_t[]){3});
  odd.byte_offset = sizeof(float);
  odd.strides = (int64_t[]){2};
  OK(gems_invoke_into("mul", (gems_argument[]){tensor(&backwards), real(10)}, 2, &odd, 1));
  CHECK_FLOATS(&whole, 0, 60, 0, 40, 0, 20);
  OK(gems_invoke_into("add", (gems_argument[]){tensor(&whole), integer(1)}, 2, &whole, 1));
  CHECK_FLOATS(&whole, 1, 61, 1, 41, 1, 21);

  const DLTensor empty = floats(NULL, 2, (int64_t[]){0, 3});
  DLManagedTensor* y = NULL;
  OK(gems_invoke("silu", (gems_argument[]){tensor(&empty)}, 1, &y, 1));
  CHECK(y->dl_tensor.data == NULL && y->dl_tensor.shape[0] == 0 && y->dl_tensor.shape[1] == 3);
  y->deleter(y);
}

/// The status of `add(1, argument)`, which must fail and give no result.
static gems_status refusal_of(gems_argument argument) {
  DLManagedTensor* y = NULL;
  const gems_status status = gems_invoke("add", (gems_argument[]){real(1), argument}, 2, &y, 1);
  CHECK(y == NULL);
  return status;
}

#define REFUSES_TENSOR(change, status, cause)                                  \
  do {                                                                         \
    DLTensor x = floats(six, 2, two_by_three);                                 \
    (change);                                                                  \
    FAILS(refusal_of(tensor(&x)), status, "[gems_invoke] Argument 2: " cause); \
  } while (0)

static void refuses_bad_tensors(void) {
  REFUSES_TENSOR(x.dtype.lanes = 4, GEMS_INVALID_ARGUMENT,
                 "The DLPack type has 4 lanes, and Gems takes only 1. Make the lanes a dimension.");
  REFUSES_TENSOR(x.dtype.code = kDLUInt, GEMS_INVALID_ARGUMENT,
                 "Gems lacks the DLPack type with code 1 and 32 bits. It has bool, u8, i8, i16, "
                 "i32, i64, f16, bf16, f32 and f64.");
  REFUSES_TENSOR(x.ndim = -1, GEMS_INVALID_ARGUMENT, "The rank is -1, but must be from 0 to 64.");
  REFUSES_TENSOR(x.ndim = 65, GEMS_INVALID_ARGUMENT, "The rank is 65, but must be from 0 to 64.");
  REFUSES_TENSOR(x.shape = NULL, GEMS_USAGE, "'shape' is null.");
  REFUSES_TENSOR(x.shape = ((int64_t[]){2, -3}), GEMS_INVALID_ARGUMENT,
                 "[tensor] The shape [2,-3] has a negative size.");
  REFUSES_TENSOR(x.data = NULL, GEMS_INVALID_ARGUMENT, "[tensor] The data of f32[2,3] is null.");
  REFUSES_TENSOR(x.byte_offset = (uint64_t)-4, GEMS_INVALID_ARGUMENT,
                 "The byte offset 18446744073709551612 is too large.");
  REFUSES_TENSOR(x.device.device_type = kDLExtDev, GEMS_UNAVAILABLE,
                 "kDLExtDev 0 means a device of the detected vendor, but that is cpu, which has "
                 "another DLPack type. Name the vendor in GEMS_VENDOR, or use "
                 "gems_device_to_dlpack.");
}

static void refuses_bad_calls(void) {
  FAILS(refusal_of(tensor(NULL)), GEMS_USAGE, "[gems_invoke] Argument 2: 'tensor' is null.");
  FAILS(refusal_of((gems_argument){.kind = 99}), GEMS_USAGE,
        "[gems_invoke] Argument 2: 99 is not a gems_kind.");
  FAILS(refusal_of((gems_argument){.kind = GEMS_KIND_TEXT}), GEMS_USAGE,
        "[gems_invoke] Argument 2: 'text' is null.");
  FAILS(refusal_of((gems_argument){.kind = GEMS_KIND_INTEGERS, .as.integers = {NULL, 1}}),
        GEMS_USAGE, "[gems_invoke] Argument 2: 'values' is null.");
  FAILS(refusal_of((gems_argument){.kind = GEMS_KIND_DTYPE, .as.dtype = -1}), GEMS_USAGE,
        "[gems_invoke] Argument 2: -1 is not a gems_dtype.");

  const DLTensor x = floats(six, 2, two_by_three);
  const gems_argument input[] = {tensor(&x)};
  DLManagedTensor* y[2] = {NULL};
  FAILS(refusal_of(named("out", input[0])), GEMS_USAGE,
        "[gems_invoke] To write into 'out', call gems_invoke_into.");
  FAILS(gems_invoke("sofmax", input, 1, y, 1), GEMS_USAGE,
        "There is no operator 'sofmax'. Did you mean 'softmax'? `gems ops` lists them.");
  FAILS(gems_invoke("silu", NULL, 0, y, 1), GEMS_USAGE,
        "[silu] 'input' is missing. The signature is silu(Tensor input) -> Tensor.");
  FAILS(gems_invoke("silu", input, 1, y, 2), GEMS_USAGE, "[gems_invoke] silu has 1 result, not 2.");
  FAILS(gems_invoke(NULL, input, 1, y, 1), GEMS_USAGE, "[gems_invoke] 'op' is null.");
  FAILS(gems_invoke("silu", NULL, 1, y, 1), GEMS_USAGE, "[gems_invoke] 'arguments' is null.");
  FAILS(gems_invoke("silu", input, 1, NULL, 1), GEMS_USAGE, "[gems_invoke] 'results' is null.");

  DLTensor out = floats((float[]){7, 8}, 1, two_by_three);
  FAILS(gems_invoke_into("silu", input, 1, &out, 1), GEMS_INVALID_ARGUMENT,
        "[silu] The result is f32[2,3], but out is f32[2].");
  CHECK(gems_copy(&out, &x) == GEMS_INVALID_ARGUMENT);
  CHECK_FLOATS(&out, 7, 8);
  out.shape = NULL;
  FAILS(gems_invoke_into("silu", input, 1, &out, 1), GEMS_USAGE,
        "[gems_invoke_into] Result 1: 'shape' is null.");
  FAILS(gems_copy(&x, NULL), GEMS_USAGE, "[gems_copy] 'from' is null.");
  FAILS(gems_create_tensor(device_named("cpu"), GEMS_F32, two_by_three, 65, y),
        GEMS_INVALID_ARGUMENT, "[gems_create_tensor] The rank is 65, but must be from 0 to 64.");
  CHECK(y[0] == NULL);
}

static void lists_and_explains(void) {
  const char* names[2];
  size_t count = 0;
  OK(gems_list_operators(names, COUNT(names), &count));
  CHECK(count >= 12);
  CHECK_TEXT(names[0], "abs");
  CHECK_TEXT(names[1], "adamw_step");

  const gems_operator_info* info = NULL;
  OK(gems_describe_operator("silu", &info));
  CHECK(GEMS_HAS(info, implementations));
  CHECK_TEXT(info->schema, "silu(Tensor input) -> Tensor");
  CHECK_TEXT(info->implementations[0], "silu.generic");
  CHECK_TEXT(info->implementations[2], "silu.reference");
  CHECK(info->implementations[3] == NULL);
  gems_free(info);

  DLTensor nowhere = floats(NULL, 2, two_by_three);
  nowhere.device.device_type = kDLVulkan;
  nowhere.dtype.bits = 64;
  const gems_argument arguments[] = {tensor(&nowhere), integer(0)};
  const gems_explanation* story = NULL;
  OK(gems_explain("amax", arguments, 2, "cambricon", NULL, &story));
  CHECK_TEXT(story->vendor, "cambricon");
  CHECK_TEXT(story->dispatch_key, "PrivateUse1");
  CHECK_TEXT(gems_route_name(story->route), "host");
  CHECK_TEXT(story->implementation, "amax.generic");
  CHECK(story->rejected_count == 1 && strstr(story->obstacle, "no usable device mlu:0") != NULL);
  CHECK_TEXT(story->rejected[0].implementation, "amax.generic");
  CHECK_TEXT(story->rejected[0].reason, "mlu:0 has no float64");
  CHECK(story->result_count == 1 && story->results[0].dtype == GEMS_F64);
  CHECK(story->results[0].rank == 1 && story->results[0].shape[0] == 3);
  gems_free(story);

  OK(gems_explain("amax", arguments, 2, NULL, NULL, &story));
  CHECK(story->route == GEMS_ROUTE_GENERIC && story->rejected_count == 0);
  CHECK_TEXT(story->obstacle, "");
  gems_free(story);
  CHECK(gems_explain("amax", arguments, 2, NULL, "z80", &story) == GEMS_USAGE);
  CHECK(strstr(gems_last_error(), "cpu has no arch 'z80'") != NULL);
  CHECK(gems_route_name(-1) == NULL && gems_route_name(GEMS_ROUTE_NONE + 1) == NULL);
}

static void keep_lines(void* user, const char* lines) { snprintf(user, 64, "%s", lines); }

static void hears_what_a_kernel_reports(void) {
  const char* ttir =
      "tt.func public @peek(%x: !tt.ptr<f32>) {\n"
      "  tt.print \"hello\" {hex = false, isSigned = array<i32>}\n"
      "  %first = tt.load %x : !tt.ptr<f32>\n"
      "  tt.return\n"
      "}";
  char lines[64] = "";
  float value = 0;
  int64_t none = 0;
  const DLTensor empty = {&value, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &none, NULL, 0};
  const gems_argument argument = tensor(&empty);
  gems_kernel kernel = NULL;
  OK(gems_create_kernel(device_named("cpu"), ttir, &kernel));
  OK(gems_set_print_sink(keep_lines, lines));
  OK(gems_configure(&(gems_setting){GEMS_OPTION_CHECK_BOUNDS, 1}, 1));
  FAILS(gems_launch(kernel, (int64_t[]){1, 1, 1}, &argument, 1), GEMS_KERNEL_FAULT,
        "[peek] A load is out of bounds at TTIR:3 in program (0, 0, 0). It is at element 0 of the "
        "nearest tensor, argument 1: f32[0] is empty.");
  CHECK_TEXT(lines, "pid (0, 0, 0) hello\n");
  OK(gems_configure(&(gems_setting){GEMS_OPTION_CHECK_BOUNDS, 0}, 1));
  OK(gems_set_print_sink(NULL, NULL));
  gems_destroy_kernel(kernel);
}

static void launches_and_compiles_ttir(void) {
  gems_device cpu = device_named("cpu");
  gems_stats before = {.size = sizeof before};
  gems_stats after = {.size = sizeof after};
  gems_kernel kernel = NULL;
  gems_kernel again = NULL;
  CHECK(gems_create_kernel(cpu, "module { oops }", &kernel) == GEMS_COMPILE_FAILED && !kernel);
  OK(gems_get_stats(&before));
  OK(gems_create_kernel(cpu, scale_ttir, &kernel));
  OK(gems_create_kernel(cpu, scale_ttir, &again));
  gems_destroy_kernel(again);

  const DLTensor x = floats(six, 2, two_by_three);
  const DLTensor out = floats((float[6]){0}, 2, two_by_three);
  gems_argument arguments[] = {tensor(&x), tensor(&out), real(3), integer(5)};
  const int64_t grid[] = {2, 1, 1};
  OK(gems_launch(kernel, grid, arguments, 4));
  CHECK_FLOATS(&out, 3, 6, 9, 12, 15, 0);
  FAILS(gems_launch(kernel, grid, arguments, 3), GEMS_USAGE,
        "[scale] The kernel takes 4 arguments, not 3.");
  FAILS(gems_launch(kernel, NULL, arguments, 4), GEMS_USAGE, "[gems_launch] 'grid' is null.");
  FAILS(gems_launch(NULL, grid, arguments, 4), GEMS_USAGE, "[gems_launch] 'kernel' is null.");
  arguments[3] = real(5);
  FAILS(gems_launch(kernel, grid, arguments, 4), GEMS_INVALID_ARGUMENT,
        "[scale] Argument 4 must be a number of type i32.");
  arguments[3] = named("n", integer(5));
  FAILS(gems_launch(kernel, grid, arguments, 4), GEMS_USAGE,
        "[gems_launch] Argument 4 has the name 'n', but a kernel's go by position.");
  gems_destroy_kernel(kernel);

  const void* code = NULL;
  size_t size = 0;
  CHECK(gems_compile(scale_ttir, "cpu:z80", &code, &size) == GEMS_USAGE && !code && size == 0);
  OK(gems_compile(scale_ttir, "cpu", &code, &size));
  CHECK(size > 64 && memcmp(code, "\177ELF", 4) == 0);
  gems_free(code);

  OK(gems_get_stats(&after));
  CHECK(after.kernels_compiled == before.kernels_compiled + 1 && after.compiler_starts > 0);
  CHECK(after.memory_cache_hits == before.memory_cache_hits + 1 && after.kernels_evicted == 0);
  CHECK(after.disk_cache_hits == before.disk_cache_hits + 1);
  CHECK(after.compile_seconds > before.compile_seconds);
}

static void takes_lists_and_gives_several_results(void) {
  const DLTensor x = floats(six, 2, two_by_three);
  const DLTensor* list[] = {&x, &x};
  DLManagedTensor* joined = NULL;
  OK(gems_invoke("cat", &(gems_argument){.kind = GEMS_KIND_TENSORS, .as.tensors = {list, 2}}, 1,
                 &joined, 1));
  const gems_argument arguments[] = {tensor(&joined->dl_tensor), integer(0)};
  DLManagedTensor* best[2] = {NULL, NULL};
  FAILS(gems_invoke("max", arguments, 2, best, 1), GEMS_USAGE,
        "[gems_invoke] max has 2 results, not 1.");
  OK(gems_invoke("max", arguments, 2, best, 2));
  CHECK_FLOATS(&best[0]->dl_tensor, 4, 5, 6);
  OK(gems_invoke_into("min", arguments, 2, (DLTensor[]){best[0]->dl_tensor, best[1]->dl_tensor},
                      2));
  CHECK_FLOATS(&best[0]->dl_tensor, 1, 2, 3);
  CHECK(((const int64_t*)best[1]->dl_tensor.data)[2] == 0);
  best[0]->deleter(best[0]);
  best[1]->deleter(best[1]);
  joined->deleter(joined);
}

static gems_status backwards(void* memory, size_t index, gems_view* view) {
  static const int64_t stride = -1;
  if (!memory) return gems_fail(GEMS_OUT_OF_MEMORY, "no room");
  CHECK(index == 0 && view->dtype == GEMS_F32 && view->rank == 1 && view->shape[0] == 3);
  view->data = (float*)memory + 2;
  view->strides = &stride;
  return GEMS_OK;
}

static gems_status fail_silently(void* user, size_t index, gems_view* view) {
  (void)user;
  (void)index;
  (void)view;
  return GEMS_UNAVAILABLE;
}

static void serves_a_framework(void) {
  const int64_t strides[] = {3, 1};
  const gems_value arguments[] = {
      {.kind = GEMS_KIND_TENSOR, .tensor = {six, GEMS_F32, 2, two_by_three, strides}},
      {.kind = GEMS_KIND_INTEGER, .integer = 0},
      {.kind = GEMS_KIND_NONE}};
  gems_device cpu = device_named("cpu");
  gems_operator_handle sum = NULL;
  float sums[3] = {0};
  OK(gems_find_operator("sum", &sum));
  OK(gems_invoke_direct(sum, cpu, arguments, 3, backwards, sums));
  CHECK(sums[0] == 9 && sums[1] == 7 && sums[2] == 5);
  CHECK(gems_invoke_direct(sum, cpu, arguments, 3, backwards, NULL) == GEMS_OUT_OF_MEMORY);
  CHECK(gems_invoke_direct(sum, cpu, arguments + 1, 1, backwards, sums) == GEMS_USAGE);
  FAILS(gems_invoke_direct(sum, cpu, arguments, 3, fail_silently, NULL), GEMS_UNAVAILABLE,
        "[sum] The source of its results failed with status 4, and gave no cause.");
  OK(gems_set_operator_filter(NULL, (const char*[]){"sum", NULL}));
  CHECK(gems_invoke_direct(sum, cpu, arguments, 3, backwards, sums) == GEMS_NO_ROUTE);
  OK(gems_set_operator_filter(NULL, NULL));
}

void run_tests(void) {
  maps_types();
  gives_a_new_result();
  takes_every_kind();
  works_in_place_on_any_view();
  takes_lists_and_gives_several_results();
  serves_a_framework();
  refuses_bad_tensors();
  refuses_bad_calls();
  lists_and_explains();
  launches_and_compiles_ttir();
  hears_what_a_kernel_reports();
}
