#pragma once

#include "analysis/whatif/script.hpp"

namespace memprof::analysis::whatif {

/// What a reader must know before acting on the figures of `answer`.
std::vector<std::string> caveats_of(model::trace const& trace, model::pool const& pool,
                                    script const& recorded, pool_whatif const& answer);

}  // namespace memprof::analysis::whatif
