#include "questions/answers.hpp"
#include "questions/predict/fields.hpp"
#include "questions/predict/reading.hpp"
#include "questions/predict/remedies.hpp"

namespace memprof::questions {

struct advise_command final : command_with<advise_options, advise_result> {
  description describe() const override {
    return {"advise", "The changes that would make a PyTorch run fit, least intrusive first",
            "snapshot.pickle --capacity 40GiB"};
  }

  void add_flags(flag_list& flags) override {
    flags.count("--batch", options.batch, 1,
                "The run's batch size; default: one that splits into 8");
    flags.size("--headroom", options.headroom_bytes, "Of the capacity, for the context and NCCL");
  }

  outcome run(request& call) override {
    auto found = memprof::advise(call.input, options);
    std::vector inputs{found.input};
    return outcome_with(std::move(inputs), std::move(found));
  }
};

template std::unique_ptr<command> make<advise_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;
using namespace questions::predict;

advise_result advise(job const& input, advise_options const& options) {
  refuse_window(input, "advise");
  if (input.paths.size() != 1) throw usage_error{"advise takes one file, or the folder of one job"};
  memory_watch const watch{input};
  input_report read;
  auto recorded = read_run(input, input.paths.front(), true, read);
  auto answer = recorded ? advise_on(*recorded, input.capacity_bytes, options) : advise_result{};
  if (recorded && answer.pools.empty())
    throw usage_error{input.paths.front() +
                      " does not say how much memory the device has; give --capacity"};
  answer.input = std::move(read);
  return answer;
}

}  // namespace memprof
