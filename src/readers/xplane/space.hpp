#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "memprof/doubt.hpp"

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
  std::vector<std::string_view> stats;
};

/// Whether steps must be numbered, which depends on all planes of all records.
struct step_evidence {
  std::map<std::string, bool> plane_stores_ids;
  bool has_functional_loop = false;

  void add(step_evidence const& record);
  /// False if TensorFlow would leave step ids as the file stores them.
  bool needs_ids() const;
};

/// What the outer levels of a message say.
struct space {
  std::optional<plane> host;    ///< Memory events are here, those of GPUs included.
  std::vector<plane> metadata;  ///< Compiled modules are here.
  std::string_view hostname;
  std::int64_t start_ns = 0;  ///< When the session began, since the epoch; 0 if unknown.
  std::int64_t errors = 0;
  std::int64_t other_planes_with_memory = 0;
  std::int64_t busy_devices = 0;  ///< Planes of a GPU or a TPU that have lines.
  step_evidence steps;
  std::optional<early_end> ended_early;
};

/// Judges by the first bytes, which may stop anywhere.
bool starts_like_a_space(std::string_view head);

/// @throws input_error if the file is cut before the end of the host's plane
/// @throws protozero::exception if it is malformed
space outline(std::string_view bytes);

}  // namespace memprof::readers::xplane
