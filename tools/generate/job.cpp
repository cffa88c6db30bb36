#include "tools/generate/job.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>

#include "io/output_file.hpp"
#include "tools/generate/kineto_writer.hpp"
#include "tools/generate/pack_writer.hpp"
#include "tools/generate/snapshot_writer.hpp"
#include "tools/generate/xplane_writer.hpp"

namespace memprof::generate {
namespace {

namespace fs = std::filesystem;

std::string torch_device(int gpu) { return fmt::format("cuda:{}", gpu); }

struct form {
  std::string_view name;
  std::string_view file_in_job;  ///< Takes the rank and the host.
  void (*write)(std::ostream&, training_run const&);
  std::string (*pool_name)(int gpu);
};

constexpr auto forms = std::to_array<form>({
    {"xplane", "rank{0}/plugins/profile/2026_01_01_00_00_00/{1}.xplane.pb", write_xplane,
     allocator_name},
    {"snapshot", "rank{0}_memory_snapshot.pickle", write_snapshot, torch_device},
    {"kineto", "rank{0}.1767225600000000000.pt.trace.json", write_kineto, torch_device},
    {"pack", "rank{0}.mempack", write_pack, allocator_name},
});

/// Adds up the sizes that were played, and shares no code with the analysis that it is to check.
std::string expected_pool(training_run const& run, int device, std::string const& name) {
  std::int64_t allocs = 0;
  std::int64_t frees = 0;
  auto level = run.weights_bytes();
  auto peak = level;
  run.play(device, [&](run_event const& event) {
    if (event.what == run_event::kind::alloc) {
      ++allocs;
      peak = std::max(peak, level += event.bytes);
    } else if (event.what == run_event::kind::free) {
      ++frees;
      level -= event.bytes;
    }
  });
  return fmt::format(
      R"({{"name":"{}","allocs":{},"frees":{},"start_bytes":{},"peak_bytes":{},"end_bytes":{}}})",
      name, allocs, frees, run.weights_bytes(), peak, level);
}

std::string expected_trace(training_run const& run, form const& chosen, std::string const& file) {
  std::vector<std::string> pools;
  pools.reserve(static_cast<std::size_t>(run.shape().devices));
  for (int device = 0; device < run.shape().devices; ++device) {
    pools.push_back(expected_pool(run, device, chosen.pool_name(run.gpu(device))));
  }
  auto const rank = run.shape().rank;
  return fmt::format(R"({{"file":{},"rank":{},"pools":[{}]}})", rank ? '"' + file + '"' : "null",
                     rank ? std::to_string(*rank) : "null", fmt::join(pools, ","));
}

}  // namespace

std::vector<std::string> form_names() {
  std::vector<std::string> names;
  names.reserve(forms.size());
  for (auto const& each : forms) names.emplace_back(each.name);
  return names;
}

std::int64_t write_job(job_request const& request) {
  auto const* const chosen = std::ranges::find(forms, request.form, &form::name);
  if (chosen == forms.end()) throw std::invalid_argument{"no such form: " + request.form};
  auto const ranks = request.ranks.value_or(1);
  std::vector<std::string> answers(static_cast<std::size_t>(ranks));
  std::atomic<std::int64_t> events = 0;

  tbb::parallel_for(0, ranks, [&](int rank) {
    auto shape = request.shape;
    shape.events = (shape.events + ranks - 1) / ranks;
    shape.world_size = ranks;
    if (request.ranks) shape.rank = rank;
    training_run const run{shape};
    auto const file = fmt::format(fmt::runtime(chosen->file_in_job), rank, run.host());
    fs::path path = request.path;
    if (request.ranks) fs::create_directories((path /= file).parent_path());
    io::write_output(path, [&](std::ostream& out) { chosen->write(out, run); });
    events += run.memory_events();
    if (!request.expected_path.empty()) {
      answers[static_cast<std::size_t>(rank)] = expected_trace(run, *chosen, file);
    }
  });

  if (!request.expected_path.empty()) {
    io::write_output(request.expected_path, [&](std::ostream& out) {
      out << fmt::format("{{\"traces\":[\n{}\n]}}\n", fmt::join(answers, ",\n"));
    });
  }
  return events;
}

}  // namespace memprof::generate
