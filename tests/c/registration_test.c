// Implementations and operators that are written in C.

#include "support.h"

static const char* const cpu[] = {"cpu", NULL};
static int64_t three = 3;

struct Tally {
  int runs;
  int releases;
};

static void count_release(void* user) { ++((struct Tally*)user)->releases; }

static bool is_floats(const gems_view* view) {
  return (bool)(view->dtype == GEMS_F32 && view->rank == 1 && view->strides[0] == 1);
}

static const char* unless_scaling_floats(void* user, const gems_call* call) {
  (void)user;
  if (call->arguments[1].kind != GEMS_KIND_REAL) return "the factor is not a real";
  return is_floats(&call->arguments[0].tensor) && is_floats(call->out) ? NULL : "it takes vectors";
}

/// Adds 100 to what the next candidate gives, so that a test sees that both ran.
static gems_status next_plus_100(void* user, const gems_call* call) {
  ++((struct Tally*)user)->runs;
  const gems_status status = call->next(call);
  for (int64_t i = 0; i < call->out->shape[0]; ++i) ((float*)call->out->data)[i] += 100;
  return status;
}

static gems_status launch_scale(void* user, const gems_call* call) {
  (void)user;
  const int64_t count = call->out->shape[0];
  const gems_value values[] = {call->arguments[0],
                               {.kind = GEMS_KIND_TENSOR, .tensor = *call->out},
                               call->arguments[1],
                               {.kind = GEMS_KIND_INTEGER, .integer = count}};
  return call->launch(call, scale_ttir, (int64_t[]){(count + 3) / 4, 1, 1}, values, COUNT(values));
}

/// `op([1, 2, 3], factor)`.
static gems_status apply(const char* op, gems_argument factor, const DLTensor* out) {
  const DLTensor x = floats((float[]){1, 2, 3}, 1, &three);
  return gems_invoke_into(op, (gems_argument[]){tensor(&x), factor}, 2, out, 1);
}

static void overrides_natively_and_with_a_kernel(void) {
  struct Tally tally = {0};
  const DLTensor out = floats((float[3]){0}, 1, &three);
  gems_registration native = NULL;
  gems_registration tiled = NULL;
  gems_implementation table = {.size = sizeof table,
                               .op = "mul",
                               .name = "mul.native",
                               .vendors = cpu,
                               .user = &tally,
                               .declines = unless_scaling_floats,
                               .run = next_plus_100,
                               .release = count_release};
  OK(gems_register(&table, &native));
  OK(apply("mul", real(2), &out));
  CHECK_FLOATS(&out, 102, 104, 106);
  OK(apply("mul", integer(2), &out));
  CHECK_FLOATS(&out, 2, 4, 6);
  CHECK(tally.runs == 1 && calls_on(GEMS_ROUTE_VENDOR) == 1 && calls_on(GEMS_ROUTE_GENERIC) == 1);

  table = (gems_implementation){.size = sizeof table,
                                .op = "add",
                                .name = "add.scales",
                                .dispatch_key = "CPU",
                                .declines = unless_scaling_floats,
                                .kernel = launch_scale};
  OK(gems_register(&table, &tiled));
  OK(apply("add", real(5), &out));
  CHECK_FLOATS(&out, 5, 10, 15);
  CHECK(calls_on(GEMS_ROUTE_KEY) == 1);

  const gems_explanation* story = NULL;
  OK(gems_explain("mul", (gems_argument[]){tensor(&out), integer(2)}, 2, NULL, NULL, &story));
  CHECK(tally.releases == 0);
  gems_unregister(native);
  gems_unregister(tiled);
  CHECK(story->rejected_count == 1);
  CHECK_TEXT(story->rejected[0].implementation, "mul.native");
  CHECK_TEXT(story->rejected[0].reason, "the factor is not a real");
  gems_free(story);

  OK(apply("mul", real(2), &out));
  CHECK_FLOATS(&out, 2, 4, 6);
  OK(apply("add", real(5), &out));
  CHECK_FLOATS(&out, 6, 7, 8);
  CHECK(tally.runs == 1 && tally.releases == 1);
}

static gems_status fail_as_asked(void* user, const gems_call* call) {
  (void)user;
  return call->arguments[1].real > 0 ? gems_fail(GEMS_IO, "the cable is out") : GEMS_UNAVAILABLE;
}

