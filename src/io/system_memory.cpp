#include "io/system_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace memprof::io {
namespace {

namespace fs = std::filesystem;

/// The bytes on a line like `MemAvailable: 100 kB`.
std::optional<std::int64_t> stated_bytes(fs::path const& file, std::string_view key) {
  std::ifstream lines{file};
  for (std::string word; lines >> word;) {
    if (std::int64_t kibibytes = 0; word == key && lines >> kibibytes) return kibibytes << 10;
  }
  return std::nullopt;
}

/// Any ancestor's limit binds too: Slurm sets one on the job, and runs tasks in groups below it.
void add_limits(fs::path const& mount, fs::path group, char const* file,
                std::vector<std::int64_t>& bounds) {
  for (group = group.relative_path();; group = group.parent_path()) {
    if (std::int64_t bytes = 0; std::ifstream{mount / group / file} >> bytes)
      bounds.push_back(bytes);
    if (group.empty()) return;
  }
}

}  // namespace

resident_memory resident_now() {
  static auto const page = sysconf(_SC_PAGESIZE);
  std::int64_t reserved = 0;
  std::int64_t resident = 0;
  std::int64_t mapped = 0;
  std::ifstream{"/proc/self/statm"} >> reserved >> resident >> mapped;
  return {resident * page, mapped * page};
}

std::int64_t highest_resident() { return stated_bytes("/proc/self/status", "VmHWM:").value_or(0); }

std::int64_t installed_memory() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

std::optional<std::int64_t> usable_memory(fs::path const& root) {
  std::vector<std::int64_t> bounds;
  if (auto const available = stated_bytes(root / "proc/meminfo", "MemAvailable:")) {
    bounds.push_back(*available);
  }
  auto const mount = root / "sys/fs/cgroup";
  std::ifstream groups{root / "proc/self/cgroup"};
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (controllers.empty()) {  // Version 2.
      add_limits(mount, group, "memory.max", bounds);
      add_limits(mount, group, "memory.high", bounds);
    } else if (controllers.find("memory") != std::string::npos) {
      add_limits(mount / "memory", group, "memory.limit_in_bytes", bounds);
    }
  }
  return bounds.empty() ? std::nullopt : std::optional{std::ranges::min(bounds)};
}

}  // namespace memprof::io
