#include "tools/gems/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <cctype>

#include "gems/options.h"
#include "gems/version.h"
#include "runtime/core/error.h"
#include "runtime/core/text.h"
#include "tools/gems/commands.h"

namespace gems::cli {
namespace {

using Words = std::vector<std::string>;

/// The words that a command takes, besides options.
enum class Takes { nothing, optional_subject, subject_and_arguments, arguments };

struct Command {
  const char* name;
  const char* summary;
  const char* usage;
  Takes takes = Takes::nothing;
  /// What its first word names.
  const char* subject = "";
  const char* notes = "";
  const char* examples;
  void (*add_options)(CLI::App&, Request&) = nullptr;
  Report (*run)(const Request&);
};

void add_detect_options(CLI::App& app, Request& request) {
  app.add_option("--root", request.root, "A folder that stands for / in /dev and /sys")
      ->type_name("DIR");
}

void add_devices_options(CLI::App& app, Request& request) {
  DeviceFilter& filter = request.filter;
  app.add_option("--include", filter.include, "Keep only the names that match some such RE")
      ->option_text("RE")
      ->allow_extra_args(false);
  app.add_option("--exclude", filter.exclude, "Drop the names that match, even if included")
      ->option_text("RE")
      ->allow_extra_args(false);
  app.add_flag("--unique", filter.unique_only, "Keep the first of each name");
  app.add_flag("--exclude-pure-parallel", filter.exclude_pure_parallel,
               "Drop devices whose largest work-group is 1");
}

void add_resolve_options(CLI::App& app, Request& request) {
  app.add_option("--prefer", request.preference,
                 fmt::format("The kinds that auto tries; else {}", kDefaultPreference))
      ->type_name("LIST");
}

void add_device_option(CLI::App& app, Request& request) {
  app.add_option("--device", request.device, "Such as cpu; else GEMS_DEVICE, else the detected one")
      ->type_name("D");
}

void add_check_options(CLI::App& app, Request& request) {
  add_device_option(app, request);
  app.add_flag("--quick", request.quick, "Check each operator only once in each type");
  app.add_option("--implementation", request.implementation, "Only this one, such as add.generic")
      ->type_name("NAME");
  app.add_option("--case", request.only_case, "Only the call with this number")->type_name("N");
  app.add_option("--part", request.part, "Only one share of the calls, such as 2/8")
      ->type_name("K/N");
  app.add_flag("--progress", request.progress, "Show progress, also if there is no terminal");
}

void add_tune_options(CLI::App& app, Request& request) {
  app.add_option("--calls", request.calls, "Tune each call in this file, one to a line")
      ->type_name("FILE");
  add_device_option(app, request);
  app.add_option("--time-limit", request.time_limit,
                 fmt::format("Seconds of search for each call; else {}", request.time_limit))
      ->type_name("S");
  app.add_flag("--dry-run", request.dry_run, "Only report; store nothing");
  app.add_flag("--progress", request.progress, "Show progress, also if there is no terminal");
}

void add_explain_options(CLI::App& app, Request& request) {
  app.add_option("--vendor", request.vendor, "The vendor, if not that of the default device")
      ->type_name("V");
  app.add_option("--arch", request.arch, "One of its archs, such as x86-64-v3")->type_name("A");
}

void add_run_options(CLI::App& app, Request& request) {
  app.add_option("-o,--output", request.outputs, "Save a result to y.npy or model.safetensors:NAME")
      ->option_text("OUT")
      ->allow_extra_args(false);
  add_device_option(app, request);
  app.add_option("--trace", request.trace, "Save the call's record as a Chrome trace")
      ->type_name("FILE");
}

void add_compile_options(CLI::App& app, Request& request) {
  app.add_option("--target", request.target, "cpu for this processor, or such as cpu:x86-64-v3")
      ->option_text("T")
      ->required();
  app.add_option("-o,--output", request.outputs, "The file to write")
      ->option_text("FILE")
      ->allow_extra_args(false)
      ->required();
}

void add_bundle_options(CLI::App& app, Request& request) {
  app.add_option("--target", request.targets, "Such as cpu:x86-64-v3 or cuda:sm_80; one or more")
      ->option_text("T")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("-o,--output", request.outputs, "The bundle to write")
      ->option_text("FILE")
      ->allow_extra_args(false);
  app.add_option("--calls", request.calls, "Also each call in this file, one to a line")
      ->type_name("FILE");
  app.add_flag("--check", request.for_check, "Also the calls of `gems check [OP]...`");
  app.add_flag("--quick", request.quick, "With --check: those of `gems check --quick`");
  app.add_flag("--progress", request.progress, "Show progress, also if there is no terminal");
  app.add_option("--show", request.shown, "Only verify this bundle, and list what it holds")
      ->type_name("FILE");
}

void add_cache_options(CLI::App& app, Request& request) {
  app.add_flag("--clear", request.clear, "Remove the kernels");
  app.add_flag("--tunings", request.with_tunings, "With --clear: also what `gems tune` has found");
}

constexpr std::array kCommands{
    Command{.name = "detect",
            .summary = "Show this machine's vendor, and how it was found",
            .usage = "[--root DIR]",
            .examples = "  gems detect\n"
                        "  GEMS_VENDOR=ascend gems detect --json",
            .add_options = add_detect_options,
            .run = detect_command},
    Command{.name = "vendors",
            .summary = "List the known vendors, highest priority first",
            .usage = "",
            .examples = "  gems vendors\n"
                        "  GEMS_VENDOR_PATH=my-vendors gems vendors --json",
            .run = vendors_command},
    Command{.name = "devices",
            .summary = "List the devices whose drivers start",
            .usage = "[--include RE]... [--exclude RE]... [--unique] [--exclude-pure-parallel]",
            .notes = "An RE is a regular expression, which is searched in a device's name.\n\n",
            .examples = "  gems devices\n"
                        "  gems devices --include 'H100|A100' --exclude MIG --json",
            .add_options = add_devices_options,
            .run = devices_command},
    Command{.name = "resolve",
            .summary = "Choose a device that works, and advise on its precision",
            .usage = "[SPEC] [--prefer LIST]",
            .takes = Takes::optional_subject,
            .subject = "device",
            .notes = "A SPEC is auto (the default), a kind such as cuda, or such as cuda:1.\n\n",
            .examples = "  gems resolve\n"
                        "  gems resolve auto --prefer xpu,cuda --json",
            .add_options = add_resolve_options,
            .run = resolve_command},
    Command{.name = "ops",
            .summary = "List the operators, with their parameters and implementations",
            .usage = "",
            .examples = "  gems ops\n"
                        "  gems ops --json",
            .run = ops_command},
    Command{.name = "explain",
            .summary = "Show the route that a call would take, and why; needs no device",
            .usage = "OP TYPE... [NAME=VALUE]... [--vendor V] [--arch A]",
            .takes = Takes::subject_and_arguments,
            .subject = "an operator",
            .notes = "A TYPE is like 'f32[64,1024]', a tensor's file, or a number.\n"
                     "`gems ops` lists the operators and their parameters.\n\n",
            .examples = "  gems explain softmax 'f64[4,8]' --vendor cambricon\n"
                        "  gems explain sum 'bf16[2,3,4]' dim=0,2 keepdim=true",
            .add_options = add_explain_options,
            .run = explain_command},
    Command{.name = "run",
            .summary = "Run an operator, and print or save its result",
            .usage = "OP INPUT... [NAME=VALUE]... [-o OUT] [--device D] [--trace FILE]",
            .takes = Takes::subject_and_arguments,
            .subject = "an operator",
            .notes = "An INPUT is x.npy, model.safetensors:NAME, or a number.\n"
                     "`gems ops` lists the operators and their parameters.\n\n",
            .examples = "  gems run softmax examples/logits.npy\n"
                        "  gems run sum x.npy dim=0,2 keepdim=true -o y.npy",
            .add_options = add_run_options,
            .run = run_command},
    Command{.name = "compile",
            .summary = "Compile a kernel to a file; needs no device",
            .usage = "(FILE.ttir | OP TYPE... [NAME=VALUE]...) --target T -o FILE",
            .takes = Takes::subject_and_arguments,
            .subject = "a .ttir file or an operator",
            .notes =
                "A TYPE is like 'f32[64,1024]', a tensor's file, or a number.\n"
                "If a call launches several kernels, k.so is followed by k.2.so and so on.\n\n",
            .examples = "  gems compile kernel.ttir --target cpu -o kernel.so\n"
                        "  gems compile softmax 'f32[64,1024]' --target cpu:x86-64-v3 -o k.so",
            .add_options = add_compile_options,
            .run = compile_command},
    Command{
        .name = "check",
        .summary = "Compare every implementation on a device with its reference",
        .usage = "[OP]... [--device D] [OPTION]...",
        .takes = Takes::arguments,
        .notes = "With no OP it checks all. It exits 1 if a case fails, or all are skipped.\n\n",
        .examples = "  gems check\n"
                    "  GEMS_VENDOR_PATH=my-vendor gems check softmax matmul --device npu:0",
        .add_options = add_check_options,
        .run = check_command},
    Command{.name = "tune",
            .summary = "Find a call's quickest tile sizes, and store them for later runs",
            .usage = "(OP TYPE... [NAME=VALUE]... | --calls FILE) [--device D] [OPTION]...",
            .takes = Takes::arguments,
            .notes = "A TYPE is like 'f32[64,1024]', a tensor's file, or a number.\n"
                     "Calls whose sizes round up to the same powers of two share a result.\n\n",
            .examples = "  gems tune matmul 'f32[128,768]' 'f32[768,3072]'\n"
                        "  gems tune --calls model.txt --json",
            .add_options = add_tune_options,
            .run = tune_command},
    Command{.name = "bundle",
            .summary = "Compile kernels ahead of time into one file; needs no device",
            .usage = "([FILE]... [OP TYPE... [NAME=VALUE]...] --target T... -o FILE | --show FILE)",
            .takes = Takes::arguments,
            .notes = "A FILE is a workload that GEMS_RECORD has written, or a kernel.ttir.\n"
                     "A TYPE is like 'f32[64,1024]', a tensor's file, or a number.\n"
                     "GEMS_BUNDLE loads the result.\n\n",
            .examples =
                "  gems bundle softmax 'f32[64,1024]' --target cpu:x86-64-v3 -o app.gems\n"
                "  GEMS_RECORD=app.jsonl python app.py\n"
                "  gems bundle app.jsonl --target cpu:x86-64-v3 --target cuda:sm_80 -o app.gems\n"
                "  gems bundle --show app.gems --json",
            .add_options = add_bundle_options,
            .run = bundle_command},
    Command{.name = "cache",
            .summary = "Show the disk cache, or empty it",
            .usage = "[--clear [--tunings]]",
            .examples = "  gems cache\n"
                        "  GEMS_CACHE_DIR=/var/cache/gems gems cache --clear --json",
            .add_options = add_cache_options,
            .run = cache_command},
    Command{.name = "doctor",
            .summary = "Try every device, and say what failed and what to do",
            .usage = "",
            .notes = "It exits 1 if the chosen vendor, or GEMS_DEVICE, does not work.\n\n",
            .examples = "  gems doctor\n"
                        "  GEMS_VENDOR=nvidia gems doctor --json",
            .run = doctor_command},
};

/// Help that opens with our own usage line, since CLI11 is not told of the positional words.
class Help : public CLI::Formatter {
 public:
  explicit Help(std::string usage) : usage_(std::move(usage)) { column_width(20); }

  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return fmt::format("Usage: gems {}\n", usage_);
  }

