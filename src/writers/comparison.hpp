#pragma once

#include <iosfwd>

#include "memprof/check.hpp"
#include "memprof/ranks.hpp"
#include "writers/text_caveats.hpp"

namespace memprof::writers {

pool_namer namer_of(diff_result const& answer);

/// The sentences that the text opens with.
std::string headline(ranks_result const& answer);
std::string headline(diff_result const& answer);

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
