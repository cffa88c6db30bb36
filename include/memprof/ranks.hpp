#pragma once

#include <ostream>

#include "memprof/comparison.hpp"
#include "memprof/conclusions.hpp"

namespace memprof {

struct ranks_options {
  breakdown rows{};
  /// Either takes the place of finding peers by their memory; 0 leaves it unset.
  std::size_t group_size = 0;    ///< Peers are runs of this many ranks.
  std::size_t group_stride = 0;  ///< Peers are this many ranks apart.
  /// The least difference from the peers' peak that counts. By default 3%, and 6% for the first
  /// rank and for holding less.
  std::optional<margin> min_excess{};
};

/// A device of the job: usually the GPU of one rank.
struct ranked_pool : pool_origin {
  std::size_t group = 0;
  std::int64_t peak_bytes = 0;
  std::int64_t excess_bytes = 0;  ///< Over the usual peak of its group.
  std::optional<std::int64_t> headroom_bytes;
  std::string plan_of{};  ///< As `pool_summary::plan_of`.
};

struct site_excess {
  std::string site;
  row_kind kind = row_kind::site;
  std::int64_t bytes = 0;
  std::int64_t peer_bytes = 0;

  std::int64_t excess_bytes() const { return bytes - peer_bytes; }
};

struct outlier {
  std::size_t pool = 0;            ///< An index into `ranks_result::pools`.
  std::vector<site_excess> sites;  ///< They sum to its excess; what explains most comes first.
  std::optional<category_row> by_category{};  ///< The one that explains most, and its excess.
};

/// Devices that do the same work, such as those of a pipeline stage.
struct rank_group {
  std::string format;
  std::vector<std::size_t> pools;  ///< Indices into `ranks_result::pools`.
  std::int64_t usual_peak_bytes = 0;
  std::int64_t noise_bytes = 0;  ///< How far from that a peak may lie by chance.
  /// The site in which it differs most from the group before it, in the same format.
  std::optional<site_excess> set_apart_by;
};

/// Memory that a rank holds on the device of another.
struct guest_pool : pool_origin {
  std::int64_t peak_bytes = 0;
  std::string site;  ///< What holds the most.
};

struct ranks_result {
  input_report input;
  std::vector<ranked_pool> pools;  ///< By format, then rank.
  std::vector<rank_group> groups;
  std::vector<outlier> outliers;  ///< Largest excess first.
  std::vector<caveat> caveats;
  std::vector<guest_pool> guests{};  ///< Largest first. They are not among `pools`.
};

/// Which ranks differ from their peers at the peak, and by which sites.
ranks_result ranks(job const& input, ranks_options const& options = {});

conclusions conclude(ranks_result const& answer);
void write(std::ostream& out, ranks_result const& answer, output_format format);

}  // namespace memprof
