#include "job/overwriting.hpp"

#include <sys/stat.h>

#include <optional>
#include <set>

#include "io/find_files.hpp"
#include "job/summaries.hpp"
#include "readers/formats.hpp"
#include "readers/saved_result/reader.hpp"

namespace memprof {
namespace {

/// The same under every name and link.
using file_identity = std::pair<dev_t, ino_t>;

/// Only a regular file has contents to lose.
std::optional<file_identity> identity_of(std::string const& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return file_identity{status.st_dev, status.st_ino};
}

/// Whether a command would read `file`, which was met in `folder`.
bool is_input(std::string const& file, std::string const& folder, input_kind kind) {
  try {
    io::input_file const opened{file};
    if (!readers::saved_result::recognises(opened.head())) {
      return readers::is_meant_as_a_trace(file, opened.head());
    }
  } catch (input_error const&) {
    return readers::is_meant_as_a_trace(file, "");
  }
  return kind == input_kind::saved_results || jobs::holds_saved_results(folder, {});
}

}  // namespace

void jobs::protect_inputs(job const& input, std::span<std::string const> outputs, input_kind kind) {
  std::set<std::optional<file_identity>> replaced;
  for (auto const& output : outputs) {
    if (output != "-") replaced.insert(identity_of(output));
  }
  replaced.erase(std::nullopt);
  if (replaced.empty()) return;

  auto const is_replaced = [&](std::string const& path) {
    return replaced.contains(identity_of(path == "-" ? "/dev/stdin" : path));
  };
  auto const refusal = [](std::string const& path) {
    return usage_error{"-o would overwrite the input " + path};
  };
  if (is_replaced(input.graph.run_metadata)) throw refusal(input.graph.run_metadata);
  for (auto const& path : input.paths) {
    for (auto const& file : io::find_files({&path, 1})) {
      if (is_replaced(file.path) && (file.named || is_input(file.path, path, kind))) {
        throw refusal(file.path);
      }
      if (auto const companion = readers::companion_of(file.path); is_replaced(companion)) {
        throw refusal(companion);
      }
    }
  }
}

void refuse_to_overwrite(job const& input, std::string const& output, input_kind kind) {
  jobs::protect_inputs(input, {&output, 1}, kind);
}

}  // namespace memprof
