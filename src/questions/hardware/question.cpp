#include <tbb/info.h>

#include "kernels/cuda_backend.hpp"
#include "questions/answers.hpp"
#include "questions/hardware/fields.hpp"

namespace memprof::questions {

struct bench_command final : command_with<bench_options> {
  description describe() const override {
    return {"bench", "Time each stage on the CPU and on CUDA", "--events 5000000",
            input::traces_or_none};
  }

  void add_flags(flag_list& flags) override {
    flags.count("--events", options.events, 1,
                "To generate if there is no PATH; default: 20000000");
    flags.count("--runs", options.runs, 1, "The fastest counts; default: 3");
  }

  outcome run(request& call) override { return outcome_with({}, bench(call.input, options)); }
};

template std::unique_ptr<command> make<bench_command>();

struct devices_command final : command {
  description describe() const override {
    return {"devices", "What hardware was found", "--format json", input::none};
  }

  outcome run(request& /*call*/) override { return outcome_with({}, devices()); }
};

template std::unique_ptr<command> make<devices_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

hardware devices() {
  hardware found;
  found.cpu_threads = tbb::info::default_concurrency();
  found.cuda_built = cuda::is_built();
  try {
    auto const listed = cuda::list_devices();
    auto const is_usable = [](auto const& device) { return device.why_unusable.empty(); };
    if (std::ranges::none_of(listed, is_usable)) found.why_no_gpu = listed.front().why_unusable;
    for (auto const& device : listed) {
      found.gpus.push_back({device.index, device.name,
                            fmt::format("{}.{}", device.major, device.minor),
                            static_cast<std::int64_t>(device.memory_bytes)});
    }
  } catch (backend_error const& failure) {
    found.why_no_gpu = failure.what();
  }
  return found;
}

}  // namespace memprof
