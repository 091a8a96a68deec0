// What users type: devices and targets, types and numbers, lists, and a launcher's variables.

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "gems/devices.h"
#include "runtime/core/escape.h"
#include "runtime/core/placement.h"
#include "runtime/core/text.h"
#include "runtime/core/user_text.h"
#include "runtime/device/request.h"
#include "runtime/device/target.h"
#include "tests/fuzz/target.h"
#include "tools/gems/literals.h"

namespace gems::fuzz {
namespace {

/// The first word says which of a few parsers gets the rest.
std::pair<std::string_view, std::string_view> choice_and_rest(std::string_view input) {
  const std::size_t space = std::min(input.find(' '), input.size());
  return {input.substr(0, space), input.substr(std::min(space + 1, input.size()))};
}

bool run_device(std::string_view input) {
  const auto [parser, name] = choice_and_rest(input);
  if (parser == "target") {
    gems::Target::parse(name);
  } else if (parser == "prefer") {
    resolve_device("cpu", name);
  } else {
    const DeviceRequest request = DeviceRequest::parse(name);
    const DeviceRequest again = DeviceRequest::parse(device_id(*request.vendor, request.index));
    require(request.index >= 0 && again.vendor == request.vendor && again.index == request.index,
            "a device's id names that device");
  }
  return true;
}

Inputs device_samples() {
  Inputs samples{"device 0",     "device auto", "device  CPU ",      "device cpu,0,0",
                 "device hip:1", "target cpu",  "target hip:gfx942", "prefer xpu, cuda,cpu"};
  for (const VendorRecord& vendor : vendor_records())
    samples.push_back("device " + vendor.name + ":1");
  return samples;
}

bool run_type(std::string_view input) {
  const auto [parser, text] = choice_and_rest(input);
  if (parser == "number") return cli::parse_number(text).has_value();
  if (parser == "integers") return cli::parse_integers(text).has_value();
  const std::string type = to_string(cli::parse_tensor_type(text));
  require(to_string(cli::parse_tensor_type(type)) == type, "a type reads as it is written");
  return true;
}

Inputs type_samples() {
  return {"type f32[64,1024]", "type torch.bfloat16[]", "type I64[ 0, 8, ]", "integers (0, -2)",
          "number -2.5e3",     "number +inf",           "number True"};
}

bool run_list(std::string_view input) {
  const std::vector<std::string> names = names_in_list(input);
  for (const std::string& name : names) {
    require(!name.empty() && name == normalized(name), "a list's names are normalized");
    const std::string shown = printable(name);
    require(shown == printable(shown) && shown.find('\n') == std::string::npos, "escapes suffice");
  }
  return names.size() > 1;
}

Inputs list_samples() {
  return {"add,softmax",
          "\xef\xbb\xbf"
          "Add\r\n# Slow.\r\ngelu; copy.cpu\r\n",
          "['my own', \"\xc3\xa9\"]"};
}

/// The input is the whole environment, with a variable on each line.
bool run_launcher(std::string_view input) {
  std::vector<std::string> lines = split(input, '\n');
  std::vector<char*> variables(lines.size() + 1);
  std::ranges::transform(lines, variables.begin(), [](std::string& line) { return line.data(); });
  const struct Restorer {
    char** variables;
    ~Restorer() { environ = variables; }
  } restorer{std::exchange(environ, variables.data())};
  const Placement place = read_placement();
  require(place.rank >= 0 && place.rank < place.size && place.local_rank >= 0 &&
              place.local_rank < place.local_size && place.local_size <= place.size,
          "a rank lies within its job");
  return true;
}

Inputs launcher_samples() {
  return {
      "OMPI_COMM_WORLD_RANK=3\nOMPI_COMM_WORLD_SIZE=4\nOMPI_COMM_WORLD_LOCAL_RANK=1\n"
      "OMPI_COMM_WORLD_LOCAL_SIZE=2\n",
      "GEMS_MPI=on\nPMI_RANK=1\nPMI_SIZE=2\nMPI_LOCALRANKID=1\nMPI_LOCALNRANKS=2\n",
      "SLURM_STEP_NUM_TASKS=7\nSLURM_STEP_TASKS_PER_NODE=2(x3),1\nSLURM_NODEID=1\n"
      "SLURM_PROCID=3\nSLURM_LOCALID=1\n"};
}

const Target device_target("device", run_device, device_samples);
const Target type_target("type", run_type, type_samples);
const Target list_target("list", run_list, list_samples);
const Target launcher_target("launcher", run_launcher, launcher_samples);

}  // namespace
}  // namespace gems::fuzz