static void reports_the_failure_of_a_callback(void) {
  const gems_implementation table = {
      .size = sizeof table, .op = "mul", .name = "mul.ill", .vendors = cpu, .run = fail_as_asked};
  const DLTensor out = floats((float[3]){0}, 1, &three);
  gems_registration registration = NULL;
  OK(gems_register(&table, &registration));
  FAILS(apply("mul", real(1), &out), GEMS_IO, "[mul] mul.ill failed: the cable is out.");
  FAILS(apply("mul", real(0), &out), GEMS_UNAVAILABLE,
        "[mul] mul.ill failed with status 4, and gave no cause.");

  // The launch follows a failure, whose cause is not its own.
  gems_prepared prepared = NULL;
  OK(gems_prepare_call("mul", (gems_argument[]){tensor(&out), real(0)}, 2, &out, 1, &prepared));
  FAILS(gems_pop_device(), GEMS_USAGE, "[gems_pop_device] This thread has pushed no device.");
  FAILS(gems_launch_prepared(prepared, NULL, 0), GEMS_UNAVAILABLE,
        "[mul] mul.ill failed with status 4, and gave no cause.");
  gems_destroy_prepared(prepared);
  gems_unregister(registration);
}

static void refuses_bad_tables(void) {
  struct Tally tally = {0};
  gems_registration registration = NULL;
  gems_implementation table = {.op = "mul",
                               .name = "mul.bad",
                               .vendors = (const char*[]){"nvidea", NULL},
                               .user = &tally,
                               .run = next_plus_100,
                               .release = count_release};
  CHECK(gems_register(&table, &registration) == GEMS_USAGE);
  CHECK(strstr(gems_last_error(), "[gems_register] 'implementation' has the size 0") != NULL);
  table.size = sizeof table;
  FAILS(gems_register(&table, &registration), GEMS_USAGE,
        "[mul] mul.bad is for 'nvidea', which is no vendor. Did you mean 'nvidia'?");
  FAILS(gems_register(NULL, &registration), GEMS_USAGE,
        "[gems_register] 'implementation' is null.");
  FAILS(gems_define_operator(NULL), GEMS_USAGE, "[gems_define_operator] 'definition' is null.");
  CHECK(registration == NULL && tally.releases == 0);
}

static gems_status prepare_scale(void* user, const gems_call* call, gems_result* result) {
  (void)user;
  const gems_view* input = &call->arguments[0].tensor;
  if (!is_floats(input)) return gems_fail(GEMS_INVALID_ARGUMENT, "it takes f32 vectors");
  result->rank = 1;
  result->shape[0] = input->shape[0];
  return GEMS_OK;
}

static gems_status scale_plainly(void* user, const gems_call* call) {
  (void)user;
  const float* x = call->arguments[0].tensor.data;
  for (int64_t i = 0; i < call->out->shape[0]; ++i) {
    ((float*)call->out->data)[i] = x[i] * (float)call->arguments[1].real;
  }
  return GEMS_OK;
}

static void defines_an_operator(void) {
  const gems_operator scale = {.size = sizeof scale,
                               .schema = "scale(Tensor input, float factor=2.0) -> Tensor",
                               .prepare = prepare_scale,
                               .generic = launch_scale,
                               .reference = scale_plainly};
  OK(gems_define_operator(&scale));
  FAILS(gems_define_operator(&scale), GEMS_USAGE,
        "[scale] An operator of this name is defined already.");

  DLManagedTensor* x = uploaded(device_named("twin"), (float[]){1, 2, 3, 4, 5}, 5);
  DLManagedTensor* y = NULL;
  const uint64_t before = calls_on(GEMS_ROUTE_GENERIC);
  OK(gems_invoke("scale", (gems_argument[]){tensor(&x->dl_tensor)}, 1, &y, 1));
  CHECK_FLOATS(&y->dl_tensor, 2, 4, 6, 8, 10);
  CHECK(calls_on(GEMS_ROUTE_GENERIC) == before + 1);
  y->deleter(y);

  // An implementation for one vendor leaves the others alone.
  static struct Tally tally;
  const gems_implementation table = {.size = sizeof table,
                                     .op = "scale",
                                     .name = "scale.twin",
                                     .vendors = (const char*[]){"twin", NULL},
                                     .user = &tally,
                                     .run = next_plus_100};
  OK(gems_register(&table, NULL));
  OK(gems_invoke("scale", (gems_argument[]){tensor(&x->dl_tensor)}, 1, &y, 1));
  CHECK_FLOATS(&y->dl_tensor, 102, 104, 106, 108, 110);
  y->deleter(y);
  x->deleter(x);
  const DLTensor out = floats((float[3]){0}, 1, &three);
  OK(apply("scale", real(-1), &out));
  CHECK_FLOATS(&out, -1, -2, -3);

  const DLTensor number = floats(out.data, 0, NULL);
  FAILS(gems_invoke("scale", (gems_argument[]){tensor(&number)}, 1, &y, 1), GEMS_INVALID_ARGUMENT,
        "[scale] Its check failed: it takes f32 vectors.");
}

