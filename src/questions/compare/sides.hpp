#pragma once

#include "questions/analyze/parts.hpp"
#include "questions/answers.hpp"

namespace memprof::questions {

/// The summaries of the old run and of the new.
/// @throws usage_error if saved results were made with different options
std::pair<summaries, summaries> both_sides(job const& old_run, job const& new_run,
                                           breakdown const& rows);

/// For a side of a comparison, whose options `expect_like_options` then looks at with the other's.
job as_one_side(job run);

/// For a question that would otherwise have nothing to show of a JAX trace from a CPU.
inline job or_plans(job run) {
  run.without_events = fallback_plans::all;
  return run;
}

/// A saved result brings its own options, which the other side of a comparison must share. Only
/// the caller may ask for different ones.
/// @throws usage_error
void expect_like_options(job const& old_run, result<pool_summary> const& before, job const& new_run,
                         result<pool_summary> const& after, breakdown const& rows);

/// CSV has no place for the caveats of an answer, so they become notes.
template <typename Answer>
outcome outcome_of_comparison(request const& call, std::vector<input_report> inputs,
                              Answer answer) {
  std::vector<std::string> notes;
  if (call.form == "csv") {
    for (auto const& doubt : answer.caveats) notes.push_back(caveat_text(doubt));
  }
  auto made = outcome_with(std::move(inputs), std::move(answer));
  made.notes = std::move(notes);
  return made;
}

}  // namespace memprof::questions
