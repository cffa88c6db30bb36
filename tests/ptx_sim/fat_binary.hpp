#pragma once

#include <map>
#include <string_view>

#include "ptx_sim/parser.hpp"

namespace ptx_sim {

/// The device code that nvcc embeds in one object file.
class fat_binary {
 public:
  /// Takes what the object passes to `__cudaRegisterFatBinary`.
  explicit fat_binary(void const* wrapper);

  /// The newest architecture, such as 75, that has PTX here and is not above `compute_capability`.
  /// Stops if there is none.
  int architecture_for(int compute_capability) const;

  /// The kernel of that name in the PTX that `architecture_for` picks.
  program const& kernel(std::string_view name, int compute_capability);

 private:
  std::map<int, std::string_view> _ptx;  ///< By architecture. Empty where it is compressed.
  std::map<int, ptx_module> _modules;
};

}  // namespace ptx_sim
