// Implementations in plain float, as a vendor would first write them, and ones with one fault each.

#include <math.h>
#include <string.h>

#include "mock.h"

/// The tensors of a call, as rows of floats. It holds only if they are contiguous.
typedef struct {
  float* x;
  float* y;
  int64_t rows;
  int64_t columns;
} table;

static int64_t numel(const gems_view* view) {
  int64_t count = 1;
  for (int32_t dim = 0; dim < view->rank; ++dim) count *= view->shape[dim];
  return count;
}

static bool is_contiguous(const gems_view* view) {
  int64_t step = 1;
  for (int32_t dim = view->rank; dim-- > 0; step *= view->shape[dim]) {
    if (view->shape[dim] > 1 && view->strides[dim] != step) return false;
  }
  return true;
}

static table table_of(const gems_call* call) {
  const gems_view* x = &call->arguments[0].tensor;
  const int64_t columns = x->shape[x->rank - 1];
  return (table){mapped(x->data), mapped(call->out->data), numel(x) / columns, columns};
}

static bool holds_for_all(const gems_call* call, bool (*holds)(const gems_view*)) {
  for (size_t i = 0; i < call->argument_count; ++i) {
    const gems_value* value = &call->arguments[i];
    if (value->kind == GEMS_KIND_TENSOR && !holds(&value->tensor)) return false;
  }
  return holds(call->out);
}

static bool is_f32(const gems_view* view) { return view->dtype == GEMS_F32; }

/// `user` is the implementation's name, which holds its fault.
static bool has(const void* user, const char* fault) { return strstr(user, fault) != NULL; }

static const char* declines(void* user, const gems_call* call) {
  const gems_value* given = call->arguments;
  const int32_t rank = given[0].tensor.rank;
  if (has(user, "shy")) return "it is shy";
  if (!holds_for_all(call, is_f32)) return "it takes only f32";
  if (!has(user, "strides") && !holds_for_all(call, is_contiguous)) return "it takes no strides";
  if (has(user, "softmax") || has(user, "sum")) {
    const bool is_last = given[1].integer_count == 1 && (given[1].integers[0] + 1) % rank == 0;
    if (rank > 1 && !is_last) return "it takes only the last dimension";
  }
  if (has(user, "layer_norm") && given[1].integer_count > 1) return "it takes only one dimension";
  return has(user, "matmul") && given[1].tensor.rank != 2 ? "it takes only a matrix" : NULL;
}

static gems_status silu(void* user, const gems_call* call) {
  const table t = table_of(call);
  const int64_t count = t.rows * t.columns;
  if (has(user, "error")) return services->fail(GEMS_UNAVAILABLE, "the unit overheated");
  if (has(user, "forward")) return call->next(call);
  if (has(user, "in_place")) memset(t.y, 0, count * sizeof *t.y);
  const int64_t end = has(user, "overrun") ? count + 1 : has(user, "short") ? count - 1 : count;
  for (int64_t i = 0; i < end; ++i) {
    const float x = has(user, "nan") && isnan(t.x[i]) ? 0 : t.x[i];
    t.y[i] = x / (1 + expf(-x)) * (has(user, "value") ? 1.0001F : 1);
  }
  if (has(user, "scratch") && t.x != t.y) t.x[0] = 77;
  return GEMS_OK;
}

static float sum_of(const float* x, int64_t count) {
  float sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += x[i];
  return sum;
}

static gems_status sum(void* user, const gems_call* call) {
  table t = table_of(call);
  // Only a long row loses its last element.
  const int64_t count = has(user, "short") && t.columns > 65536 ? t.columns - 1 : t.columns;
  for (; t.rows-- > 0; t.x += t.columns) *t.y++ = sum_of(t.x, count);
  return GEMS_OK;
}

static gems_status softmax(void* user, const gems_call* call) {
  for (table t = table_of(call); t.rows-- > 0; t.x += t.columns, t.y += t.columns) {
    float peak = -INFINITY;
    for (int64_t i = 0; i < t.columns; ++i) peak = fmaxf(peak, t.x[i]);
    if (has(user, "overflow") && isfinite(peak)) peak = 0;
    for (int64_t i = 0; i < t.columns; ++i) t.y[i] = expf(t.x[i] - peak);
    const float total = sum_of(t.y, t.columns);
    for (int64_t i = 0; i < t.columns; ++i) t.y[i] /= total;
  }
  return GEMS_OK;
}

static float term(const gems_value* value, int64_t i, float absent) {
  return value->kind == GEMS_KIND_NONE ? absent : ((float*)mapped(value->tensor.data))[i];
}

static gems_status layer_norm(void* user, const gems_call* call) {
  const gems_value* given = call->arguments;
  for (table t = table_of(call); t.rows-- > 0; t.x += t.columns, t.y += t.columns) {
    const float mean = sum_of(t.x, t.columns) / (float)t.columns;
    const float centre = has(user, "one_pass") ? 0 : mean;
    float squares = 0;
    for (int64_t i = 0; i < t.columns; ++i) squares += (t.x[i] - centre) * (t.x[i] - centre);
    const float variance = squares / (float)t.columns - (mean - centre) * (mean - centre);
    const float scale = 1 / sqrtf(variance + (float)given[4].real);
    for (int64_t i = 0; i < t.columns; ++i) {
      t.y[i] = (t.x[i] - mean) * scale * term(&given[2], i, 1) + term(&given[3], i, 0);
    }
  }
  return GEMS_OK;
}

