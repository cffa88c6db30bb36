#pragma once

#include <map>
#include <string>

#include "memprof/options.hpp"

namespace memprof::test {

/// What every query and export says of the one file of `input`, errors included, by question.
/// The file's path is left out, so that the answers for two files compare.
std::map<std::string, std::string> all_answers(job const& input);

}  // namespace memprof::test
