#pragma once

#include <optional>
#include <string>
#include <variant>

#include "memprof/memprof.hpp"

namespace memprof::cli {

struct devices_options {};

using question = std::variant<analyze_options, live_options, timeline_options, blocks_options,
                              sites_options, export_options, bench_options, devices_options>;

/// What the arguments ask for.
struct request {
  cli::question question;
  job input;
  output_format format = output_format::text;
  std::string output;
  bool strict = false;
  bool quiet = false;
};

/// Empty if the arguments asked for help or the version, which is then printed.
/// @throws usage_error
std::optional<request> parse(std::vector<std::string> arguments);

}  // namespace memprof::cli