 private:
  std::string usage_;
};

void declare(const Command& command, CLI::App& gems, Request& request) {
  CLI::App& app = *gems.add_subcommand(command.name, command.summary)->group("Commands");
  const std::string usage = fmt::format("{} {}", command.name, command.usage);
  app.formatter(std::make_shared<Help>(fmt::format("{} [--json]", trim(usage))));
  app.footer(fmt::format("{}Examples:\n{}", command.notes, command.examples));
  if (command.add_options) command.add_options(app, request);
  app.add_flag("--json", request.json, "Report as JSON");
}

/// Whether `word` starts with a dash that is not a number's sign.
bool is_option(std::string_view word) {
  if (word.size() < 2 || word[0] != '-') return false;
  const std::string rest = normalized(word.substr(1));
  const bool is_digit = std::isdigit(static_cast<unsigned char>(word[1])) != 0;
  return !is_digit && word[1] != '.' && rest != "inf" && rest != "infinity" && rest != "nan";
}

/// Refuses a word before the command, or in its place.
void check_command(const CLI::App& gems) {
  if (gems.remaining().empty()) return;
  const std::string word = gems.remaining().front();
  if (is_option(word)) {
    fail(ErrorCode::usage, "There is no option '{}' before a command.{}", word,
         suggestion(word, Words{"--help", "--version"}));
  }
  Words names;
  for (const Command& command : kCommands) names.emplace_back(command.name);
  fail(ErrorCode::usage, "There is no command '{}'.{} `gems --help` lists them.", word,
       suggestion(word, names));
}

void check_options(const CLI::App& app) {
  const Words words = app.remaining();
  const auto unknown = std::ranges::find_if(words, is_option);
  if (unknown == words.end()) return;
  Words names;
  for (const CLI::Option* option : app.get_options()) names.push_back(option->get_name());
  const std::string name = unknown->substr(0, unknown->find('='));
  fail(ErrorCode::usage, "There is no option '{}'.{} `gems {} --help` lists them.", name,
       suggestion(name, names), app.get_name());
}

void check_spelling(const CLI::App& gems) {
  check_command(gems);
  for (const CLI::App* app : gems.get_subcommands()) check_options(*app);
}

void take_words(const Command& command, const Words& words, Request& request) {
  if (command.takes == Takes::arguments) {
    request.arguments = words;
    return;
  }
  if (command.takes == Takes::nothing && !words.empty()) {
    fail(ErrorCode::usage, "`gems {}` takes no argument, but got '{}'.", command.name, words[0]);
  }
  if (command.takes == Takes::optional_subject && words.size() > 1) {
    fail(ErrorCode::usage, "`gems {}` takes one {}, but '{}' follows '{}'.", command.name,
         command.subject, words[1], words[0]);
  }
  if (words.empty()) {
    if (command.takes != Takes::subject_and_arguments) return;
    fail(ErrorCode::usage, "`gems {0}` needs {1}. `gems {0} --help` has examples.", command.name,
         command.subject);
  }
  request.subject = words.front();
  request.arguments.assign(words.begin() + 1, words.end());
}

}  // namespace

