#include <CLI/CLI.hpp>
#include <iostream>

#include "io/output_file.hpp"
#include "tools/generate/xplane_writer.hpp"

namespace {

int run(int argc, char** argv) {
  using namespace memprof;
  generate::run_shape shape;
  std::string path;
  CLI::App app{"Writes an XPlane trace of a made-up training run, of any size.",
               "memprof-generate"};
  app.option_defaults()->always_capture_default();
  app.add_option("FILE", path, "Where to write")->required();
  app.add_option("--events", shape.events, "Memory events, rounded up to whole steps")
      ->check(CLI::Range(std::int64_t{1}, std::int64_t{1} << 36));
  app.add_option("--devices", shape.devices, "GPUs, each with its own allocator")
      ->check(CLI::Range(1, 1024));
  app.add_option("--layers", shape.layers, "Each adds 14 sites and 7 blocks at the peak")
      ->check(CLI::Range(1, 1'000'000));
  app.add_option("--seed", shape.seed, "Varies sizes and times");
  CLI11_PARSE(app, argc, argv);

  generate::training_run const made{shape};
  io::write_output(path, [&](std::ostream& out) { generate::write_xplane(out, made); });
  if (path != "-") std::cout << path << ": " << made.memory_events() << " memory events\n";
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
