// Runs on whichever runtime it is linked to: the interpreter, or a real GPU.

#include <gtest/gtest.h>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/workload.hpp"
#include "job/gpu_farm.hpp"
#include "kernels/cuda_backend.hpp"
#include "kernels/runtime.hpp"
#include "memprof/plans.hpp"
#include "tests/engine/properties.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"

namespace memprof::test {
namespace {

engine::backend const& cuda_backend() {
  static auto const backend = cuda::make_backend();
  return *backend;
}

INSTANTIATE_TEST_SUITE_P(cuda, engine_properties, ::testing::Values(&cuda_backend));

TEST(cuda_jobs, every_query_verifies_on_recordings) {
  for (auto const* name : {"xplane/mlp_eager.xplane.pb", "xplane/line_bases.xplane.pb",
                           "snapshot/protocol4.pickle.gz", "kineto/cycle_2.pt.trace.json.gz"}) {
    auto input = job_of(data_path(name));
    auto const on_cpu = export_trace(input).document;
    input.backend = backend_choice::cuda;
    input.verify = true;
    input.chunk_events = 100;
    EXPECT_EQ(analyze(input).backend, "cuda");
    EXPECT_FALSE(live(input, {.list_blocks = true}).traces.at(0).pools.empty());
    EXPECT_FALSE(timeline(input).traces.at(0).pools.empty());
    EXPECT_FALSE(sites(input).traces.at(0).pools.empty());
    EXPECT_EQ(export_trace(input).document, on_cpu);
  }
}

TEST(cuda_jobs, a_job_on_all_devices_or_on_any_one_gives_the_answer_of_the_cpu) {
  auto input = job_of(data_path("snapshot"));
  input.paths.push_back(data_path("xplane/mlp_steps.xplane.pb"));
  auto const traces_of = [&] {
    auto answer = analyze(input);
    answer.backend.clear();
    return written(answer, output_format::json);
  };
  auto const expected = traces_of();
  input.backend = backend_choice::cuda;
  input.threads = 4;
  input.gpu_min_events = 0;
  EXPECT_EQ(traces_of(), expected);
  for (auto const& device : cuda::list_devices()) {
    input.devices = {{device.index, device.index}};
    EXPECT_EQ(traces_of(), expected);
  }
  input.devices = {{0, std::ssize(cuda::list_devices())}};
  EXPECT_THROW(traces_of(), backend_error);
}

TEST(cuda_jobs, chunks_shrink_as_the_card_fills_and_then_the_farm_gives_up) {
  // A real driver hands out memory in pieces of megabytes.
  std::size_t const events =
      cuda::list_devices().front().memory_bytes > (1U << 30) ? 4'000'000 : 20'000;
  engine::workload const generated{{.events = events, .live_addresses = 100}};
  std::vector const views{generated.view()};
  auto const expected = engine::replay(engine::cpu_backend(), views, {}, engine::every_stage());
  std::string notes;
  job const settings{.devices = {{0, 0}},
                     .gpu_min_events = 0,
                     .on_note = [&](std::string_view note) { notes += note; }};
  jobs::notifier user{settings};
  jobs::gpu_farm farm{settings, true, model::memory_store(), user};
  farm.wait_until_started();

  // As training would, after the farm has looked.
  cuda::check(cudaSetDevice(0), "selecting the device");
  std::optional<cuda::device_buffer<char>> headroom{std::in_place, 40 * events, nullptr};
  std::vector<cuda::device_buffer<char>> training;
  auto const fill_card = [&] {
    for (auto bytes = std::size_t{1} << 36; bytes >= 1024;) {
      try {
        training.emplace_back(bytes, nullptr);
      } catch (device_memory_error const&) {
        bytes /= 2;
      }
    }
  };
  fill_card();
  headroom.reset();
  cuda::synchronize(nullptr);
  EXPECT_TRUE(farm.replay(views, {}, engine::every_stage()) == expected);
  EXPECT_NE(notes.find("short of memory"), std::string::npos);

  cuda::check(cudaDeviceSynchronize(), "waiting");
  fill_card();
  EXPECT_THROW(farm.replay(views, {}, engine::every_stage()), backend_error);
}

TEST(cuda_jobs, the_paddle_and_megengine_exports_verify) {
  auto const on_cuda = [](job input) {
    input.backend = backend_choice::cuda;
    input.verify = true;
    input.chunk_events = 50;
    return input;
  };
  // VisualDL doubles some of this run's allocations, so blocks stack up at one address.
  auto const run = job_of(data_path("paddle/v3_eager.paddle_trace.pb.gz"));
  auto const views = export_trace(on_cuda(run), {.to = export_format::visualdl});
  EXPECT_EQ(views.backend, "cuda");
  EXPECT_EQ(views.trace.error, "");
  EXPECT_EQ(views.document, export_trace(run, {.to = export_format::visualdl}).document);
  auto const dump = job_of(data_path("megengine/residual"));
  EXPECT_EQ(export_tensorboard(on_cuda(dump)).at(0).contents,
            export_tensorboard(dump).at(0).contents);
}

}  // namespace
}  // namespace memprof::test
