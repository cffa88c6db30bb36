#include "memprof/pack.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "io/folders.hpp"
#include "io/output_file.hpp"
#include "job/job_runner.hpp"
#include "job/overwriting.hpp"
#include "pack/pack.hpp"

namespace memprof {
namespace {

namespace fs = std::filesystem;

void refuse_narrowing(job const& input) {
  jobs::refuse_window(input, "pack");
  auto const refuse = [](bool is_given, std::string_view flag) {
    if (!is_given) return;
    throw usage_error{
        fmt::format("a pack holds the whole trace; give {} to the command that reads it", flag)};
  };
  refuse(!input.pools.empty(), "--pool");
  refuse(input.gpu_pools_only, "--gpu-only");
  refuse(!input.modules.empty(), "--module");
  refuse(!input.framework_paths.empty(), "--framework-path");
  refuse(input.capacity_bytes.has_value(), "--capacity");
  refuse(input.world_size.has_value(), "--world-size");
}

bool is_folder(std::string const& path) {
  std::error_code absent;
  return path != "-" && (path.ends_with('/') || fs::is_directory(path, absent));
}

/// Whether `output` is the pack itself, rather than a folder for packs.
bool names_one_pack(job const& input, std::string const& output, std::size_t traces) {
  if (output.empty()) throw usage_error{"pack needs -o FILE, or -o FOLDER for several traces"};
  if (is_folder(output)) return false;
  if (input.paths.size() == 1 && !is_folder(input.paths.front())) return true;
  if (output != "-" && !output.ends_with(pack::file_ending)) return false;
  if (traces == 1 && !input.part) return true;
  throw usage_error{
      fmt::format("a pack holds one trace, but {} were found; give -o a folder in place of {}",
                  traces, output)};
}

std::vector<std::string> mirrored(job const& input, std::span<jobs::job_file const> files,
                                  fs::path const& folder) {
  auto const root = io::common_folder(input.paths);
  std::vector<std::string> targets;
  for (auto const& file : files) {
    // The whole name stays, so that no two packs collide.
    auto const relative =
        io::normal(file.path == "-" ? "stdin" : file.path).lexically_relative(root);
    targets.push_back((folder / relative).concat(pack::file_ending));
  }
  return targets;
}

std::int64_t count_events(model::trace& trace) {
  std::int64_t events = 0;
  for (auto& pool : trace.pools) {
    for (auto const* table : pool.tables()) events += std::ssize(table->time);
  }
  return events;
}

}  // namespace

std::vector<packed_trace> pack_traces(job const& input, std::string const& output) {
  refuse_narrowing(input);
  auto detailed = input;
  detailed.graph.keep_details = true;  // Nobody can ask the graph for them later.
  jobs::job_runner runner{detailed};
  bool const is_one_pack = names_one_pack(input, output, runner.files().size());
  auto const targets = is_one_pack ? std::vector{output} : mirrored(input, runner.files(), output);
  jobs::protect_inputs(input, targets);

  std::vector<packed_trace> made(runner.files().size());
  auto infos = runner.read_all([&](model::trace& trace, trace_info& info, std::size_t index) {
    auto const& target = targets[index];
    if (!is_one_pack) io::make_folder(fs::path{target}.parent_path());
    io::write_output(target, [&](std::ostream& out) {
      pack::write(out, trace, {info.format, info.rank});
      if (trace.backing) trace.backing->expect_unchanged();
    });
    made[index].path = target;
    made[index].events = count_events(trace);
    if (trace.pools.empty() && !trace.modules.empty())
      info.remark = "It holds only compiled modules.";
  });
  runner.finish();
  for (std::size_t index = 0; auto& info : infos) made[index++].trace = std::move(info);
  return made;
}

}  // namespace memprof
