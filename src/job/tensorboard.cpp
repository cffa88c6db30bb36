#include "writers/tensorboard.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "io/output_file.hpp"
#include "job/job_runner.hpp"
#include "memprof/plans.hpp"

namespace memprof {
namespace {

namespace fs = std::filesystem;

/// TensorBoard looks for `tfevents` in a name. A fixed one lets a new export replace the last.
constexpr std::string_view file_name = "events.out.tfevents.0.memprof-gpu";

fs::path normal(fs::path const& path) { return fs::absolute(path).lexically_normal(); }

/// The deepest folder that holds all of `paths`.
fs::path common_folder(std::vector<std::string> const& paths) {
  std::optional<fs::path> common;
  for (auto const& path : paths) {
    std::error_code ignored;
    auto const folder = fs::is_directory(path, ignored) ? normal(path) : normal(path).parent_path();
    if (!common) common = folder;
    auto const shared_end = std::ranges::mismatch(folder, *common).in1;
    common->clear();
    for (auto part = folder.begin(); part != shared_end; ++part) *common /= *part;
  }
  return *common;
}

void set_paths(std::vector<event_file>& files, fs::path const& root) {
  std::map<fs::path, int> plans_in;
  for (auto const& file : files) {
    if (file.trace.status != trace_status::failed) {
      ++plans_in[normal(file.trace.path).parent_path()];
    }
  }
  for (auto& file : files) {
    // TensorBoard merges the files of a folder, so plans that share one each get their own.
    auto run = normal(file.trace.path);
    if (plans_in[run.parent_path()] <= 1) run = run.parent_path();
    file.path = (run.lexically_relative(root) / file_name).lexically_normal();
  }
}

}  // namespace

std::vector<event_file> export_tensorboard(job const& input) {
  jobs::refuse_window(input, "this export");
  jobs::job_runner runner{input};
  std::vector<event_file> files(runner.files().size());
  auto const write = [&](analysis::subject const& asked, trace_info& /*trace*/, std::size_t index) {
    files[index].contents = writers::tensorboard_events(analysis::megengine::graph_info(asked));
  };
  for (std::size_t index = 0; auto& trace : runner.ask_all(write))
    files[index++].trace = std::move(trace);
  runner.finish();
  set_paths(files, common_folder(input.paths));
  return files;
}

void save(std::string const& folder, event_file const& file) {
  auto const path = fs::path{folder} / file.path;
  std::error_code failure;
  fs::create_directories(path.parent_path(), failure);
  if (failure) {
    throw output_error{path.parent_path().string() + ": cannot be made: " + failure.message()};
  }
  io::write_output(path, [&](std::ostream& out) { out << file.contents; });
}

}  // namespace memprof
