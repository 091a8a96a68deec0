// Operators' schemas, and what tuning has stored.

#include "runtime/core/file.h"
#include "runtime/registry/schema.h"
#include "runtime/registry/tuning/store.h"
#include "tests/fuzz/target.h"

namespace gems::fuzz {
namespace {

bool run_schema(std::string_view input) {
  const Schema schema(input);
  require(!schema.name().empty() && schema.name().find_first_of("./") == std::string_view::npos,
          "an operator's name can be a folder's");
  require(schema.least_results() <= schema.results().size(), "it gives no more than it has");
  for (const Schema::Parameter& parameter : schema.parameters()) {
    if (parameter.preset) schema.argument_for(parameter, nullptr);
  }
  return true;
}

Inputs schema_samples() {
  Inputs schemas;
  for (const OperatorInfo& op : operators()) schemas.push_back(op.schema);
  return schemas;
}

const StoredTuning sample_tuning{"softmax.generic(f32[64,1024], -1)", {{"block", 512}}, 2e-5, 1e-5};

bool run_tuning_result(std::string_view input) {
  static const std::filesystem::path file = write_tuning("softmax", sample_tuning);
  std::filesystem::remove(file);
  replace_file(file, {input});
  const auto tuning = read_tuning("softmax", sample_tuning.key);
  require(!tuning || tuning->key == sample_tuning.key,
          "a result is for the call that was asked for");
  return tuning.has_value();
}

const Target schema_target("schema", run_schema, schema_samples);
const Target tuning_result_target("tuning_result", run_tuning_result, [] {
  return Inputs{read_file(write_tuning("softmax", sample_tuning))};
});

}  // namespace
}  // namespace gems::fuzz
