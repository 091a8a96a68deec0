// The main job from C. Prints one probability, the calls on route generic and the kernels compiled.

#include <gems/c_api.h>
#include <stdio.h>

int main(void) {
  float logits[] = {1, 2, 3};
  int64_t shape[] = {3};
  const DLTensor x = {logits, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, shape, NULL, 0};
  const gems_argument argument = {NULL, GEMS_KIND_TENSOR, {.tensor = &x}};
  DLManagedTensor* y = NULL;
  gems_stats stats = {.size = sizeof stats};
  if (gems_invoke("softmax", &argument, 1, &y, 1) != GEMS_OK || gems_get_stats(&stats) != GEMS_OK) {
    puts(gems_last_error());
    return 1;
  }
  printf("%.4f generic=%d compiled=%d\n", ((const float*)y->dl_tensor.data)[2],
         (int)stats.routes[GEMS_ROUTE_GENERIC], (int)stats.kernels_compiled);
  y->deleter(y);
  return 0;
}
