#pragma once

#include <string>
#include <vector>

#include "memprof/results.hpp"
#include "readers/formats.hpp"

// Summaries by hand, for the questions that need no trace.

namespace memprof::test {

inline constexpr std::int64_t mib = std::int64_t{1} << 20;

inline site_row held(std::string site, std::int64_t bytes, std::int64_t blocks = 1) {
  return {std::move(site), row_kind::site, bytes, blocks};
}

inline pool_summary pool_of(std::string name, std::vector<site_row> sites) {
  pool_summary pool;
  pool.kind = readers::kind_of_pool("snapshot", name);
  pool.name = std::move(name);
  pool.allocs = 1000;
  for (auto const& row : sites) pool.peak_bytes += row.bytes;
  pool.at_peak = std::move(sites);
  return pool;
}

inline trace_result<pool_summary> trace_of(std::optional<std::int64_t> rank,
                                           std::vector<pool_summary> pools) {
  trace_result<pool_summary> trace;
  trace.path = rank ? "rank" + std::to_string(*rank) : "trace";
  trace.format = "snapshot";
  trace.rank = rank;
  trace.pools = std::move(pools);
  return trace;
}

/// One rank for each of `peaks`, on the GPUs of its node in turn.
inline result<pool_summary> job_holding(std::vector<std::vector<site_row>> const& peaks) {
  result<pool_summary> job;
  for (std::int64_t rank = 0; auto const& sites : peaks) {
    job.traces.push_back(trace_of(rank, {pool_of("cuda:" + std::to_string(rank % 8), sites)}));
    ++rank;
  }
  return job;
}

}  // namespace memprof::test
