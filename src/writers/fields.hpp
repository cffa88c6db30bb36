#pragma once

#include <fmt/format.h>

#include <array>

#include "memprof/plans.hpp"

// The flat fields of each record, named once for both JSON keys and CSV columns.
// `field(name, value)` is called for each, in order.

namespace memprof::writers {

inline std::optional<std::string_view> if_known(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional{text};
}

/// As text, because many JSON readers round large numbers.
inline std::optional<std::string> in_hexadecimal(std::optional<std::uint64_t> bits) {
  return bits ? std::optional{fmt::format("{:#x}", *bits)} : std::nullopt;
}

template <typename Enum, typename... Names>
std::string_view name_among(Enum value, Names... names) {
  return std::array{std::string_view{names}...}[static_cast<std::size_t>(value)];
}

inline std::string_view name_of(row_kind kind) {
  return name_among(kind, "site", "other", "unknown_origin");
}
inline std::string_view name_of(block_fate fate) {
  return name_among(fate, "freed", "still_live", "free_lost");
}
inline std::string_view name_of(doubt of_peak) {
  return name_among(of_peak, "", "lower_bound", "upper_bound", "either_way");
}
inline std::string_view name_of(trace_status status) {
  return name_among(status, "complete", "partial", "failed");
}

/// Where a record is from: the columns that lead each row of a CSV file.
struct origin {
  std::string_view path;
  std::optional<std::int64_t> rank;
  std::string_view status;
  std::string_view pool;
};

void for_each_field(origin const& from, auto field) {
  field("path", from.path);
  field("rank", from.rank);
  field("status", from.status);
  field("pool", from.pool);
}

void for_each_field(site_row const& row, auto field) {
  field("site", row.site);
  field("kind", name_of(row.kind));
  field("bytes", row.bytes);
  field("blocks", row.blocks);
}

void for_each_field(flow_row const& row, auto field) {
  field("site", row.site);
  field("kind", name_of(row.kind));
  field("allocs", row.allocs);
  field("frees", row.frees);
  field("allocated_bytes", row.allocated_bytes);
  field("freed_bytes", row.freed_bytes);
  field("net_bytes", row.net_bytes());
}

void for_each_field(sample const& point, auto field) {
  field("time_ns", point.time_ns);
  field("bytes", point.bytes);
}

void for_each_field(block const& each, auto field, auto spell_bits) {
  field("address", spell_bits(each.address));
  field("bytes", each.bytes);
  field("requested_bytes", each.requested_bytes);
  field("alloc_time_ns", each.alloc_time_ns);
  field("free_time_ns", each.free_time_ns);
  field("fate", name_of(each.fate));
  field("step", each.step);
  field("stream", spell_bits(each.stream));
  field("site", each.site);
  field("type", if_known(each.type));
  field("shape", if_known(each.shape));
  field("region", if_known(each.region));
  field("freed_by", if_known(each.freed_by));
  field("op", if_known(each.op));
  field("instruction", if_known(each.instruction));
}

void for_each_field(block const& each, auto field) { for_each_field(each, field, in_hexadecimal); }

void for_each_field(pool_summary const& pool, auto field) {
  field("allocs", pool.allocs);
  field("frees", pool.frees);
  field("start_bytes", pool.start_bytes);
  field("peak_bytes", pool.peak_bytes);
  field("end_bytes", pool.end_bytes);
  field("sizes", std::string_view{pool.sizes_are_requested ? "requested" : "whole_blocks"});
  field("peak_time_ns", pool.peak_time_ns);
  field("peak_step", pool.peak_step);
  field("peak_reserved_bytes", pool.peak_reserved_bytes);
  field("peak_awaiting_free_bytes", pool.peak_awaiting_free_bytes);
  field("ooms", pool.ooms);
  field("counter_peak_bytes", pool.counter_peak_bytes);
  field("lifetime_peak_bytes", pool.lifetime_peak_bytes);
  field("capacity_bytes", pool.capacity_bytes);
  field("stack_bytes_at_peak", pool.stack_bytes_at_peak);
  field("fragmentation_at_peak", pool.fragmentation_at_peak);
}

void for_each_field(plan_peak const& peak, auto field) {
  field("position", peak.position);
  field("reached_by", peak.reached_by);
}

void for_each_field(plan_chunk const& chunk, auto field) {
  field("chunk", chunk.id);
  field("bytes", chunk.bytes);
  field("share", chunk.share);
  field("owner", chunk.owner);
}

void for_each_field(plan_operator const& op, auto field) {
  field("position", op.position);
  field("operator", op.name);
  field("live_bytes", op.live_bytes);
}

void for_each_field(gpu const& device, auto field) {
  field("index", device.index);
  field("name", device.name);
  field("compute_capability", device.compute_capability);
  field("memory_bytes", device.memory_bytes);
}

void for_each_field(stage_timing const& timing, auto field) {
  field("stage", timing.stage);
  field("cpu_seconds", timing.cpu_seconds);
  field("cuda_seconds", timing.cuda_seconds);
}

}  // namespace memprof::writers
