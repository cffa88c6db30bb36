#pragma once

#include <map>
#include <string_view>

#include "ptx_sim/program.hpp"

namespace ptx_sim {

/// The PTX of one translation unit. The text must outlive this and the programs it gives.
class ptx_module {
 public:
  /// Only finds where things start: most kernels in a module are never launched.
  explicit ptx_module(std::string_view text);

  /// The kernel of that name, parsed on first use. Stops on anything that it does not know.
  program const& kernel(std::string_view name);

 private:
  using text_index = std::map<std::string_view, std::string_view>;

  text_index _entries;           ///< From each kernel's name to the text after it.
  text_index _shared_variables;  ///< From a name to its declaration after `.shared`.
  std::map<std::string_view, program> _kernels;
};

}  // namespace ptx_sim
