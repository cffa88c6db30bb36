#include <filesystem>
#include <iostream>

#include "cli/command_line.hpp"

namespace memprof::cli {
namespace {

enum exit_code : std::uint8_t {
  answered = 0,
  check_failed = 1,
  bad_usage = 2,
  bad_input = 3,
  run_failed = 4
};

void tell(std::string_view message) { std::cerr << "memprof-gpu: " << printable(message) << '\n'; }

/// Answers one request, and keeps track of the exit code.
class command {
 public:
  explicit command(request asked) : _asked{std::move(asked)} {
    if (!_asked.quiet) _asked.input.on_note = tell;
  }

  exit_code run() {
    std::visit([this](auto const& options) { answer(options); }, _asked.question);
    return _code;
  }

 private:
  void answer(analyze_options const& options) { report(analyze(_asked.input, options)); }
  void answer(live_options const& options) { report(live(_asked.input, options)); }
  void answer(timeline_options const& options) { report(timeline(_asked.input, options)); }
  void answer(blocks_options const& options) { report(blocks(_asked.input, options)); }
  void answer(sites_options const& options) { report(sites(_asked.input, options)); }
  void answer(bench_options const& options) { print(bench(_asked.input, options)); }
  void answer(devices_options /*none*/) { print(devices()); }

  void answer(export_options const& options) {
    auto const exported = export_trace(_asked.input, options);
    review(exported.trace, false);
    if (exported.trace.status == trace_status::failed) return;
    save(_asked.output, [&](std::ostream& out) { out << exported.document; });
  }

  template <typename Pool>
  void report(result<Pool> const& found) {
    bool any_read = false;
    for (auto const& trace : found.traces) {
      review(trace, _asked.format != output_format::csv);
      any_read = any_read || trace.status != trace_status::failed;
    }
    // An earlier result is worth more than a list of failures.
    if (any_read || !std::filesystem::is_regular_file(_asked.output)) print(found);
  }

  void print(auto const& found) const {
    save(_asked.output, [&](std::ostream& out) { write(out, found, _asked.format); });
  }

  /// Reports a failure, and whatever else the output itself has no place for.
  void review(trace_info const& trace, bool output_shows_problems) {
    std::error_code absent;
    if (std::filesystem::equivalent(trace.path, _asked.output, absent)) {
      throw usage_error{"-o would overwrite the input " + trace.path};
    }
    if (trace.status == trace_status::failed) {
      tell(trace.error);
      _code = bad_input;
    } else if (trace.status == trace_status::partial && _asked.strict) {
      tell(trace.path + ": memory events were lost, and --strict is set");
      _code = bad_input;
    }
    if (output_shows_problems || _asked.quiet) return;
    if (!trace.remark.empty()) tell(trace.path + ": " + trace.remark);
    for (auto const& [name, meaning, count] : trace.problems) {
      tell(trace.path + ": " + std::string{name} + " (" + std::to_string(count) +
           "): " + std::string{meaning});
    }
  }

  request _asked;
  exit_code _code = answered;
};

exit_code run(std::vector<std::string> arguments) {
  auto const fail = [](std::string_view message, exit_code code) {
    tell(message);
    return code;
  };
  try {
    auto asked = parse(std::move(arguments));
    return asked ? command{std::move(*asked)}.run() : answered;
  } catch (usage_error const& failure) {
    return fail(std::string{failure.what()} + " (see --help)", bad_usage);
  } catch (input_error const& failure) {
    return fail(failure.what(), bad_input);
  } catch (verify_error const& failure) {
    return fail(failure.what(), check_failed);
  } catch (std::bad_alloc const&) {
    return fail("this machine ran out of memory", run_failed);
  } catch (std::exception const& failure) {
    return fail(failure.what(), run_failed);
  }
}

}  // namespace
}  // namespace memprof::cli

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  return memprof::cli::run({argv + 1, argv + argc});
}
