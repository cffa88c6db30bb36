#include "cli/terminal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <utility>

#include "memprof/errors.hpp"
#include "memprof/text.hpp"

namespace memprof::cli {
namespace {

using clock = std::chrono::steady_clock;

constexpr std::string_view clear_line = "\r\033[K";

struct bar_state {
  bool is_shown = false;
  clock::time_point start = clock::now();
};

bar_state& bar() {
  static bar_state state;
  return state;
}

void clear_bar() {
  if (std::exchange(bar().is_shown, false)) std::cerr << clear_line;
}

bool is_terminal(std::string const& output) {
  if (output.empty() || output == "-") return isatty(STDOUT_FILENO) == 1;
  std::error_code absent;
  if (!std::filesystem::is_character_file(output, absent)) return false;
  int const device = open(output.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  if (device < 0) return false;
  bool const found = isatty(device) == 1;
  close(device);
  return found;
}

}  // namespace

void refuse_terminal(std::string const& output, std::string_view what) {
  if (!is_terminal(output)) return;
  throw usage_error{std::string{what} +
                    " is for a program to read, and the output is a terminal; give -o FILE"};
}

void tell(std::string_view message) {
  clear_bar();
  std::cerr << "memprof-gpu: " << printable(message) << '\n';
}

bool can_show_progress() {
  bar().start = clock::now();
  char const* const terminal =
      std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  return isatty(STDERR_FILENO) == 1 &&
         (terminal == nullptr || std::string_view{terminal} != "dumb");
}

void show_progress(progress const& state) {
  if (state.traces_done == state.traces) {
    clear_bar();
    bar().start = clock::now();  // A second pass may follow.
    return;
  }
  auto const seconds = std::chrono::duration<double>{clock::now() - bar().start}.count();
  if (seconds < 0.5) return;
  std::cerr << std::string{clear_line} + progress_line(state, seconds);
  bar().is_shown = true;
}

}  // namespace memprof::cli
