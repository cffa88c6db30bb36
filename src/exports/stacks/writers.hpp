#pragma once

#include <ostream>

#include "exports/stacks/stack_catalog.hpp"

namespace memprof::exports {

/// `names` are those of the catalog that `answer` was added to.
void write_pprof(std::ostream& out, result<pool_stacks> const& answer, model::symbols const& names);
void write_folded(std::ostream& out, result<pool_stacks> const& answer,
                  model::symbols const& names);

}  // namespace memprof::exports
