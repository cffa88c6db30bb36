#include "cli/terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <charconv>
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

std::string_view variable(char const* name) {
  char const* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any
  return value == nullptr ? "" : value;
}

bool takes_escapes(int descriptor) { return isatty(descriptor) == 1 && variable("TERM") != "dumb"; }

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

render::text_style style_for(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return {};
  render::text_style style{size.ws_col, takes_escapes(descriptor) && variable("NO_COLOR").empty()};
  auto const columns = variable("COLUMNS");
  std::from_chars(columns.begin(), columns.end(), style.columns);
  return style;
}

bool can_show_progress() {
  bar().start = clock::now();
  return takes_escapes(STDERR_FILENO);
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
