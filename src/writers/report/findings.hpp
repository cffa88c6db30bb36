#pragma once

#include <string>
#include <vector>

#include "analysis/report/survey.hpp"

namespace memprof::writers::report {

enum class tone : std::uint8_t { alarm, warning, plain, fine };

/// One thing that a reader should know, in words.
struct finding {
  tone how = tone::plain;
  std::string title;
  std::string text;
  std::vector<std::string> details{};
  std::vector<pool_origin> pools{};  ///< Where to look.
};

/// The most pressing first.
std::vector<finding> findings_of(analysis::report::run_survey const& run);
std::vector<finding> findings_of(diff_result const& changes);

}  // namespace memprof::writers::report
