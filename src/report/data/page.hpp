#pragma once

#include <span>
#include <string>

#include "memprof/diff.hpp"
#include "report/survey.hpp"

namespace memprof::page {

/// The page of one run; or of two, with their `changes`.
std::string page_of(std::span<run_survey const> runs, diff_result const* changes = nullptr);

/// The files in page/, joined by cmake/embed_page.cmake. It stops where the data goes.
std::string_view page_source();

}  // namespace memprof::page