Report execute(Words words) {
  CLI::App gems("Routes tensor operators to this machine's best kernels.", "gems");
  // Positional words are taken as leftovers. CLI11 would split "[0,2]", and refuse "-inf".
  gems.allow_extras()->require_subcommand(0, 1);
  gems.set_help_flag("-h,--help", "Show this help");
  gems.set_version_flag("--version", fmt::format("gems {}", gems_version()), "Show the version");
  gems.formatter(std::make_shared<Help>("COMMAND [ARGUMENTS]"));
  gems.footer(
      "Each command has its own --help.\n\nExample:\n  gems run softmax examples/logits.npy");
  Request request;
  for (const Command& command : kCommands) declare(command, gems, request);

  // After "--" nothing is an option.
  const auto dashes = std::ranges::find(words, "--");
  const Words verbatim(dashes == words.end() ? dashes : dashes + 1, words.end());
  try {
    gems.parse(Words(std::make_reverse_iterator(dashes), words.rend()));
  } catch (const CLI::CallForHelp&) {
    check_command(gems);
    return gems.help();
  } catch (const CLI::CallForVersion& version) {
    return fmt::format("{}\n", version.what());
  } catch (const CLI::ParseError& error) {
    check_spelling(gems);  // A misspelt word is the likely cause of what CLI11 has found.
    fail(ErrorCode::usage, "{}. --help shows the usage.", error.what());
  }
  check_spelling(gems);

  for (const Command& command : kCommands) {
    const CLI::App& app = *gems.get_subcommand(command.name);
    if (!app.parsed()) continue;
    words = app.remaining();
    words.insert(words.end(), verbatim.begin(), verbatim.end());
    take_words(command, words, request);
    options();  // A bad variable is an error also where this command would not read it.
    return command.run(request);
  }
  fail(ErrorCode::usage, "Give a command.\n\n{}", trim(gems.help()));
}

}  // namespace gems::cli
