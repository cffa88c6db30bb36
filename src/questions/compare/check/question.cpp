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

category_row parse_category_limit(std::string const& text) {
  auto const equals = text.find('=');
  if (equals == std::string::npos)
    throw usage_error{"'" + text + "' is not NAME=SIZE, such as activations=20GiB"};
  return {parse_category(text.substr(0, equals)), parse_size(text.substr(equals + 1))};
}

void keep_worst_device(check_result& answer) {
  auto const* const limit = deciding_limit(answer);
  auto const worst = limit ? key_of(*limit) : key_of(answer.pools.front());
  auto const is_another = [&](pool_origin const& each) { return key_of(each) != worst; };
  std::erase_if(answer.pools, is_another);
  std::erase_if(answer.limits, is_another);
  answer.pools.resize(1);
}

check_result check_all(job const& input, check_options const& options) {
  bool const every_pool = !input.pools.empty();
  if (!options.baseline) {
    auto run = summaries_of(input, options.rows);
    auto const further = read_further_limits(options, input, run);
    return check_peaks(std::move(run), {}, options, further, every_pool);
  }
  auto const baseline = with_every_rank(*options.baseline);
  auto [before, after] = both_sides(baseline, input, options.rows);
  auto const further = read_further_limits(options, input, after);
  auto answer = check_peaks(std::move(after), std::move(before), options, further, every_pool);
  std::ranges::copy_if(baseline.paths, std::back_inserter(answer.saved_baselines),
                       [&](auto const& path) { return holds_saved_results(path, baseline); });
  return answer;
}

}  // namespace

struct check_command final : command_with<check_options, check_result> {
  description describe() const override {
    return {.name = "check",
            .about = "A gate for CI: exit with 1 if a peak, a leak or a category is over its limit",
            .example = "logs/ --baseline main.json --max-increase 2% --max-leak 0",
            .more_formats = {"markdown", "junit"}};
  }

  void add_flags(flag_list& flags) override {
    flags.size("--max-peak", options.max_peak_bytes,
               "The most that each device may have allocated");
    flags.texts("--baseline", "PATH", _baseline,
                "Traces or a saved result of the run to compare with");
    flags.add("--max-increase", "SHARE|SIZE", "Over the baseline, like 2% or 64MiB; default: 0",
              [this](auto const& text) { _increase = parse_margin(text); });
    flags.size("--max-leak", options.max_leak_bytes,
               "The most that it may leak in a step, such as 0");
    flags.size("--max-reserved", options.max_reserved_bytes,
               "The most that its allocator may reserve");
    flags
        .add("--max-category", "NAME=SIZE",
             "The most that a category may hold, like activations=20GiB",
             [this](auto const& text) {
               options.max_category_bytes.push_back(parse_category_limit(text));
             })
        .repeatable = true;
    flags.by(options.rows);
    flags.top(top);
  }

  outcome run(request& call) override {
    options.baseline = _baseline.empty() ? call.baseline : call.with_paths(_baseline);
    if (_increase && !options.baseline) throw usage_error{"--max-increase needs --baseline"};
    if (options.baseline) call.protect(*options.baseline);
    options.max_increase = _increase.value_or(margin{});
    bool const is_for_ci = call.form == "markdown" || call.form == "junit";
    options.rows.top = call.length(top, 5, is_for_ci ? 5 : 0);
    options.rows.folds_layers = is_for_ci || call.form == "text";

    auto found = check(call.input, options);
    std::vector inputs{found.input};
    if (found.baseline) inputs.push_back(*found.baseline);
    auto made = outcome_of_comparison(call, std::move(inputs), found);
    made.verdict = found.verdict;
    // CSV has rows only for the peaks.
    if (call.form == "csv" && !found.limits.empty())
      made.notes.push_back(conclude(found).findings.front().text);
    if (is_for_ci) {
      made.write = [found, write = call.form == "junit" ? write_junit : write_markdown](
                       std::ostream& out, output_format /*format*/) { write(out, found); };
    }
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
  if (!options.max_peak_bytes && !options.baseline && !options.has_further_limits()) {
    throw usage_error{
        "check needs --max-peak or --baseline, or --max-leak, --max-reserved or --max-category"};
  }
  expect_traces_for(options, input);
  memory_watch const watch{input};
  // A rank that is unreadable, in doubt or higher in an earlier dump may be the worst.
  auto answer = check_all(with_every_rank(input), options);
  if (input.ranks.worst && answer.pools.size() > 1) keep_worst_device(answer);
  return answer;
}

}  // namespace memprof
