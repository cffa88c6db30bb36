#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace memprof::readers::xplane {

struct named_id {
  std::uint64_t id = 0;
  std::string_view name;
  std::string_view metadata;  ///< The whole entry, still encoded.
};

/// A plane with its lines still encoded. Name tables follow the lines, so they are fetched first.
struct plane {
  std::string_view name;
  std::vector<std::string_view> lines;
  std::vector<named_id> event_names;
  std::vector<named_id> stat_names;
};

/// What the outer levels of a file say.
struct space {
  std::optional<plane> host;    ///< Memory events are here, those of GPUs included.
  std::vector<plane> metadata;  ///< Compiled modules are here.
  std::string_view hostname;
  std::int64_t errors = 0;
  std::int64_t other_planes_with_memory = 0;
  /// False if TensorFlow would leave step ids as the file stores them.
  bool needs_step_ids = true;
};

/// @throws input_error if the file is cut
/// @throws protozero::exception if it is malformed
space outline(std::string_view bytes);

}  // namespace memprof::readers::xplane
