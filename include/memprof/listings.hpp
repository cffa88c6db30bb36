#pragma once

#include <ostream>

#include "memprof/results.hpp"

// Questions whose answer is a plain list. docs/output.md describes each field.

namespace memprof {

struct pool_live {
  std::string name;
  std::optional<std::int64_t> time_ns;  ///< Of the last event before the moment.
  std::int64_t live_bytes = 0;
  std::int64_t unknown_origin_bytes = 0;
  std::vector<site_row> sites;
  std::optional<block_list> listed;
  std::optional<category> only{};          ///< If set, all figures are of this category.
  std::optional<purpose_split> purpose{};  ///< Set if the question is about categories.
};

/// What was live at one moment.
result<pool_live> live(job const& input, live_options const& options = {});
void write(std::ostream& out, result<pool_live> const& answer, output_format format);

struct pool_timeline {
  std::string name;
  std::vector<sample> samples;
};

/// Live bytes over time. Sampling keeps the highest point of each box, and so the peak.
result<pool_timeline> timeline(job const& input, timeline_options const& options = {});
void write(std::ostream& out, result<pool_timeline> const& answer, output_format format);

struct pool_blocks {
  std::string name;
  block_list listed;
};

/// Allocations paired with their frees.
result<pool_blocks> blocks(job const& input, blocks_options const& options = {});
void write(std::ostream& out, result<pool_blocks> const& answer, output_format format);

struct flow_row {
  std::string site;
  row_kind kind = row_kind::site;
  std::int64_t allocs = 0;
  std::int64_t frees = 0;
  std::int64_t allocated_bytes = 0;
  std::int64_t freed_bytes = 0;

  std::int64_t net_bytes() const { return allocated_bytes - freed_bytes; }
};

struct pool_sites {
  std::string name;
  std::vector<flow_row> sites;
};

/// Allocations, frees and net growth by site.
result<pool_sites> sites(job const& input, sites_options const& options = {});
void write(std::ostream& out, result<pool_sites> const& answer, output_format format);

}  // namespace memprof
