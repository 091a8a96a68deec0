// `gems ops`.

#include <fmt/format.h>

#include "gems/call.h"
#include "runtime/core/escape.h"
#include "tools/gems/commands.h"
#include "tools/gems/report.h"

namespace gems::cli {

Report ops_command(const Request& request) {
  Json json = Json::array();
  std::string text;
  for (const OperatorInfo& op : operators()) {
    json.push_back({{"name", op.name},
                    {"schema", op.schema},
                    {"family", or_null(op.family)},
                    {"summary", or_null(op.summary)},
                    {"implementations", op.implementations}});
    text += fmt::format("{}\n{}    {}\n", printable(op.schema),
                        op.summary.empty() ? "" : "    " + op.summary + '\n',
                        printable(fmt::to_string(fmt::join(op.implementations, ", "))));
  }
  return request.json ? to_text(json) : text;
}

}  // namespace gems::cli
