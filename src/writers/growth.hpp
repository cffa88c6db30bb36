#pragma once

#include <iosfwd>

#include "memprof/growth.hpp"

namespace memprof::writers {

/// The sentence that the text opens with, and the pool that it speaks of.
struct growth_headline {
  trace_info const* trace = nullptr;
  pool_growth const* pool = nullptr;  ///< Null if the answer has none.
  std::string text{};
};

growth_headline headline(result<pool_growth> const& answer);

void write_text(std::ostream& out, result<pool_growth> const& answer, std::size_t top);
void write_json(std::ostream& out, result<pool_growth> const& answer);
void write_csv(std::ostream& out, result<pool_growth> const& answer);

}  // namespace memprof::writers
