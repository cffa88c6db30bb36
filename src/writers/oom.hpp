#pragma once

#include <iosfwd>

#include "memprof/oom.hpp"
#include "writers/fields.hpp"

namespace memprof::writers {

void write_text(std::ostream& out, result<pool_ooms> const& answer);
void write_json(std::ostream& out, result<pool_ooms> const& answer);
void write_csv(std::ostream& out, result<pool_ooms> const& answer);

inline std::string_view name_of(oom_verdict verdict) {
  return name_among(verdict, "fragmented", "awaiting_free", "private_pool", "full", "unknown");
}

}  // namespace memprof::writers
