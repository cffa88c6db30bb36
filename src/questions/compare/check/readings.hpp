#pragma once

#include <tuple>

#include "memprof/check.hpp"
#include "questions/analyze/parts.hpp"

// What the traces show of reserved bytes, a category or a leak, over all dumps of each device.

namespace memprof::questions {

/// The true figure lies between `least` and `most`.
struct reading {
  std::optional<std::int64_t> least{};
  std::optional<std::int64_t> most{};
  std::string remark{};  ///< Follows the figure; or, without one, says why there is none.
};

using device_key = std::tuple<std::string, std::optional<std::int64_t>, std::string, std::string>;
device_key key_of(pool_origin const& pool);

struct further_limit {
  limit_kind on;
  std::optional<category> purpose;
  std::int64_t bytes;
  std::map<device_key, reading> readings;
};

/// @throws usage_error if one needs the traces again, and `input` is a pipe or a saved result
void expect_traces_for(check_options const& options, job const& input);

/// `run` is what `analyze` says of `input`.
std::vector<further_limit> read_further_limits(check_options const& options, job input,
                                               summaries const& run);

}  // namespace memprof::questions
