#include "cli/invocation.hpp"

#include <iostream>

namespace memprof::cli {

void tell(std::string_view message) { std::cerr << "memprof-gpu: " << printable(message) << '\n'; }

void invocation::note(std::string_view message) const {
  if (!_quiet) tell(message);
}

void invocation::add_output_flags(flag_list& flags) {
  flags.text("-o,--output", "FILE", _output, "Write here, not to standard output");
  flags.on("-q,--quiet", _quiet, "Print no notes, only errors");
}

void invocation::add_format_flag(flag_list& flags) {
  flags.choice(
      "--format", _format,
      {{"text", output_format::text}, {"json", output_format::json}, {"csv", output_format::csv}},
      "Default: text");
}

void invocation::add_job_flags(flag_list& flags, bool needs_path) {
  _input.on_note = [this](std::string_view message) { note(message); };
  flags.texts("PATH", "", _input.paths, "A trace, a folder to search, or - for standard input")
      .required = needs_path;
  flags.texts("--pool", "NAME", _input.pools, "Only this pool; a glob works; repeatable");
  flags.texts("--module", "NAME", _input.modules,
              "JAX and XLA: this compiled module's plan, not the allocator; a glob works");
  flags.texts("--framework-path", "GLOB", _input.framework_paths,
              "Never blame code in these files; repeatable");
  flags.on("--gpu-only", _input.gpu_pools_only, "Only the pools on a GPU");
  flags.on("--strict", _strict, "Exit with 3 if any memory event was lost");
  add_graph_flags(flags, _input.graph);

  auto const engine = [](flag& added) { added.group = "Engine (never changes an answer)"; };
  engine(flags.choice("--backend", _input.backend,
                      {{"auto", backend_choice::automatic},
                       {"cpu", backend_choice::cpu},
                       {"cuda", backend_choice::cuda}},
                      "Default: auto, which falls back to the CPU"));
  engine(flags.on("--verify", _input.verify, "Run both back ends, and compare"));
  engine(flags.count("--threads", _input.threads, 1, "Default: one for each core"));
  engine(flags.count("--chunk-events", _input.chunk_events, 1,
                     "Events that a back end holds at once"));
  engine(
      flags.count("--gpu-min-events", _input.gpu_min_events, 0, "Where auto starts to use a GPU"));
}

void invocation::report(export_result const& exported) {
  review(exported.trace, false);
  if (exported.trace.status == trace_status::failed) return;
  save(_output, [&](std::ostream& out) { out << exported.document; });
}

void invocation::save_tensorboard_logs() {
  if (_output.empty() || _output == "-") throw usage_error{"--to tensorboard needs -o FOLDER"};
  for (auto const& file : export_tensorboard(_input)) {
    review(file.trace, false);
    if (file.trace.status != trace_status::failed) save(_output, file);
  }
}

void invocation::review(trace_info const& trace, bool output_shows_problems) {
  std::error_code absent;
  if (std::filesystem::equivalent(trace.path, _output, absent)) {
    throw usage_error{"-o would overwrite the input " + trace.path};
  }
  if (std::filesystem::equivalent(_input.graph.run_metadata, _output, absent)) {
    throw usage_error{"-o would overwrite the input " + _output};
  }
  if (trace.status == trace_status::failed) {
    tell(trace.error);
    _outcome = bad_input;
  } else if (trace.status == trace_status::partial && _strict) {
    tell(trace.path + ": memory events were lost, and --strict is set");
    _outcome = bad_input;
  }
  if (output_shows_problems) return;
  if (!trace.remark.empty()) note(trace.path + ": " + trace.remark);
  for (auto const& [name, meaning, count] : trace.problems) {
    note(trace.path + ": " + std::string{name} + " (" + std::to_string(count) +
         "): " + std::string{meaning});
  }
}

}  // namespace memprof::cli