static gems_status prepare_product(void* user, const gems_call* call, gems_result* result) {
  (void)user;
  result->rank = 1;
  result->shape[0] = 1;
  result->has_filler = call->arguments[0].tensor.shape[0] == 0;
  result->filler = 1;
  return GEMS_OK;
}

/// Gives 7 if it works in place on the CPU, and else 8.
static gems_status tell_place(void* user, const gems_call* call) {
  (void)user;
  CHECK_TEXT(call->vendor, "cpu");
  *(float*)call->out->data = call->out->data == call->arguments[0].tensor.data ? 7 : 8;
  return GEMS_OK;
}

static void an_operator_can_fill_and_work_in_place(void) {
  gems_operator table = {.size = sizeof table,
                         .schema = "product(Tensor input) -> Tensor",
                         .prepare = prepare_product,
                         .in_place = 3};
  FAILS(gems_define_operator(&table), GEMS_USAGE, "[product] in_place is 3, which has no meaning.");
  table.in_place = GEMS_IN_PLACE_ON_FIRST;
  OK(gems_define_operator(&table));
  const gems_implementation teller = {
      .size = sizeof teller, .op = "product", .name = "teller", .vendors = cpu, .run = tell_place};
  OK(gems_register(&teller, NULL));

  const DLTensor one = floats((float[]){5}, 1, (int64_t[]){1});
  const DLTensor none = floats(one.data, 1, (int64_t[]){0});
  OK(gems_invoke_into("product", (gems_argument[]){tensor(&none)}, 1, &one, 1));
  CHECK_FLOATS(&one, 1);
  OK(gems_invoke_into("product", (gems_argument[]){tensor(&one)}, 1, &one, 1));
  CHECK_FLOATS(&one, 7);
}

static void filters_operators(void) {
  const DLTensor out = floats((float[3]){0}, 1, &three);
  OK(gems_configure(&(gems_setting){GEMS_OPTION_FALLBACK, GEMS_FALLBACK_ALLOW}, 1));
  OK(gems_set_operator_filter(NULL, (const char*[]){"scale", NULL}));
  FAILS(gems_set_operator_filter((const char*[]){"scael", NULL}, NULL), GEMS_USAGE,
        "[filter] only names 'scael', which is no operator. Did you mean 'scale'?");
  OK(apply("scale", real(3), &out));
  CHECK_FLOATS(&out, 3, 6, 9);
  CHECK(calls_on(GEMS_ROUTE_REFERENCE) == 1);

  OK(gems_set_operator_filter((const char*[]){"scale", NULL}, NULL));
  OK(apply("scale", real(3), &out));
  CHECK(calls_on(GEMS_ROUTE_REFERENCE) == 1);
  OK(apply("mul", real(3), &out));
  CHECK(calls_on(GEMS_ROUTE_REFERENCE) == 2);
  OK(gems_set_operator_filter(NULL, NULL));
  OK(apply("mul", real(3), &out));
  CHECK(calls_on(GEMS_ROUTE_REFERENCE) == 2);
}

void run_tests(void) {
  add_vendor("twin", "npu", "driver = 'cpu'");
  overrides_natively_and_with_a_kernel();
  reports_the_failure_of_a_callback();
  refuses_bad_tables();
  defines_an_operator();
  an_operator_can_fill_and_work_in_place();
  filters_operators();
}
