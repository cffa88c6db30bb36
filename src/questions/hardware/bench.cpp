#include <climits>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/workload.hpp"
#include "job/job_runner.hpp"
#include "kernels/cuda_backend.hpp"
#include "memprof/analyze.hpp"
#include "model/stage_clock.hpp"
#include "questions/common.hpp"
#include "replay/series.hpp"

namespace memprof {

using namespace questions;

namespace {

using engine::stage;
using clock = std::chrono::steady_clock;

double seconds_since(clock::time_point start) {
  return std::chrono::duration<double>{clock::now() - start}.count();
}

struct measurement {
  engine::stage_times stages;
  double seconds = 0;
  std::vector<engine::answer> answers;
};

/// The fastest of several runs.
measurement measure(engine::backend const& device, std::span<engine::series_view const> series,
                    job const& input, std::size_t runs, bool by_stage = true) {
  measurement best;
  for (std::size_t run = 0; run == 0 || run < runs; ++run) {
    measurement next;
    auto const start = clock::now();
    next.answers = engine::replay(device, series, {}, engine::every_stage(),
                                  {.limits = {input.chunk_events, input.chunk_events},
                                   .times = by_stage ? &next.stages : nullptr});
    next.seconds = seconds_since(start);
    if (run == 0 || next.seconds < best.seconds) best = std::move(next);
  }
  return best;
}

void compare_backends(std::span<engine::series_view const> series, job const& input,
                      std::size_t runs, bench_result& result) {
  result.pools = std::ssize(series);
  for (auto const& each : series) result.events += std::ssize(each.time);
  auto const cpu = measure(engine::cpu_backend(), series, input, runs);

  std::optional<measurement> gpu;
  std::optional<double> start_up;
  try {
    if (input.backend == backend_choice::cpu) throw backend_error{"not asked for"};
    auto const start = clock::now();
    auto const index =
        input.devices.empty() ? 0 : std::min<std::int64_t>(input.devices.front().first, INT_MAX);
    auto const device = cuda::make_backend(static_cast<int>(index));
    start_up = seconds_since(start);
    gpu = measure(*device, series, input, runs);
    result.gpu = cuda::list_devices().at(static_cast<std::size_t>(index)).name;
  } catch (backend_error const& failure) {
    if (input.backend == backend_choice::cuda || input.verify) throw;
    result.why_no_gpu = failure.what();
  }
  if (gpu && gpu->answers != cpu.answers) throw verify_error{"the back ends disagree"};

  auto const on_gpu = [&](auto seconds_of) {
    return gpu ? std::optional{seconds_of(*gpu)} : std::nullopt;
  };
  auto const add = [&](stage which) {
    bool const cpu_has_it = which != stage::sort_by_address && which != stage::transfer;
    result.stages.push_back({engine::stage_names[static_cast<std::size_t>(which)],
                             cpu_has_it ? std::optional{cpu.stages.seconds(which)} : std::nullopt,
                             on_gpu([&](auto const& m) { return m.stages.seconds(which); })});
  };
  for (auto const which : {stage::order, stage::sort_by_address, stage::pair, stage::live_bytes,
                           stage::peak, stage::live_set, stage::totals, stage::boxes}) {
    add(which);
  }
  result.stages.push_back({"all stages", cpu.seconds, on_gpu([](auto const& m) {
                             return m.seconds - m.stages.seconds(stage::transfer);
                           })});
  result.stages.push_back({"on all threads",
                           measure(engine::cpu_backend(), series, input, runs, false).seconds,
                           std::nullopt});
  add(stage::transfer);
  result.stages.push_back({"start-up", std::nullopt, gpu ? start_up : std::nullopt});
}

/// Of the fastest of several runs.
std::vector<stage_share> shares_of_analyze(job input, std::size_t runs) {
  input.threads = 1;
  input.on_note = {};
  std::vector<stage_share> best;
  double least_seconds = 0;
  for (std::size_t run = 0; run == 0 || run < runs; ++run) {
    auto const start = clock::now();
    model::stage_clock stages{"the answer"};
    analyze(input);
    if (run > 0 && seconds_since(start) >= least_seconds) continue;
    least_seconds = seconds_since(start);
    best.clear();
    for (auto const& [name, is_parallel, seconds] : stages.stages()) {
      auto const known = std::ranges::find(best, name, &stage_share::stage);
      auto& share = known == best.end() ? best.emplace_back(name) : *known;
      share.seconds += seconds;
      share.serial_seconds += is_parallel ? 0 : seconds;
    }
  }
  std::ranges::rotate(best, best.begin() + 1);
  return best;
}

}  // namespace

bench_result bench(job const& input, bench_options const& options) {
  bench_result result;
  if (input.paths.empty()) {
    engine::workload const generated{{.events = options.events}};
    auto const series = generated.view();
    result.input = "generated";
    compare_backends({&series, 1}, input, options.runs, result);
    return result;
  }
  auto reading = input;  // Without CUDA, whose start-up is measured later.
  reading.backend = backend_choice::cpu;
  reading.verify = false;
  job_runner runner{reading};
  if (runner.files().size() != 1) throw usage_error{"bench takes one trace, or none"};
  auto const start = clock::now();
  auto const time_stages = [&](selected_trace const& selected, trace_info& /*trace*/,
                               std::size_t /*index*/) {
    result.stages.push_back({"parse", seconds_since(start), std::nullopt});
    std::vector<engine::series_view> series;
    series.reserve(selected.pools.size());
    for (auto const* pool : selected.pools) series.push_back(view_of(pool->allocated));
    compare_backends(series, input, options.runs, result);
  };
  auto const trace = runner.ask_all(time_stages).front();
  if (trace.status == trace_status::failed) throw input_error{trace.error};
  runner.finish();
  result.input = trace.path;
  if (can_read_again(trace.path, input)) result.shares = shares_of_analyze(reading, options.runs);
  return result;
}

}  // namespace memprof
