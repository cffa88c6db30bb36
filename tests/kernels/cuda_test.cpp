// Runs on whichever runtime it is linked to: the interpreter, or a real GPU.

#include <gtest/gtest.h>

#include <cstring>
#include <numeric>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/workload.hpp"
#include "job/gpus/gpu_farm.hpp"
#include "kernels/cuda_backend.hpp"
#include "kernels/transfer.hpp"
#include "memprof/plans.hpp"
#include "tests/engine/properties.hpp"
#include "tests/engine/random_series.hpp"
#include "tests/kernels/device_memory.hpp"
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
    EXPECT_EQ(analyze(input).backend, "cuda");
    input.chunk_events = 100;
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

TEST(cuda_transfer, parts_of_any_length_arrive_end_to_end_and_come_back) {
  cuda::check(cudaSetDevice(0), "selecting the device");
  auto const pool = cuda::make_pool(0);
  cuda::transfer_channel channel{pool.get(), 256};
  std::string text(1000, ' ');
  std::iota(text.begin(), text.end(), '\1');
  std::vector<cuda::transfer_channel::part> parts;
  std::string expected;
  for (std::size_t const bytes : {3U, 0U, 253U, 256U, 1U, 700U, 9U, 0U}) {
    bool const is_zeros = bytes == 256 || bytes == 9;
    parts.push_back({is_zeros ? nullptr : &text[bytes % 7], bytes});
    expected += is_zeros ? std::string(bytes, '\0') : text.substr(bytes % 7, bytes);
  }
  cuda::device_buffer<char> const on_device{expected.size(), channel.stream()};
  channel.send(on_device.data(), parts, {});
  std::string fetched(expected.size(), '?');
  channel.fetch(on_device.data(), fetched.size(), {}, [&](std::size_t offset, auto bytes) {
    std::memcpy(&fetched[offset], bytes.data(), bytes.size());
  });
  EXPECT_EQ(fetched, expected);
}

/// The size for a real GPU is set from outside.
std::size_t events_at_scale() {
  auto const* const wanted = std::getenv("MEMPROF_TEST_EVENTS");
  return wanted ? std::stoul(wanted) : 1500;
}

TEST(cuda_at_scale, every_pairing_rule_gives_the_answer_of_the_cpu) {
  using namespace engine;
  auto const events = events_at_scale();
  random_series const series{11, {.events = events, .addresses = events / 20, .sites = 200}};
  std::vector const views{series.view()};
  auto wanted = every_stage();
  wanted.list_live_blocks = wanted.partners = wanted.levels = true;
  for (auto const pairs :
       {pairing::replace, pairing::first_wins, pairing::lifo, pairing::last_wins, pairing::none}) {
    SCOPED_TRACE(static_cast<int>(pairs));
    auto const expected = replay(cpu_backend(), views, {.pairs = pairs}, wanted);
    // In one chunk, in chunks of a series that is held, and in chunks that the host gathers.
    for (event_limits const limits : {event_limits{}, {events / 2, events}, {events / 2, 1}}) {
      EXPECT_TRUE(replay(cuda_backend(), views, {.pairs = pairs}, wanted, {limits}) == expected);
    }
  }
}

// On a GPU, run this last and alone: it takes all the memory of the card.
TEST(cuda_full_card, chunks_shrink_and_then_the_farm_gives_up) {
  // A real driver hands out memory in pieces of megabytes.
  std::size_t const events =
      cuda::list_devices().front().memory_bytes > (1U << 30) ? 4'000'000 : 20'000;
  engine::workload const generated{{.events = events, .live_addresses = 100}};
  std::vector const views{generated.view()};
  // This also loads the kernels, while there is room for them.
  auto const expected = engine::replay(*cuda::make_backend(), views, {}, engine::every_stage());
  std::string notes;
  job const settings{.devices = {{0, 0}}, .on_note = [&](std::string_view note) { notes += note; }};
  jobs::notifier user{settings};
  // Two, since the first keeps the memory that it has found.
  jobs::gpu_farm short_of_room{settings, jobs::gpu_farm::devices::all_chosen, model::memory_store(),
                               user};
  jobs::gpu_farm out_of_room{settings, jobs::gpu_farm::devices::all_chosen, model::memory_store(),
                             user};
  short_of_room.wait_until_started();
  out_of_room.wait_until_started();

  // As training would, after the farms have looked.
  auto headroom = take_device_memory(0, 50 * events);
  std::vector<device_memory> training;
  auto const fill_card = [&] {
    for (auto bytes = std::size_t{1} << 36; bytes >= 1024;) {
      if (!training.emplace_back(take_device_memory(0, bytes))) bytes /= 2;
    }
  };
  fill_card();
  headroom.reset();
  EXPECT_TRUE(short_of_room.replay(views, {}, engine::every_stage()) == expected);
  EXPECT_NE(notes.find("short of memory"), std::string::npos);

  fill_card();
  EXPECT_THROW(out_of_room.replay(views, {}, engine::every_stage()), backend_error);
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
