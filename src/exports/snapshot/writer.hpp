#pragma once

#include <ostream>

#include "replay/selected_trace.hpp"

namespace memprof::exports::snapshot {

void write_snapshot(std::ostream& out, replay::selected_trace const& selected);

}  // namespace memprof::exports::snapshot
