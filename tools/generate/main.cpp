#include <CLI/CLI.hpp>
#include <iostream>

#include "tools/generate/job.hpp"

namespace {

int run(int argc, char** argv) {
  using namespace memprof;
  generate::job_request request;
  auto& shape = request.shape;
  CLI::App app{"Writes traces of a made-up training run, of any size.", "memprof-generate"};
  app.option_defaults()->always_capture_default();
  app.add_option("PATH", request.path, "The file to write; with --ranks, the folder")->required();
  app.add_option("--form", request.form, "Whose format")
      ->check(CLI::IsMember(generate::form_names()));
  app.add_option("--ranks", request.ranks, "Write a job, with a file for each rank")
      ->check(CLI::Range(1, 1'000'000));
  app.add_option("--expected", request.expected_path,
                 "Also write each pool's right answer here, as JSON");
  app.add_option("--events", shape.events, "Memory events in all, rounded up to whole steps")
      ->check(CLI::Range(std::int64_t{1}, std::int64_t{1} << 36));
  app.add_option("--devices", shape.devices, "GPUs of a rank, each with its own allocator")
      ->check(CLI::Range(1, 1024));
  app.add_option("--layers", shape.layers, "Each adds 14 sites and 7 blocks at the peak")
      ->check(CLI::Range(1, 1'000'000));
  app.add_option("--kept-per-op", shape.kept_per_op,
                 "Small blocks that each operator of the first step leaves behind")
      ->check(CLI::Range(0, 1000));
  app.add_option("--seed", shape.seed, "Varies sizes and times");
  auto& layout = shape.layout;
  app.add_option("--stages", layout.stages, "Divide the ranks into a pipeline")
      ->check(CLI::Range(1, 1024));
  app.add_flag("--interleaved", layout.interleaved, "Neighbouring ranks are in different stages");
  app.add_option("--noise", layout.noise_percent, "Percent by which each rank's MLPs vary in size")
      ->check(CLI::Range(0, 99));
  app.add_option("--odd-rank", layout.odd_ranks, "This rank also holds a block in keep_logits")
      ->allow_extra_args(false);
  app.add_option("--odd-bytes", layout.odd_bytes, "The size of that block")
      ->check(CLI::Range(std::int64_t{1}, std::int64_t{1} << 40));
  CLI11_PARSE(app, argc, argv);

  auto const events = generate::write_job(request);
  if (request.path != "-" && request.expected_path != "-") {
    std::cout << request.path << ": " << events << " memory events\n";
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (std::exception const& failure) {
    std::cerr << "memprof-generate: " << failure.what() << '\n';
    return 1;
  }
}
