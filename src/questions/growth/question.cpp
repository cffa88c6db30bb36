#include "questions/answers.hpp"
#include "questions/growth/fields.hpp"

namespace memprof::questions {

struct growth_command final : command_with<growth_options, result<pool_growth>> {
  description describe() const override {
    return {"growth", "What leaks, how fast, and when the device will be full",
            "rank0.pickle --capacity 80GiB"};
  }

  void add_flags(flag_list& flags) override {
    flags.by(options.by, options.only);
    flags.top(top);
  }

  outcome run(request& call) override {
    call.refuse_in({"json", "csv"}, top > 0U, "--top");
    return outcome_of(call, growth(call.input, options), top.value_or(8));
  }
};

template std::unique_ptr<command> make<growth_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

result<pool_growth> growth(job const& input, growth_options const& options) {
  if (options.by == "step")
    throw usage_error{"growth compares steps, so it cannot also group by them"};
  job_runner runner{input};
  std::vector<trace_growth> found(runner.files().size());
  auto infos =
      runner.ask_all([&](selected_trace const& selected, trace_info& /*trace*/, std::size_t index) {
        for (auto const& replayed :
             replay_pools(selected, growth_query(selected.window), {options.by, 0, options.only})) {
          add_growth(found[index], selected, replayed);
        }
        found[index].starts = {};  // Only the page shows them.
      });
  result<pool_growth> answer{runner.finish(), {}};
  std::vector<std::vector<final_state>> ends;
  for (std::size_t i = 0; i < infos.size(); ++i) {
    answer.traces.push_back({std::move(infos[i]), std::move(found[i].pools)});
    ends.push_back(std::move(found[i].ends));
  }
  compare_dumps(answer, ends);
  return answer;
}

}  // namespace memprof
