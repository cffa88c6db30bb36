#include "questions/compare/diff/changes.hpp"
#include "questions/compare/diff/fields.hpp"
#include "questions/compare/sides.hpp"

namespace memprof::questions {

struct diff_command final : command_with<diff_options, diff_result> {
  description describe() const override {
    return {.name = "diff",
            .about = "What changed at the peak from one file or job to another, by site",
            .example = "OLD NEW",
            .more_formats = {"html"}};
  }

  void add_flags(flag_list& flags) override {
    _of_new.add_flags(flags);
    flags.by(options.rows);
    flags.top(top);
  }

  outcome run(request& call) override {
    auto const& paths = call.input.paths;
    if (!call.baseline && paths.size() != 2) throw usage_error{"diff takes two paths, OLD and NEW"};
    auto const old_run = call.baseline ? *call.baseline : call.with_paths({paths[0]});
    auto const new_run =
        _of_new.applied_to(call.baseline ? call.input : call.with_paths({paths[1]}));
    options.rows.top = call.length(top, 10);
    options.rows.folds_layers = call.form == "text";
    if (call.form == "html") return outcome_of(report_diff(old_run, new_run, options));
    auto found = diff(old_run, new_run, options);
    std::vector inputs{found.old_input, found.new_input};
    return outcome_of_comparison(call, std::move(inputs), std::move(found));
  }

 private:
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

  new_selection _of_new;
};

template std::unique_ptr<command> make<diff_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

diff_result diff(job const& old_run, job const& new_run, diff_options const& options) {
  memory_watch const watch{new_run};
  auto const [before, after] = both_sides(or_plans(old_run), or_plans(new_run), options.rows);
  return compare_runs(before, after, options.rows.top);
}

}  // namespace memprof
