#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <filesystem>

namespace memprof::cli {
namespace {

template <typename Enum>
using choices = std::vector<std::pair<std::string, Enum>>;

/// Adds an option whose text `take` turns into a value.
template <typename Take>
CLI::Option* add_parsed(CLI::App& command, std::string const& flag, std::string const& type,
                        std::string const& help, Take take) {
  auto const named = [flag, take](std::string const& text) {
    try {
      take(text);
    } catch (usage_error const& failure) {
      throw usage_error{flag + ": " + failure.what()};
    }
  };
  return command.add_option_function<std::string>(flag, named, help)->type_name(type);
}

template <typename Enum>
CLI::Option* add_choice(CLI::App& command, std::string const& flag, Enum& target,
                        choices<Enum> const& known, std::string const& help) {
  std::string names;
  for (auto const& [name, value] : known) names += (names.empty() ? "" : "|") + name;
  return add_parsed(command, flag, names, help, [&target, known, names](std::string const& text) {
    auto const found = std::ranges::find(known, text, &choices<Enum>::value_type::first);
    if (found == known.end()) throw usage_error{"'" + text + "' is not one of " + names};
    target = found->second;
  });
}

template <typename Target>
CLI::Option* add_count(CLI::App& command, std::string const& flag, Target& target, int least,
                       std::string const& help) {
  return add_parsed(command, flag, "N", help, [&target, least](std::string_view text) {
    std::int64_t count = 0;
    auto const [end, failure] = std::from_chars(text.begin(), text.end(), count);
    if (failure != std::errc{} || end != text.end() || count < least) {
      throw usage_error{"'" + std::string{text} + "' is not a whole number from " +
                        std::to_string(least) + " up"};
    }
    target = static_cast<std::size_t>(count);
  });
}

class parser {
 public:
  parser() {
    _app.set_version_flag("--version", "memprof-gpu " + std::string{version()});
    _app.footer(
        "`memprof-gpu PATH...` means analyze; `memprof-gpu COMMAND --help` explains a command.\n"
        "Exit codes: 0 answered, 1 --verify failed, 2 usage, 3 unreadable input, 4 output or GPU "
        "failed.");
    _app.require_subcommand(1);
    _app.get_formatter()->column_width(34);
    add_analyze();
    add_live();
    add_timeline();
    add_blocks();
    add_sites();
    add_export();
    add_bench();
    add_format(add_command("devices", "What hardware was found", "", _devices));
  }

  std::optional<request> parse(std::vector<std::string> arguments) {
    if (arguments.empty()) throw usage_error{"no path or command was given"};
    if (!names_a_command(arguments)) arguments.insert(arguments.begin(), "analyze");
    std::ranges::reverse(arguments);
    try {
      _app.parse(arguments);
    } catch (CLI::Success const& done) {
      _app.exit(done);
      return std::nullopt;
    } catch (CLI::ParseError const& failure) {
      throw usage_error{failure.what()};
    }
    return _request;
  }

 private:
  /// Also moves a command that follows some flags to the front.
  bool names_a_command(std::vector<std::string>& arguments) {
    auto const& first = arguments.front();
    if (first == "-h" || first == "--help" || first == "--version") return true;
    auto const is_command = [&](std::string const& word) {
      return !_app.get_subcommands([&](CLI::App* each) { return each->get_name() == word; })
                  .empty();
    };
    if (is_command(first)) return true;
    if (!first.starts_with('-')) return false;
    auto const found = std::ranges::find_if(arguments, is_command);
    if (found == arguments.end() || std::filesystem::exists(*found)) return false;
    std::rotate(arguments.begin(), found, found + 1);
    return true;
  }

  /// Text is for people, so it is shorter by default than data.
  std::size_t for_text_or_data(std::optional<std::size_t> given, std::size_t text,
                               std::size_t data) const {
    return given.value_or(_request.format == output_format::text ? text : data);
  }

  template <typename Options>
  CLI::App& add_command(
      std::string const& name, std::string const& about, std::string const& example,
      Options const& options, std::function<void()> const& complete = [] {}) {
    auto& command = *_app.add_subcommand(name, about);
    command.footer("Example:\n  memprof-gpu " + name + (example.empty() ? "" : " ") + example);
    command.callback([this, &options, complete] {
      complete();
      _request.question = options;
    });
    command.add_option("-o,--output", _request.output, "Write to this file, not standard output")
        ->type_name("FILE");
    command.add_flag("-q,--quiet", _request.quiet, "Print no notes, only errors");
    return command;
  }

  void add_format(CLI::App& command) {
    add_choice(
        command, "--format", _request.format,
        {{"text", output_format::text}, {"json", output_format::json}, {"csv", output_format::csv}},
        "Default: text");
  }

  CLI::Option* add_job(CLI::App& command) {
    auto& input = _request.input;
    command.add_option("--pool", input.pools, "Only this pool; a glob works; repeatable")
        ->type_name("NAME")
        ->allow_extra_args(false);
    command.add_flag("--strict", _request.strict, "Exit with 3 if any memory event was lost");
    std::string const engine = "Engine (never changes an answer)";
    add_choice(command, "--backend", input.backend,
               {{"auto", backend_choice::automatic},
                {"cpu", backend_choice::cpu},
                {"cuda", backend_choice::cuda}},
               "Default: auto, which falls back to the CPU")
        ->group(engine);
    command.add_flag("--verify", input.verify, "Run both back ends, and compare")->group(engine);
    add_count(command, "--threads", input.threads, 1, "Default: one for each core")->group(engine);
    add_count(command, "--chunk-events", input.chunk_events, 1,
              "Events that a back end holds at once")
        ->group(engine);
    add_count(command, "--gpu-min-events", input.gpu_min_events, 0,
              "Where auto starts to use a GPU")
        ->group(engine);
    return command
        .add_option("PATH", input.paths, "A trace, a folder to search, or - for standard input")
        ->type_name("");
  }

