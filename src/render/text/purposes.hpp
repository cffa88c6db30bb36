#pragma once

#include "memprof/purpose.hpp"

#include <ostream>
#include <span>
#include <string>

namespace memprof::render {

/// `in the backward pass`; empty if the phase is unknown.
std::string_view in_phase(phase during);

/// Its name, as a sentence would have it.
std::string_view noun_of(category what);

/// Whether enough of it is known to be worth showing.
bool tells_much(std::optional<purpose_split> const& split);

/// `45.0% activations, 23.1% optimizer and 11.6% parameters`: the largest few.
std::string name_shares(purpose_split const& split);

/// No remedy can bring the peak below that of a phase that it leaves alone.
void print_other_phases(std::ostream& out, std::span<phase_peak const> phases, phase of_peak);

void print_categories(std::ostream& out, purpose_split const& split);

/// The categories, and their notes.
void print_purposes(std::ostream& out, purpose_split const& split);

/// How the categories were found, and why some bytes have none.
void print_purpose_notes(std::ostream& out, purpose_split const& split);

/// If they are a good part of `total`.
void print_older_blocks(std::ostream& out, purpose_split const& split, std::int64_t total);

}  // namespace memprof::render
