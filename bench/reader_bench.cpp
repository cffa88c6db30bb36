#include <benchmark/benchmark.h>
#include <unistd.h>

#include <filesystem>

#include "io/output_file.hpp"
#include "readers/xplane/reader.hpp"
#include "tools/generate/xplane_writer.hpp"

namespace memprof {
namespace {

void read_xplane(benchmark::State& state) {
  generate::training_run const run{
      {.events = 500'000, .devices = static_cast<int>(state.range(0))}};
  std::string const path =
      std::filesystem::temp_directory_path() / ("memprof-bench-" + std::to_string(getpid()));
  io::write_output(path, [&](std::ostream& out) { generate::write_xplane(out, run); });
  for ([[maybe_unused]] auto iteration : state) {
    io::input_file file{path};
    benchmark::DoNotOptimize(readers::xplane::read(file, model::memory_store()));
  }
  state.SetItemsProcessed(state.iterations() * run.memory_events());
  state.SetBytesProcessed(state.iterations() *
                          static_cast<std::int64_t>(std::filesystem::file_size(path)));
  std::filesystem::remove(path);
}

BENCHMARK(read_xplane)
    ->ArgName("devices")
    ->Arg(1)
    ->Arg(8)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace memprof
