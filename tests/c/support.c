#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

extern char** environ;

static char folder[1024];

const char* const scale_ttir =
    "module {\n"
    "  tt.func public @scale(%x: !tt.ptr<f32>, %out: !tt.ptr<f32>, %factor: f32, %n: i32) {\n"
    "    %four = arith.constant 4 : i32\n"
    "    %program = tt.get_program_id x : i32\n"
    "    %first = arith.muli %program, %four : i32\n"
    "    %firsts = tt.splat %first : i32 -> tensor<4xi32>\n"
    "    %lanes = tt.make_range {end = 4 : i32, start = 0 : i32} : tensor<4xi32>\n"
    "    %i = arith.addi %firsts, %lanes : tensor<4xi32>\n"
    "    %ns = tt.splat %n : i32 -> tensor<4xi32>\n"
    "    %inside = arith.cmpi slt, %i, %ns : tensor<4xi32>\n"
    "    %xs = tt.splat %x : !tt.ptr<f32> -> tensor<4x!tt.ptr<f32>>\n"
    "    %from = tt.addptr %xs, %i : tensor<4x!tt.ptr<f32>>, tensor<4xi32>\n"
    "    %values = tt.load %from, %inside : tensor<4x!tt.ptr<f32>>\n"
    "    %factors = tt.splat %factor : f32 -> tensor<4xf32>\n"
    "    %scaled = arith.mulf %values, %factors : tensor<4xf32>\n"
    "    %outs = tt.splat %out : !tt.ptr<f32> -> tensor<4x!tt.ptr<f32>>\n"
    "    %to = tt.addptr %outs, %i : tensor<4x!tt.ptr<f32>>, tensor<4xi32>\n"
    "    tt.store %to, %scaled, %inside : tensor<4x!tt.ptr<f32>>\n"
    "    tt.return\n"
    "  }\n"
    "}\n";

void check(const char* place, bool holds, const char* condition) {
  if (holds) return;
  fprintf(stderr, "%s: failed: %s\n", place, condition);
  exit(1);
}

void check_text(const char* place, const char* actual, const char* expected) {
  if (actual && strcmp(actual, expected) == 0) return;
  fprintf(stderr, "%s: expected\n  %s\nbut got\n  %s\n", place, expected, actual ? actual : "null");
  exit(1);
}

void check_status(const char* place, gems_status actual, gems_status expected, const char* cause) {
  if (actual != expected) {
    fprintf(stderr, "%s: the status is %d, not %d: %s\n", place, actual, expected,
            gems_last_error());
    exit(1);
  }
  if (cause) check_text(place, gems_last_error(), cause);
}

void check_floats(const char* place, const DLTensor* tensor, const float* expected, size_t count) {
  float actual[16];
  size_t elements = 1;
  for (int dim = 0; dim < tensor->ndim; ++dim) elements *= tensor->shape[dim];
  CHECK(count <= COUNT(actual));
  check(place, elements == count, "the number of elements");
  const DLTensor here = floats(actual, tensor->ndim, tensor->shape);
  check_status(place, gems_copy(&here, tensor), GEMS_OK, NULL);
  for (size_t i = 0; i < count; ++i) {
    if (actual[i] == expected[i]) continue;
    fprintf(stderr, "%s: element %zu is %g, not %g\n", place, i, actual[i], expected[i]);
    exit(1);
  }
}

/// Valid until the next call.
static const char* path_of(const char* name, const char* file) {
  static char path[2048];
  snprintf(path, sizeof path, "%s/%s%s", folder, name, file);
  return path;
}

void add_vendor(const char* name, const char* device_name, const char* lines) {
  CHECK(mkdir(path_of(name, ""), 0700) == 0);
  FILE* file = fopen(path_of(name, "/vendor.toml"), "w");
  CHECK(file != NULL);
  fprintf(file, "format = 1\nvendor = '%s'\ndevice_name = '%s'\n%s\n", name, device_name, lines);
  CHECK(fclose(file) == 0);
  setenv("GEMS_VENDOR_PATH", folder, 1);
}

void add_plugin_vendor(const char* name, const char* device_name) {
  add_vendor(name, device_name, "fp64 = false\nplugin = '" PLUGIN_FILE "'");
}

gems_device device_named(const char* name) {
  gems_device device = NULL;
  OK(gems_open_device(name, &device));
  return device;
}

uint64_t calls_on(gems_route route) {
  gems_stats stats = {.size = sizeof stats};
  OK(gems_get_stats(&stats));
  return stats.routes[route];
}

DLTensor floats(float* data, int rank, int64_t* shape) {
  return (DLTensor){data, {kDLCPU, 0}, rank, {kDLFloat, 32, 1}, shape, NULL, 0};
}

DLManagedTensor* uploaded(gems_device device, float* data, int64_t count) {
  const DLTensor here = floats(data, 1, &count);
  DLManagedTensor* there = NULL;
  OK(gems_create_tensor(device, GEMS_F32, &count, 1, &there));
  OK(gems_copy(&there->dl_tensor, &here));
  return there;
}

gems_argument tensor(const DLTensor* value) {
  return (gems_argument){.kind = GEMS_KIND_TENSOR, .as.tensor = value};
}

gems_argument integer(int64_t value) {
  return (gems_argument){.kind = GEMS_KIND_INTEGER, .as.integer = value};
}

gems_argument real(double value) {
  return (gems_argument){.kind = GEMS_KIND_REAL, .as.real = value};
}

gems_argument named(const char* name, gems_argument value) {
  value.name = name;
  return value;
}

static void hide_settings(void) {
  for (size_t i = 0; environ[i];) {
    if (strncmp(environ[i], "GEMS_", 5) != 0) {
      ++i;
      continue;
    }
    char* name = strndup(environ[i], strcspn(environ[i], "="));
    CHECK(name != NULL && unsetenv(name) == 0);
    free(name);
  }
}

static int remove_entry(const char* path, const struct stat* status, int type, struct FTW* place) {
  (void)status;
  (void)type;
  (void)place;
  return remove(path);
}

static void remove_folder(void) { nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

int main(void) {
  const char* temporary = getenv("TMPDIR");
  snprintf(folder, sizeof folder, "%s/gems-test-XXXXXX", temporary ? temporary : P_tmpdir);
  CHECK(mkdtemp(folder) != NULL);
  atexit(remove_folder);

  hide_settings();
  setenv("GEMS_CACHE_DIR", path_of("cache", ""), 1);
  setenv("GEMS_VENDOR", "cpu", 1);  // Whatever hardware is here.
  setenv("GEMS_MPI", "0", 1);       // Whatever job this runs in.
  const char* compiler = getenv("TEST_COMPILER");
  if (compiler) setenv("GEMS_COMPILER", compiler, 1);
  run_tests();
  return 0;
}
