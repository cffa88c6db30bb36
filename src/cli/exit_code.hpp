#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace memprof::cli {

enum exit_code : std::uint8_t {
  answered = 0,
  check_failed = 1,
  bad_usage = 2,
  bad_input = 3,
  run_failed = 4
};

inline constexpr std::array<std::string_view, run_failed + 1> exit_meanings{
    "answered",
    "`check` failed, or `--verify` found a difference",
    "the command line makes no sense",
    "an input is unreadable or missing, `check` is inconclusive, or `--strict` met a loss",
    "the output, the requested back end or the machine failed",
};

}  // namespace memprof::cli