  void add_query(CLI::App& command) {
    add_format(command);
    add_job(command)->required();
  }

  void add_top(CLI::App& command) {
    add_count(command, "--top", _top, 0, "Rows to show; 0 for all (the default in JSON and CSV)");
  }

  void add_breakdown(CLI::App& command, breakdown& rows) {
    add_choice(command, "--by", rows.by,
               {{"site", grouping::site},
                {"stack", grouping::stack},
                {"op", grouping::op},
                {"file", grouping::file},
                {"shape", grouping::shape},
                {"step", grouping::step}},
               "What a row is; default: site");
    add_top(command);
  }

  static void add_window(CLI::App& command, time_window& window) {
    add_parsed(command, "--from", "TIME", "12.5ms from the start, or a time_ns from the output",
               [&window](std::string const& text) { window.from = parse_time(text); });
    add_parsed(command, "--until", "TIME", "Likewise; both ends are included",
               [&window](std::string const& text) { window.until = parse_time(text); });
  }

  void add_sampling(CLI::App& command, std::string const& help) {
    auto* const samples = add_count(command, "--samples", _samples, 1, help);
    command.add_flag_callback("--all", [this] { _samples = 0; }, "Every event")->excludes(samples);
  }

  void add_analyze() {
    auto& command =
        add_command("analyze", "Each pool's peak, and what holds it", "logs/ --by shape --top 5",
                    _analyze, [this] { _analyze.rows.top = for_text_or_data(_top, 10, 0); });
    add_breakdown(command, _analyze.rows);
    add_query(command);
  }

  void add_live() {
    auto& command =
        add_command("live", "What was live at one moment", "run.xplane.pb --at 12.5ms --blocks",
                    _live, [this] { _live.rows.top = for_text_or_data(_top, 20, 0); });
    add_parsed(command, "--at", "peak|oom|end|TIME",
               "Default: peak. TIME is like 12.5ms, or a time_ns", [this](std::string const& text) {
                 using moment = live_options::moment;
                 _live.at = moment::time;
                 if (text == "peak") _live.at = moment::peak;
                 if (text == "oom") _live.at = moment::oom;
                 if (text == "end") _live.at = moment::end;
                 if (_live.at == moment::time) _live.time = parse_time(text);
               });
    command.add_flag("--blocks", _live.list_blocks, "Block by block, not grouped");
    add_breakdown(command, _live.rows);
    add_query(command);
  }

  void add_timeline() {
    auto& command =
        add_command("timeline", "Live bytes over time; the peak is always among the samples",
                    "run.xplane.pb --samples 500 --format csv -o memory.csv", _timeline,
                    [this] { _timeline.samples = for_text_or_data(_samples, 30, 1000); });
    add_sampling(command, "At most this many; default: 30 in text, else 1000");
    add_query(command);
  }

  void add_blocks() {
    auto& command = add_command("blocks", "Allocations paired with their frees",
                                "run.xplane.pb --min-size 1MiB --name MatMul --sort lifetime",
                                _blocks, [this] { _blocks.top = for_text_or_data(_top, 20, 0); });
    using order = blocks_options::order;
    add_choice(command, "--sort", _blocks.sort,
               {{"size", order::size}, {"time", order::time}, {"lifetime", order::lifetime}},
               "Default: size");
    add_parsed(command, "--min-size", "SIZE", "Like 4096, 512KiB or 1.5GB",
               [this](std::string const& text) { _blocks.min_bytes = parse_size(text); });
    add_parsed(command, "--max-size", "SIZE", "Likewise",
               [this](std::string const& text) { _blocks.max_bytes = parse_size(text); });
    command.add_option("--name", _blocks.name, "Only sites or operators that contain this");
    add_window(command, _blocks.window);
    add_top(command);
    add_query(command);
  }

  void add_sites() {
    auto& command = add_command("sites", "Allocations, frees and net growth by site",
                                "run.xplane.pb --by op --from 2ms", _sites,
                                [this] { _sites.rows.top = for_text_or_data(_top, 20, 0); });
    add_breakdown(command, _sites.rows);
    add_window(command, _sites.window);
    add_query(command);
  }

  void add_export() {
    auto& command = add_command("export", "One trace in another tool's format",
                                "run.xplane.pb --to xprof -o memory_profile.json", _export,
                                [this] { _export.samples = _samples.value_or(_export.samples); });
    add_choice(command, "--to", _export.to, {{"xprof", export_format::xprof}},
               "TensorFlow's memory profile, as JSON")
        ->required();
    add_sampling(command, "Points in the timeline; default: 1000");
    add_job(command)->required();
  }

  void add_bench() {
    auto& command =
        add_command("bench", "Time each stage on the CPU and on CUDA", "--events 5000000", _bench);
    add_count(command, "--events", _bench.events, 1,
              "To generate if there is no PATH; default: 20000000");
    add_count(command, "--runs", _bench.runs, 1, "The fastest counts; default: 3");
    add_format(command);
    add_job(command);
  }

  CLI::App _app{"Where accelerator memory went: the peak, what held it, and when.", "memprof-gpu"};
  request _request;
  std::optional<std::size_t> _top;
  std::optional<std::size_t> _samples;
  analyze_options _analyze;
  live_options _live;
  timeline_options _timeline;
  blocks_options _blocks;
  sites_options _sites;
  export_options _export;
  bench_options _bench;
  devices_options _devices;
};

}  // namespace

std::optional<request> parse(std::vector<std::string> arguments) {
  return parser{}.parse(std::move(arguments));
}

}  // namespace memprof::cli
