#include "questions/compare/ranks/fields.hpp"
#include "questions/compare/ranks/outliers.hpp"
#include "questions/compare/ranks/text.hpp"
#include "questions/compare/sides.hpp"
#include "questions/saved/summaries.hpp"

namespace memprof::questions {

using namespace jobs;
using namespace render;

class ranks_command final : public command {
 public:
  description describe() const override {
    return {"ranks", "Which ranks differ from their peers, and by which sites", "logs/"};
  }

  void add_flags(flag_list& flags) override {
    flags.count("--group-size", _options.group_size, 1,
                "Peers are runs of N ranks; default: found by their memory");
    flags.count("--group-stride", _options.group_stride, 1, "Peers are N ranks apart").excludes =
        "--group-size";
    flags.add("--min-excess", "SHARE|SIZE",
              "Like 1% or 64MiB; default: 3%, and 6% for rank 0 or for holding less",
              [this](auto const& text) { _options.min_excess = parse_margin(text); });
    flags.by(_options.rows.by);
    flags.top(_top);
  }

  outcome run(request& call) override {
    _options.rows.top = call.length(_top, 4);
    auto found = ranks(call.input, _options);
    std::vector inputs{found.input};
    return outcome_of_comparison(call, std::move(inputs), std::move(found));
  }

  void add_classes(python_classes& classes) const override { classes.add<ranks_result>(); }

 private:
  ranks_options _options;
  std::optional<std::size_t> _top;
};

template std::unique_ptr<command> make<ranks_command>();

}  // namespace memprof::questions

namespace memprof {

ranks_result ranks(job const& input, ranks_options const& options) {
  if (options.group_size > 0 && options.group_stride > 0) {
    throw usage_error{"peers have a group size or a stride, not both"};
  }
  memory_watch const watch{input};
  return questions::compare_ranks(questions::summaries_of(input, options.rows.by), options);
}

void write(std::ostream& out, ranks_result const& answer, output_format format) {
  format == output_format::text ? questions::write_text(out, answer)
                                : questions::write_data(out, answer, format);
}

}  // namespace memprof
