#pragma once

#include "model/trace.hpp"

namespace memprof::readers {

/// For a reader that filled in times as nanoseconds from `base_ns`, each within the model's limit:
/// moves the base to the first event, and turns the times of events and spans into picoseconds.
/// @throws input_error if the events are too far apart for that
void rebase_from_nanoseconds(model::trace& trace);

}  // namespace memprof::readers
