#include "runtime/device/vendor_record.h"

#include <algorithm>
#include <array>
#include <functional>

#include "runtime/core/error.h"
#include "runtime/core/log.h"
#include "runtime/core/settings.h"
#include "runtime/core/text.h"
#include "runtime/core/user_text.h"
#include "runtime/device/once.h"
#include "runtime/device/system.h"
#include "runtime/device/vendor_toml.h"

namespace gems {
namespace {

namespace fs = std::filesystem;

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
  std::string_view tuning;
};

constexpr auto kBuiltIn = std::to_array<EmbeddedFile>({
#include "builtin_vendors.inc"
});

/// Some editors add ".txt" to a name, and some file managers hide it.
void note_misnamed(const fs::path& folder, std::vector<std::string>& faults) {
  for (const fs::path& file : find_files(folder, in_any_case("*.toml.txt"))) {
    if (!file_in(folder, normalized(file.stem().native())).empty()) continue;
    faults.push_back(
        fmt::format("[vendors] '{}' is ignored. Take .txt off its name.", file.string()));
  }
}

/// The folder's own record or, if it has none, those of the folders in it, by name.
std::vector<fs::path> record_files(const fs::path& folder, std::vector<std::string>& faults) {
  constexpr std::string_view kName = "vendor.toml";
  const bool has_own = !file_in(folder, kName).empty();
  if (!has_own) note_misnamed(folder, faults);
  std::vector<fs::path> files;
  for (const fs::path& each : has_own ? std::vector{folder} : find_files(folder, "*")) {
    note_misnamed(each, faults);
    if (fs::path file = file_in(each, kName); !file.empty()) files.push_back(std::move(file));
  }
  if (files.empty()) {
    std::error_code error;
    const fs::directory_iterator listing(folder, error);
    faults.push_back(
        fmt::format("[vendors] GEMS_VENDOR_PATH names '{}', where no record was found{}. Name a "
                    "folder that holds a vendor.toml, or folders that do.",
                    folder.string(), error ? ": " + error.message() : ""));
  }
  return files;
}

/// Every vendor needs the CPU. A record that only adds to it need not repeat its driver.
void keep_the_cpu_working(VendorRecord& cpu) {
  if (cpu.driver.empty()) cpu.driver = "cpu";
  if (cpu.driver == "cpu" && cpu.device_name == "cpu" && fits_this_machine(cpu)) return;
  fail(ErrorCode::io,
       "'{}' is for the vendor cpu, so its device_name and driver must be cpu, and its machine {}.",
       cpu.file.string(), this_machine());
}

std::vector<VendorRecord> outside_records(std::span<const fs::path> folders,
                                          std::vector<std::string>& faults) {
  std::vector<VendorRecord> records;
  for (const fs::path& folder : folders) {
    for (const fs::path& file : record_files(folder, faults)) {
      try {
        VendorRecord record = parse_vendor_toml(read_text(file), file);
        if (record.name == "cpu") keep_the_cpu_working(record);
        if (!find_vendor(records, record.name)) records.push_back(std::move(record));
      } catch (const Error& error) {
        faults.push_back(fmt::format("[vendors] {} The record is ignored.", error.what()));
      }
    }
  }
  return records;
}

/// Gives keys that differ only in letter case one spelling, the last, so that `==` compares them.
void unify_dispatch_keys(std::span<VendorRecord> records) {
  for (std::size_t i = 0; i < records.size(); ++i) {
    const std::string key = normalized(records[i].dispatch_key);
    for (const VendorRecord& later : records.subspan(i + 1)) {
      if (normalized(later.dispatch_key) == key) records[i].dispatch_key = later.dispatch_key;
    }
  }
}

/// Equals keep their order. (With Clang, libstdc++ 12's `stable_sort` gives a deprecation warning.)
std::vector<VendorRecord> by_priority(std::vector<VendorRecord> records) {
  for (auto next = records.begin(); next != records.end(); ++next) {
    const auto place = std::ranges::upper_bound(records.begin(), next, next->priority,
                                                std::greater(), &VendorRecord::priority);
    std::rotate(place, next, next + 1);
  }
  return records;
}

struct Loaded {
  std::vector<std::string> faults;
  std::vector<VendorRecord> records = load_vendor_records(settings().vendor_path, &faults);
};

const Loaded& loaded() {
  static constinit Once<Loaded> once;
  return once.get([] { return Loaded(); });
}

}  // namespace

std::vector<VendorRecord> load_vendor_records(std::span<const fs::path> folders,
                                              std::vector<std::string>* faults) {
  std::vector<std::string> found;
  std::vector<VendorRecord> records = outside_records(folders, found);
  for (const std::string& fault : found) log(LogLevel::warn, fault);
  if (faults) *faults = std::move(found);
  for (const EmbeddedFile& file : kBuiltIn) {
    VendorRecord record = parse_vendor_toml(file.text, file.name);
    record.is_builtin = true;
    record.builtin_tuning = file.tuning;
    if (!find_vendor(records, record.name)) records.push_back(std::move(record));
  }
  unify_dispatch_keys(records);
  return by_priority(std::move(records));
}

const std::vector<VendorRecord>& vendor_records() { return loaded().records; }

const std::vector<std::string>& vendor_record_faults() { return loaded().faults; }

const VendorRecord* find_vendor(std::string_view name) {
  return find_vendor(vendor_records(), name);
}

const VendorRecord* find_vendor(std::span<const VendorRecord> records, std::string_view name) {
  const auto found = std::ranges::find(records, normalized(name), &Vendor::name);
  return found != records.end() ? &*found : nullptr;
}

bool fits_this_machine(const VendorRecord& record) { return fits_machine(record, this_machine()); }

bool fits_machine(const VendorRecord& record, std::string_view machine) {
  return record.machine.empty() || record.machine == machine;
}

}  // namespace gems
