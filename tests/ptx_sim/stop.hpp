#pragma once

#include <fmt/core.h>

#include <string_view>

namespace ptx_sim {

/// Names a kernel in whatever `stop` prints on this thread while the scope lasts.
class kernel_scope {
 public:
  explicit kernel_scope(std::string_view mangled_name);
  kernel_scope(kernel_scope const&) = delete;
  kernel_scope& operator=(kernel_scope const&) = delete;
  ~kernel_scope();
};

[[noreturn, gnu::cold]] void vstop(fmt::string_view format, fmt::format_args arguments);

/// Prints one line and aborts: the fate of a detected bug and of anything not understood.
template <typename... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void stop(fmt::format_string<Arguments...> format,
                                                 Arguments... arguments) {
  vstop(format, fmt::make_format_args(arguments...));
}

}  // namespace ptx_sim
