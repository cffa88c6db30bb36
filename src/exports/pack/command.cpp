#include "memprof/pack.hpp"
#include "questions/answers.hpp"

namespace memprof::questions {

struct pack_command final : command {
  description describe() const override {
    return {.name = "pack",
            .about = "Parse once, into a file that every command reads much faster",
            .example = "run.xplane.pb -o run.mempack",
            .has_formats = false};
  }

  void adjust_flags(flag_list& flags) const override {
    auto& output = flags["-o,--output"];
    output.help = "The pack; or, for a folder of traces, a folder";
    output.required = true;
    flags["--strict"].help = "Exit with 3 if any memory event was lost";
    flags["--shard"].help = "Only part I, from 0, of the files; all parts can share a folder";
    // Help leaves these out. Whoever gives one that narrows a trace is told where it belongs.
    for (auto const* name : {"--step", "--from", "--until", "--pool", "--gpu-only", "--module",
                             "--capacity", "--framework-path", "--world-size", "--backend",
                             "--devices", "--verify", "--chunk-events", "--gpu-min-events"}) {
      flags[name].group.clear();
    }
  }

  std::string_view form(request const& /*call*/) const override { return "pack"; }

  outcome run(request& call) override {
    outcome made{.inputs = {{}}, .reports = outcome::report::losses};
    std::int64_t traces = 0;
    std::int64_t events = 0;
    auto const all = pack_traces(call.input, call.output);
    for (auto const& packed : all) {
      auto& trace = made.inputs.front().traces.emplace_back(packed.trace);
      // Every answer from the packs repeats these.
      if (all.size() > 1 && trace.status == trace_status::complete) trace.remark.clear();
      traces += packed.path.empty() ? 0 : 1;
      events += packed.events;
    }
    if (traces == 0) return made;
    made.notes = {fmt::format("packed {} events{}{}", events,
                              traces == 1 ? "" : fmt::format(" of {} traces", traces),
                              call.output == "-" ? "" : " into " + call.output)};
    return made;
  }
};

template std::unique_ptr<command> make<pack_command>();

}  // namespace memprof::questions
