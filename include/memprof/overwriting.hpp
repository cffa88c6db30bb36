#pragma once

#include <string>

#include "memprof/errors.hpp"
#include "memprof/options.hpp"

namespace memprof {

/// Which files count as input in a folder.
enum class input_kind : std::uint8_t {
  traces,         ///< Or its saved results, if it holds no trace.
  saved_results,  ///< As for `merge`.
};

/// Call it before `save`. `output` may be no file that `input` names, under any name or link, and
/// no input in its folders, whether or not a rank or a shard selects it.
/// @throws usage_error
void refuse_to_overwrite(job const& input, std::string const& output,
                         input_kind kind = input_kind::traces);

}  // namespace memprof
