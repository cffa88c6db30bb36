#pragma once

#include <optional>
#include <string_view>

#include "readers/json/tokens.hpp"

namespace memprof::readers {

/// The number in the name of PyTorch's step annotation, `ProfilerStep#12`.
inline std::optional<std::int64_t> profiler_step(std::string_view annotation) {
  constexpr std::string_view prefix = "ProfilerStep#";
  return annotation.starts_with(prefix) ? json::integer(annotation.substr(prefix.size()))
                                        : std::nullopt;
}

}  // namespace memprof::readers
