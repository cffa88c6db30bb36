#include "job/options/selection.hpp"
#include "questions/answers.hpp"
#include "questions/oom/failures.hpp"
#include "questions/oom/fields.hpp"
#include "questions/oom/text.hpp"

namespace memprof::questions {

using namespace jobs;
using namespace render;
using namespace replay;

class oom_command final : public command {
 public:
  description describe() const override {
    return {"oom", "Why each allocation failed, and what to try", "dumps/ --capacity 80GiB"};
  }

  void add_flags(flag_list& flags) override {
    flags.by(_options.rows.by);
    flags.top(_top);
  }

  outcome run(request& call) override {
    _options.rows.top = call.length(_top, 5);
    return outcome_of(call, oom(call.input, _options));
  }

  void add_classes(python_classes& classes) const override { classes.add<result<pool_ooms>>(); }

 private:
  oom_options _options;
  std::optional<std::size_t> _top;
};

template std::unique_ptr<command> make<oom_command>();

}  // namespace memprof::questions

namespace memprof {

result<pool_ooms> oom(job const& input, oom_options const& options) {
  auto answer = jobs::job_runner{input}.collect<pool_ooms>(
      [&](replay::selected_trace const& selected, trace_info const& trace) {
        std::vector<pool_ooms> pools;
        pools.reserve(selected.pools.size());
        for (auto const* pool : selected.pools) {
          auto const replayed = replay_pool(
              selected, *pool, questions::failure_query(*pool, selected.window), options.rows.by);
          pools.push_back(questions::explain_failures(selected, replayed, options.rows.top,
                                                      trace.traits.records_failures));
        }
        return pools;
      });
  auto narrowing = input;  // Only what could hide a failure.
  narrowing.capacity_bytes.reset();
  answer.selection = jobs::describe_selection(narrowing, breakdown{}.by);
  questions::drop_repeated_failures(answer);
  return answer;
}

void write(std::ostream& out, result<pool_ooms> const& answer, output_format format) {
  format == output_format::text ? questions::write_text(out, answer)
                                : questions::write_data(out, answer, format);
}

}  // namespace memprof
