#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include "model/limits.hpp"

namespace memprof::readers::json {

/// For text that is parsed in one piece, where each value takes memory however short it is.
/// @throws input_error
inline void refuse_if_dense(std::string_view text) {
  constexpr std::size_t in_any_text = 1'000'000;
  if (text.size() <= in_any_text) return;
  auto const values =
      std::ranges::count_if(text, [](char c) { return c == ',' || c == ']' || c == '}'; });
  auto const& limit = model::limits::dense_values;
  if (std::cmp_greater(values, in_any_text + text.size() * limit.most() / 1000)) limit.refuse();
}

}  // namespace memprof::readers::json
