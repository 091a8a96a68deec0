// Lesson 9: from C, and so from any language that can call it.
//
// Tensors are DLPack's, and failures are statuses. docs/c-api.md has the rest.

#include <gems/c_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int holds, const char* claim) {
  printf("%s  %s\n", holds ? "ok" : "NO", claim);
  if (!holds) exit(EXIT_FAILURE);
}

static void must(gems_status status) {
  if (status != GEMS_OK) check(0, gems_last_error());
}

int main(void) {
  // A DLTensor describes our own memory. Null strides mean row-major order.
  float values[] = {1, 2, 3, 4, 5, 6};
  int64_t shape[] = {2, 3};
  const DLTensor x = {
      .data = values, .device = {kDLCPU, 0}, .ndim = 2, .dtype = {kDLFloat, 32, 1}, .shape = shape};

  // sum(x, dim=1). An argument goes by its name if it has one, and else by its position.
  gems_argument arguments[] = {{NULL, GEMS_KIND_TENSOR, {.tensor = &x}},
                               {"dim", GEMS_KIND_INTEGER, {.integer = 1}}};
  DLManagedTensor* sums = NULL;
  must(gems_invoke("sum", arguments, 2, &sums, 1));
  const float* elements = sums->dl_tensor.data;
  check(elements[0] == 6 && elements[1] == 15, "gems_invoke gives a new tensor");
  sums->deleter(sums);  // It is ours to free.

  // Or bring the result's memory, here that of the input.
  must(gems_invoke_into("cumsum", arguments, 2, &x, 1));
  check(values[2] == 6 && values[5] == 15, "gems_invoke_into writes in place");

  // A failure writes nothing, and leaves its cause for this thread.
  arguments[1].as.integer = 7;
  const gems_status status = gems_invoke_into("cumsum", arguments, 2, &x, 1);
  printf("    %s\n", gems_last_error());
  check(status == GEMS_INVALID_ARGUMENT && values[5] == 15, "a bad dimension is a status");

  // A struct that may grow in later releases starts with its size, which the caller sets.
  gems_stats stats = {.size = sizeof stats};
  must(gems_get_stats(&stats));
  check(stats.routes[GEMS_ROUTE_GENERIC] == 2, "both calls ran a generic kernel");
  return 0;
}