static gems_status matmul(void* user, const gems_call* call) {
  const gems_view* other = &call->arguments[1].tensor;
  const float* b = mapped(other->data);
  for (table t = table_of(call); t.rows-- > 0; t.x += t.columns) {
    for (int64_t j = 0; j < other->shape[1]; ++j, ++t.y) {
      *t.y = 0;
      for (int64_t k = 0; k < t.columns; ++k) *t.y += t.x[k] * b[k * other->shape[1] + j];
    }
  }
  return GEMS_OK;
}

// Operators from outside, which all are `input * factor`.

static gems_status prepare_scale(void* user, const gems_call* call, gems_result* result) {
  const gems_view* x = &call->arguments[0].tensor;
  if (!is_f32(x) || x->rank != 2 || has(user, "fussy")) {
    return services->fail(GEMS_INVALID_ARGUMENT, "it takes no such input");
  }
  result->rank = x->rank;
  memcpy(result->shape, x->shape, x->rank * sizeof *x->shape);
  return GEMS_OK;
}

static gems_status scale_reference(void* user, const gems_call* call) {
  const gems_view* x = &call->arguments[0].tensor;
  const gems_view* y = call->out;
  if (has(user, "baseless")) return services->fail(GEMS_INTERNAL, "it is not written yet");
  for (int64_t i = 0; i < x->shape[0]; ++i) {
    for (int64_t j = 0; j < x->shape[1]; ++j) {
      const double value = ((float*)x->data)[i * x->strides[0] + j * x->strides[1]];
      ((float*)y->data)[i * y->strides[0] + j * y->strides[1]] =
          (float)(value * call->arguments[1].real);
    }
  }
  return GEMS_OK;
}

static gems_status scale(void* user, const gems_call* call) {
  const table t = table_of(call);
  const float factor = has(user, "default") ? 2 : (float)call->arguments[1].real;
  for (int64_t i = 0; i < t.rows * t.columns; ++i) t.y[i] = t.x[i] * factor;
  return GEMS_OK;
}

typedef gems_status (*function)(void*, const gems_call*);

static const struct {
  const char* group;
  const char* op;
  const char* name;
  function run;
} offers[] = {
    {"plain", "silu", "silu.plain", silu},
    {"plain", "silu", "silu.shy", silu},
    {"plain", "silu", "silu.forward", silu},
    {"plain", "sum", "sum.plain", sum},
    {"plain", "softmax", "softmax.plain", softmax},
    {"plain", "layer_norm", "layer_norm.plain", layer_norm},
    {"plain", "matmul", "matmul.plain", matmul},
    {"faulty", "silu", "silu.value", silu},
    {"faulty", "silu", "silu.strides", silu},
    {"faulty", "silu", "silu.overrun", silu},
    {"faulty", "silu", "silu.short", silu},
    {"faulty", "silu", "silu.scratch", silu},
    {"faulty", "silu", "silu.in_place", silu},
    {"faulty", "silu", "silu.nan", silu},
    {"faulty", "silu", "silu.error", silu},
    {"faulty", "sum", "sum.short", sum},
    {"faulty", "softmax", "softmax.overflow", softmax},
    {"faulty", "layer_norm", "layer_norm.one_pass", layer_norm},
    {"outside", "scale", "scale.plain", scale},
    {"outside", "scale", "scale.default", scale},
    {"outside", "unproven", "unproven.plain", scale},
    {"outside", "fussy", "fussy.plain", scale},
    {"outside", "baseless", "baseless.plain", scale},
    {"stale", "sillu", "sillu.plain", silu},
};
enum { offer_count = sizeof offers / sizeof *offers };

#define SCALING(name, reference)                                            \
  &(const gems_operator){sizeof(gems_operator),                             \
                         name "(Tensor input, float factor=2.0) -> Tensor", \
                         name,                                              \
                         prepare_scale,                                     \
                         NULL,                                              \
                         reference}

static const gems_operator* const operators[] = {
    SCALING("scale", scale_reference), SCALING("unproven", NULL), SCALING("fussy", scale_reference),
    SCALING("baseless", scale_reference), NULL};

void add_operators(gems_plugin* plugin) {
  static gems_implementation tables[offer_count];
  static const gems_implementation* list[offer_count + 1];
  size_t count = 0;
  for (size_t i = 0; i < offer_count; ++i) {
    if (!mock_is(offers[i].group)) continue;
    tables[i] = (gems_implementation){.size = sizeof *tables,
                                      .op = offers[i].op,
                                      .name = offers[i].name,
                                      .user = (void*)offers[i].name,
                                      .declines = declines,
                                      .run = offers[i].run};
    list[count++] = &tables[i];
  }
  plugin->implementations = list;
  if (mock_is("outside")) plugin->operators = operators;
}
