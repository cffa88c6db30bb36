#include "io/output_file.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>

#include "io/system_error.hpp"
#include "memprof/errors.hpp"

namespace memprof::io {
namespace {

namespace fs = std::filesystem;
using writer = std::function<void(std::ostream&)>;

[[noreturn]] void fail(std::string const& name, std::string const& cause) {
  throw output_error{name + ": cannot be written: " + cause};
}

void write_file(fs::path const& file, std::string const& name, writer const& write) {
  std::ofstream out{file, std::ios::binary};
  if (!out) fail(name, last_system_error());
  write(out);
  out.close();
  if (!out) fail(name, last_system_error());
}

}  // namespace

void write_output(std::string const& path, writer const& write) {
  if (path.empty() || path == "-") {
    write(std::cout);
    if (!std::cout.flush()) fail("standard output", last_system_error());
    return;
  }
  std::error_code failure;
  auto const existing = fs::status(path, failure);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) {  // A pipe or a device.
    write_file(path, path, write);
    return;
  }
  auto const target = fs::exists(existing) ? fs::canonical(path, failure) : fs::path{path};
  auto const draft = fs::path{target} += ".part" + std::to_string(getpid());
  try {
    write_file(draft, path, write);
    if (fs::exists(existing)) fs::permissions(draft, existing.permissions(), failure);
    fs::rename(draft, target, failure);
    if (failure) fail(path, failure.message());
  } catch (...) {
    fs::remove(draft, failure);
    throw;
  }
}

}  // namespace memprof::io
