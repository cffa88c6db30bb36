#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "model/limits.hpp"

namespace memprof::readers::json {

/// Counts the commas and closing brackets outside strings.
inline std::size_t count_values(std::string_view text) {
  std::size_t values = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    char const c = text[at];
    if (c == '\\') ++at;
    is_quoted = is_quoted != (c == '"');
    values += static_cast<std::size_t>(!is_quoted && (c == ',' || c == ']' || c == '}'));
  }
  return values;
}

/// For text that is parsed in one piece, where each value takes memory however short it is.
/// @throws input_error
inline void refuse_if_dense(std::string_view text) {
  constexpr std::size_t in_any_text = 1'000'000;
  if (text.size() <= in_any_text) return;
  auto const& limit = model::limits::dense_values;
  if (std::cmp_greater(count_values(text), in_any_text + text.size() * limit.most() / 1000)) {
    limit.refuse();
  }
}

}  // namespace memprof::readers::json
