#include "questions/compare/ranks/fields.hpp"
#include "questions/compare/ranks/outliers.hpp"
#include "questions/compare/sides.hpp"
#include "questions/saved/summaries.hpp"

namespace memprof::questions {

struct ranks_command final : command_with<ranks_options, ranks_result> {
  description describe() const override {
    return {"ranks", "Which ranks differ from their peers, and by which sites", "logs/"};
  }

  void add_flags(flag_list& flags) override {
    flags.count("--group-size", options.group_size, 1,
                "Peers are runs of N ranks; default: found by their memory");
    flags.count("--group-stride", options.group_stride, 1, "Peers are N ranks apart").excludes =
        "--group-size";
    flags.add("--min-excess", "SHARE|SIZE",
              "Like 1% or 64MiB; default: 3%, and 6% for rank 0 or for holding less",
              [this](auto const& text) { options.min_excess = parse_margin(text); });
    flags.by(options.rows);
    flags.top(top);
  }

  outcome run(request& call) override {
    options.rows.top = call.length(top, 4);
    options.rows.folds_layers = call.form == "text";
    auto found = ranks(call.input, options);
    std::vector inputs{found.input};
    return outcome_of_comparison(call, std::move(inputs), std::move(found));
  }
};

template std::unique_ptr<command> make<ranks_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

ranks_result ranks(job const& input, ranks_options const& options) {
  if (options.group_size > 0 && options.group_stride > 0) {
    throw usage_error{"peers have a group size or a stride, not both"};
  }
  memory_watch const watch{input};
  return compare_ranks(summaries_of(input, options.rows), options);
}

}  // namespace memprof
