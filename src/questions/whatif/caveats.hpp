#pragma once

#include "questions/whatif/call_log.hpp"

namespace memprof::questions::whatif {

/// What a reader must know before acting on the figures of `answer`.
std::vector<std::string> caveats_of(model::trace const& trace, model::pool const& pool,
                                    call_log const& recorded, pool_whatif const& answer);

}  // namespace memprof::questions::whatif
