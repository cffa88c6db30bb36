#include "questions/compare/check/fields.hpp"
#include "questions/compare/check/verdicts.hpp"
#include "questions/compare/sides.hpp"
#include "questions/saved/summaries.hpp"

namespace memprof::questions {
namespace {

job with_every_rank(job run) {
  run.ranks.worst = false;
  return run;
}

check_result check_all(job const& input, check_options const& options) {
  bool const every_pool = !input.pools.empty();
  if (!options.baseline) {
    return check_peaks(summaries_of(input, options.rows), {}, options, every_pool);
  }
  auto const baseline = with_every_rank(*options.baseline);
  auto [before, after] = both_sides(baseline, input, options.rows);
  auto answer = check_peaks(std::move(after), std::move(before), options, every_pool);
  std::ranges::copy_if(baseline.paths, std::back_inserter(answer.saved_baselines),
                       [&](auto const& path) { return holds_saved_results(path, baseline); });
  return answer;
}

}  // namespace

struct check_command final : command_with<check_options, check_result> {
  description describe() const override {
    return {"check", "A gate for CI: exit with 1 if a peak of allocated bytes is too high",
            "logs/ --baseline main.json --max-increase 2%"};
  }

  void add_flags(flag_list& flags) override {
    flags.size("--max-peak", options.max_peak_bytes, "The limit for each device");
    flags.texts("--baseline", "PATH", _baseline,
                "Traces or a saved result of the run to compare with");
    flags.add("--max-increase", "SHARE|SIZE", "Over the baseline, like 2% or 64MiB; default: 0",
              [this](auto const& text) { _increase = parse_margin(text); });
    flags.by(options.rows);
    flags.top(top);
  }

  outcome run(request& call) override {
    options.baseline = _baseline.empty() ? call.baseline : call.with_paths(_baseline);
    if (_increase && !options.baseline) throw usage_error{"--max-increase needs --baseline"};
    if (options.baseline) call.protect(*options.baseline);
    options.max_increase = _increase.value_or(margin{});
    options.rows.top = call.length(top, 5);
    options.rows.folds_layers = call.form == "text";

    auto found = check(call.input, options);
    std::vector inputs{found.input};
    if (found.baseline) inputs.push_back(*found.baseline);
    auto const verdict = found.verdict;
    auto made = outcome_of_comparison(call, std::move(inputs), std::move(found));
    made.verdict = verdict;
    return made;
  }

 private:
  std::vector<std::string> _baseline;
  std::optional<margin> _increase;
};

template std::unique_ptr<command> make<check_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

check_result check(job const& input, check_options const& options) {
  if (!options.max_peak_bytes && !options.baseline) {
    throw usage_error{"check needs --max-peak or --baseline"};
  }
  memory_watch const watch{input};
  // A rank that is unreadable, in doubt or higher in an earlier dump may be the worst.
  auto answer = check_all(with_every_rank(input), options);
  if (input.ranks.worst && answer.pools.size() > 1) answer.pools.resize(1);
  return answer;
}

}  // namespace memprof
