#pragma once

#include "memprof/listings.hpp"

namespace memprof::questions {

void write_text(std::ostream& out, result<pool_live> const& answer);
void write_text(std::ostream& out, result<pool_timeline> const& answer);
void write_text(std::ostream& out, result<pool_blocks> const& answer);
void write_text(std::ostream& out, result<pool_sites> const& answer);

}  // namespace memprof::questions
