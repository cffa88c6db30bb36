#include "cli/commands.hpp"
#include "memprof/pack.hpp"

namespace memprof::cli {

void invocation::save_packs() {
  if (!_output.empty()) refuse_terminal(_output, "a pack");
  std::int64_t traces = 0;
  std::int64_t events = 0;
  auto const all = pack_traces(_input, _output);
  for (auto const& made : all) {
    // Of a job, only losses: every answer repeats the remarks and the repairs.
    if (all.size() == 1 || made.trace.status != trace_status::complete) review(made.trace, false);
    traces += made.path.empty() ? 0 : 1;
    events += made.events;
  }
  if (traces == 0) return;
  note("packed " + std::to_string(events) + " events" +
       (traces == 1 ? "" : " of " + std::to_string(traces) + " traces") +
       (_output == "-" ? "" : " into " + _output));
}

command pack_command(invocation& call) {
  command packer{"pack", "Parse once, into a file that every command reads much faster",
                 "run.xplane.pb -o run.mempack"};
  call.add_output_flags(packer.flags);
  call.add_job_flags(packer.flags);
  auto& output = packer.flags["-o,--output"];
  output.help = "The pack; or, for a folder of traces, a folder";
  output.required = true;
  packer.flags["--strict"].help = "Exit with 3 if any memory event was lost";
  packer.flags["--shard"].help = "Only part I, from 0, of the files; all parts can share a folder";
  // Help leaves these out. Whoever gives one that narrows a trace is told where it belongs.
  for (auto const* name : {"--step", "--from", "--until", "--pool", "--gpu-only", "--module",
                           "--capacity", "--framework-path", "--world-size", "--backend",
                           "--devices", "--verify", "--chunk-events", "--gpu-min-events"}) {
    packer.flags[name].group.clear();
  }
  packer.run = [&call] { call.save_packs(); };
  packer.form = [] { return "pack"; };
  return packer;
}

}  // namespace memprof::cli
