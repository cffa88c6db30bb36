#include "memprof/viewers.hpp"
#include "questions/answers.hpp"
#include "questions/listings/fields.hpp"
#include "questions/listings/text.hpp"
#include "replay/curves/samples.hpp"

namespace memprof::questions {

using namespace jobs;

class timeline_command final : public command {
 public:
  description describe() const override {
    return {.name = "timeline",
            .about = "Live bytes over time; the peak is always among the samples",
            .example = "run.xplane.pb --samples 500 --format csv -o memory.csv",
            .picture = "svg"};
  }

  void add_flags(flag_list& flags) override {
    flags.sampling(_samples, "At most this many; default: 30 in text, else 1000");
    flags.size("--min-size", _options.min_bytes, "Leave out smaller events, also of the levels");
    flags.choice("--curve", _options.which,
                 {"allocated", "reserved", "peak-allocated", "peak-reserved"},
                 "Default: allocated");
  }

  outcome run(request& call) override {
    _options.samples = call.length(_samples, 30, _options.samples);
    if (call.form != "svg") return outcome_of(call, timeline(call.input, _options));
    return {.inputs = {export_for_viewer(call.input, call.output,
                                         {.to = viewer_format::svg, .timeline = _options})},
            .reports = outcome::report::losses};
  }

 private:
  timeline_options _options;
  std::optional<std::size_t> _samples;
};

template std::unique_ptr<command> make<timeline_command>();

}  // namespace memprof::questions

namespace memprof {

result<pool_timeline> timeline(job const& input, timeline_options const& options) {
  return questions::ask_each<pool_timeline>(
      input, [&](auto const& selected) { return replay::sample_timelines(selected, options); },
      "The file does not tell how much was reserved.");
}

void write(std::ostream& out, result<pool_timeline> const& answer, output_format format) {
  format == output_format::text ? questions::write_text(out, answer)
                                : questions::write_data(out, answer, format);
}

}  // namespace memprof
