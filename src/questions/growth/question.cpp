#include "questions/answers.hpp"
#include "questions/growth/across_dumps.hpp"
#include "questions/growth/fields.hpp"
#include "questions/growth/text.hpp"

namespace memprof::questions {

using namespace jobs;
using namespace render;
using namespace replay;

class growth_command final : public command {
 public:
  description describe() const override {
    return {"growth", "What leaks, how fast, and when the device will be full",
            "rank0.pickle --capacity 80GiB"};
  }

  void add_flags(flag_list& flags) override {
    flags.by(_options.by);
    flags.top(_top);
  }

  outcome run(request& call) override {
    call.refuse_in({"json", "csv"}, _top > 0U, "--top");
    return outcome_of(call, growth(call.input, _options), _top.value_or(8));
  }

  void add_classes(python_classes& classes) const override { classes.add<result<pool_growth>>(); }

 private:
  growth_options _options;
  std::optional<std::size_t> _top;
};

template std::unique_ptr<command> make<growth_command>();

}  // namespace memprof::questions

namespace memprof {

result<pool_growth> growth(job const& input, growth_options const& options) {
  if (options.by == "step")
    throw usage_error{"growth compares steps, so it cannot also group by them"};
  jobs::job_runner runner{input};
  std::vector<questions::trace_growth> found(runner.files().size());
  auto infos = runner.ask_all(
      [&](replay::selected_trace const& selected, trace_info& /*trace*/, std::size_t index) {
        for (auto const& replayed :
             replay_pools(selected, questions::growth_query(selected.window), options.by)) {
          add_growth(found[index], selected, replayed);
        }
        found[index].starts = {};  // Only the page shows them.
      });
  result<pool_growth> answer{runner.finish(), {}};
  std::vector<std::vector<questions::final_state>> ends;
  for (std::size_t i = 0; i < infos.size(); ++i) {
    answer.traces.push_back({std::move(infos[i]), std::move(found[i].pools)});
    ends.push_back(std::move(found[i].ends));
  }
  questions::compare_dumps(answer, ends);
  return answer;
}

void write(std::ostream& out, result<pool_growth> const& answer, output_format format,
           std::size_t top) {
  format == output_format::text ? questions::write_text(out, answer, top)
                                : questions::write_data(out, answer, format);
}

}  // namespace memprof
