#pragma once

#include <iosfwd>

#include "memprof/check.hpp"
#include "memprof/ranks.hpp"

namespace memprof::writers {

void write_text(std::ostream& out, ranks_result const& answer);
void write_text(std::ostream& out, diff_result const& answer);
void write_text(std::ostream& out, check_result const& answer);

void write_json(std::ostream& out, ranks_result const& answer);
void write_json(std::ostream& out, diff_result const& answer);
void write_json(std::ostream& out, check_result const& answer);

void write_csv(std::ostream& out, ranks_result const& answer);
void write_csv(std::ostream& out, diff_result const& answer);
void write_csv(std::ostream& out, check_result const& answer);

}  // namespace memprof::writers
