#include "job/options/selection.hpp"
#include "questions/answers.hpp"
#include "questions/oom/fields.hpp"
#include "questions/oom/logs/logs.hpp"

namespace memprof::questions {

struct oom_command final : command_with<oom_options, result<pool_ooms>> {
  description describe() const override {
    return {"oom", "Why each allocation failed, and what to try; also from a job's log",
            "dumps/ --capacity 80GiB"};
  }

  void add_flags(flag_list& flags) override {
    flags.by(options.rows);
    flags.top(top);
  }

  outcome run(request& call) override {
    options.rows.top = call.length(top, 5);
    options.rows.folds_layers = call.form == "text";
    if (call.has_output_file()) call.limits = access_limits_of(call.input, true);
    return outcome_of(call, oom(call.input, options));
  }
};

template std::unique_ptr<command> make<oom_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

namespace {

result<pool_ooms> find_failures(job const& input, oom_options const& options) {
  job_runner runner{input, {.takes_logs = true}};
  auto answer = runner.collect<pool_ooms>([&](selected_trace const& selected,
                                              trace_info const& trace) {
    std::vector<pool_ooms> pools;
    pools.reserve(selected.pools.size());
    for (auto const* pool : selected.pools) {
      auto const replayed = replay_pool(
          selected, *pool,
          combined({failure_query(*pool, selected.window), purpose_query(selected.only(*pool))}),
          options.rows);
      pools.push_back(
          explain_failures(selected, replayed, options.rows.top, trace.traits.records_failures));
      pools.back().capacity_is_given = input.capacity_bytes.has_value();
    }
    return pools;
  });
  auto narrowing = input;  // Only what could hide a failure.
  narrowing.capacity_bytes.reset();
  answer.selection = describe_selection(narrowing, {});
  drop_repeated_failures(answer);
  add_logs(answer, runner.take_logs(), input);
  return answer;
}

}  // namespace

result<pool_ooms> oom(job const& input, oom_options const& options) {
  auto answer = find_failures(input, options);
  add_remedies(answer, input);
  return answer;
}

}  // namespace memprof
