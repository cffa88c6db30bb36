// Runs on whichever runtime it is linked to: the interpreter, or a real GPU.

#include <gtest/gtest.h>

#include "kernels/cuda_backend.hpp"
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
