#include <memory>

#include "cli/commands.hpp"
#include "memprof/check.hpp"
#include "memprof/ranks.hpp"

namespace memprof::cli {
namespace {

template <typename Options>
struct settings {
  Options options;
  std::optional<std::size_t> top;

  void add_flags(flag_list& flags, invocation& call, std::string const& picture = {}) {
    flags.by(options.rows.by);
    flags.top(top);
    call.add_format_flag(flags, picture);
    call.add_output_flags(flags);
    call.add_job_flags(flags);
  }
  Options const& with_rows(invocation const& call, std::size_t in_text) {
    options.rows.top = call.for_text_or_data(top, in_text, 0);
    return options;
  }
};

/// What to select of the new run, where that differs from the old.
struct new_selection {
  std::vector<std::string> modules;
  std::vector<std::string> pools;
  std::vector<number_range> ranks;
  std::vector<number_range> steps;

  void add_flags(flag_list& flags) {
    flags.texts("--new-module", "NAME", modules, "For NEW, in place of --module");
    flags.texts("--new-pool", "NAME", pools, "For NEW, in place of --pool");
    flags.add("--new-rank", "LIST", "For NEW, in place of --rank",
              [this](auto const& text) { ranks = parse_ranges(text); });
    flags.add("--new-step", "N[-M]", "For NEW, in place of --step", [this](auto const& text) {
      steps = parse_ranges(text);
      if (steps.size() > 1) throw usage_error{"takes one step, or one range"};
    });
  }

  job applied_to(job run) const {
    if (!modules.empty()) run.modules = modules;
    if (!pools.empty()) run.pools = pools;
    if (!ranks.empty()) run.ranks = {ranks};
    if (!steps.empty()) run.steps = steps.front();
    return run;
  }
};

job with_paths(job run, std::vector<std::string> paths) {
  run.paths = std::move(paths);
  return run;
}

}  // namespace

bool invocation::review(std::span<input_report const* const> inputs,
                        std::span<caveat const> caveats) {
  bool any_read = false;
  for (auto const* input : inputs) {
    for (auto const& trace : input->traces) {
      review(trace, true);
      any_read = any_read || trace.status != trace_status::failed;
    }
    review(*input);
    _errors = 0;
  }
  if (format() == output_format::csv) {
    for (auto const& doubt : caveats) note(caveat_text(doubt));
  }
  return any_read || !std::filesystem::is_regular_file(_output);
}

void invocation::reject(std::string_view message, exit_code code) {
  if (format() != output_format::text || !_output.empty()) tell(message);
  if (_outcome == answered) _outcome = code;
}

command ranks_command(invocation& call) {
  command query{"ranks", "Which ranks differ from their peers, and by which sites", "logs/"};
  auto const given = std::make_shared<settings<ranks_options>>();
  query.flags.count("--group-size", given->options.group_size, 1,
                    "Peers are runs of N ranks; default: found by their memory");
  query.flags.count("--group-stride", given->options.group_stride, 1, "Peers are N ranks apart")
      .excludes = "--group-size";
  query.flags.add("--min-excess", "SHARE|SIZE",
                  "Like 1% or 64MiB; default: 3%, and 6% for rank 0 or for holding less",
                  [given](auto const& text) { given->options.min_excess = parse_margin(text); });
  given->add_flags(query.flags, call);
  query.run = [&call, given] {
    auto const found = ranks(call.input(), given->with_rows(call, 4));
    call.report_comparison(found, {&found.input});
  };
  return query;
}

command diff_command(invocation& call) {
  command query{"diff", "What changed at the peak from one file or job to another, by site",
                "OLD NEW"};
  auto const given = std::make_shared<settings<diff_options>>();
  auto const of_new = std::make_shared<new_selection>();
  of_new->add_flags(query.flags);
  given->add_flags(query.flags, call, "html");
  query.run = [&call, given, of_new] {
    auto const& paths = call.input().paths;
    if (paths.size() != 2) throw usage_error{"diff takes two paths, OLD and NEW"};
    auto const old_run = with_paths(call.input(), {paths[0]});
    auto const new_run = of_new->applied_to(with_paths(call.input(), {paths[1]}));
    if (call.is_format("html")) {
      call.save_page([&] { return report_diff(old_run, new_run, given->with_rows(call, 0)); });
      return;
    }
    auto const found = diff(old_run, new_run, given->with_rows(call, 10));
    call.report_comparison(found, {&found.old_input, &found.new_input});
  };
  query.form = [&call] { return call.is_format("html") ? "html" : ""; };
  return query;
}

command check_command(invocation& call) {
  struct limits {
    std::vector<std::string> baseline;
    std::optional<margin> increase;
  };
  command gate{"check", "A gate for CI: exit with 1 if a peak of allocated bytes is too high",
               "logs/ --baseline main.json --max-increase 2%"};
  auto const given = std::make_shared<settings<check_options>>();
  auto const limit = std::make_shared<limits>();
  gate.flags.size("--max-peak", given->options.max_peak_bytes, "The limit for each device");
  gate.flags.texts("--baseline", "PATH", limit->baseline,
                   "Traces or a saved result of the run to compare with");
  gate.flags.add("--max-increase", "SHARE|SIZE", "Over the baseline, like 2% or 64MiB; default: 0",
                 [limit](auto const& text) { limit->increase = parse_margin(text); });
  given->add_flags(gate.flags, call);
  gate.run = [&call, given, limit] {
    if (limit->increase && limit->baseline.empty()) {
      throw usage_error{"--max-increase needs --baseline"};
    }
    call.protect(with_paths(call.input(), limit->baseline));
    auto options = given->with_rows(call, 5);
    options.max_increase = limit->increase.value_or(margin{});
    if (!limit->baseline.empty()) options.baseline = with_paths(call.input(), limit->baseline);
    auto const found = check(call.input(), options);
    std::vector inputs{&found.input};
    if (found.baseline) inputs.push_back(&*found.baseline);
    call.report_comparison(found, inputs);
    if (found.verdict == check_verdict::failed) call.reject("the check failed", check_failed);
    if (found.verdict == check_verdict::inconclusive) {
      call.reject("the check is inconclusive: its input has gaps or doubts, or nothing to check",
                  bad_input);
    }
  };
  return gate;
}

}  // namespace memprof::cli
