#include "exports/tensorboard/board.hpp"
#include "io/folders.hpp"
#include "job/job_runner.hpp"
#include "memprof/overwriting.hpp"
#include "memprof/plans.hpp"

namespace memprof {

using namespace replay;

namespace {

namespace fs = std::filesystem;

/// TensorBoard looks for `tfevents` in a name. A fixed one lets a new export replace the last.
constexpr std::string_view file_name = "events.out.tfevents.0.memprof-gpu";

void set_paths(std::vector<event_file>& files, fs::path const& root) {
  std::map<fs::path, int> plans_in;
  for (auto const& file : files) {
    if (file.trace.status != trace_status::failed) {
      ++plans_in[io::normal(file.trace.path).parent_path()];
    }
  }
  for (auto& file : files) {
    // TensorBoard merges the files of a folder, so plans that share one each get their own.
    auto run = io::normal(file.trace.path);
    if (plans_in[run.parent_path()] <= 1) run = run.parent_path();
    file.path = (run.lexically_relative(root) / file_name).lexically_normal();
  }
}

}  // namespace

std::vector<event_file> export_tensorboard(job const& input) {
  jobs::refuse_window(input, "this export");
  jobs::job_runner runner{input};
  std::vector<event_file> files(runner.files().size());
  auto const write = [&](selected_trace const& selected, trace_info& /*trace*/, std::size_t index) {
    files[index].contents =
        exports::tensorboard::tensorboard_events(exports::tensorboard::graph_info(selected));
  };
  for (std::size_t index = 0; auto& trace : runner.ask_all(write))
    files[index++].trace = std::move(trace);
  runner.finish();
  set_paths(files, io::common_folder(input.paths));
  return files;
}

void save(std::string const& folder, event_file const& file) {
  auto const path = fs::path{folder} / file.path;
  io::make_folder(path.parent_path());
  job read;
  read.paths = {file.trace.path};
  save(path, [&](std::ostream& out) { out << file.contents; }, access_limits_of(read));
}

}  // namespace memprof
