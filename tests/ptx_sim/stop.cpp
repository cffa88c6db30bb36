#include "ptx_sim/stop.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

namespace ptx_sim {
namespace {

thread_local std::string_view current_kernel;

std::string demangle(std::string const& name) {
  std::unique_ptr<char, void (*)(void*)> const readable{
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free};
  return readable ? readable.get() : name;
}

}  // namespace

kernel_scope::kernel_scope(std::string_view mangled_name) { current_kernel = mangled_name; }

kernel_scope::~kernel_scope() { current_kernel = {}; }

void vstop(fmt::string_view format, fmt::format_args arguments) {
  std::string line = fmt::vformat(format, arguments);
  if (!current_kernel.empty()) {
    // CUB's kernel names run to kilobytes.
    line += fmt::format(", in kernel {:.300}", demangle(std::string{current_kernel}));
  }
  fmt::print(stderr, "ptx_sim: {}\n", line);
  std::abort();
}

}  // namespace ptx_sim
