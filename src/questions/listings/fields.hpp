#pragma once

#include <fmt/format.h>

#include "memprof/events.hpp"
#include "memprof/listings.hpp"
#include "render/data/rows.hpp"
#include "replay/sites/site_namer.hpp"

namespace memprof {

constexpr auto names_of(event_action /*unused*/) {
  return render::name_list("alloc", "free", "free_requested", "reserve", "release", "oom");
}

}  // namespace memprof

namespace memprof::render {

void for_each_field(sample const& point, auto& field) {
  field("time_ns", point.time_ns);
  field("bytes", point.bytes);
}

void for_each_field(flow_row const& row, auto& field) {
  field("site", row.site);
  field("kind", row.kind);
  field("allocs", row.allocs);
  field("frees", row.frees);
  field("allocated_bytes", row.allocated_bytes);
  field("freed_bytes", row.freed_bytes);
  field("net_bytes", row.net_bytes());
}

void for_each_field(memory_event const& event, auto& field) {
  field("time_ns", event.time_ns);
  field("action", event.action);
  field("address", event.address);
  field("bytes", event.bytes);
  field("requested_bytes", event.requested_bytes);
  field("live_bytes", event.live_bytes);
  field("step", event.step);
  field("stream", event.stream);
  field("site", event.site);
  field("op", if_known(event.op));
}

void for_each_field(pool_live const& pool, auto& field) {
  field("time_ns", pool.time_ns);
  field("live_bytes", pool.live_bytes);
  field("unknown_origin_bytes", pool.unknown_origin_bytes);
  field("sites", pool.sites);
  if (pool.purpose) field("purpose", *pool.purpose);
  if (pool.listed) for_each_field(*pool.listed, field);
}

void for_each_field(pool_timeline const& pool, auto& field) { field("samples", pool.samples); }
void for_each_field(pool_blocks const& pool, auto& field) { for_each_field(pool.listed, field); }
void for_each_field(pool_sites const& pool, auto& field) { field("sites", pool.sites); }

inline void add_rows(table_writer& out, result<pool_timeline> const& answer) {
  add_list_rows(out, answer, &pool_timeline::samples);
}
inline void add_rows(table_writer& out, result<pool_sites> const& answer) {
  add_list_rows(out, answer, &pool_sites::sites);
}
inline void add_rows(table_writer& out, result<pool_events> const& answer) {
  add_list_rows(out, answer, &pool_events::events);
}

/// Those that the file does not divide into blocks.
inline std::int64_t unlisted_bytes(pool_live const& pool) {
  auto bytes = pool.live_bytes - pool.listed.value().omitted_bytes;
  for (auto const& each : pool.listed->blocks) bytes -= each.bytes;
  return bytes;
}

/// A row that stands for many blocks, so that the `bytes` column sums to the whole.
inline block stand_in(std::string_view label, std::int64_t bytes) {
  block row;
  row.bytes = bytes;
  row.site = label;
  return row;
}

void add_blocks(block_list const& list, auto add) {
  for (auto const& each : list.blocks) add(each);
  if (list.omitted_blocks == 0) return;
  add(stand_in(fmt::format("other ({} more)", list.omitted_blocks), list.omitted_bytes));
}

inline void add_rows(table_writer& out, result<pool_blocks> const& answer) {
  add_pool_rows<block>(out, answer,
                       [](auto const& pool, auto add) { add_blocks(pool.listed, add); });
}

inline void add_block_rows(table_writer& out, result<pool_live> const& answer) {
  add_pool_rows<block>(out, answer, [](pool_live const& pool, auto add) {
    add_blocks(pool.listed.value(), add);
    auto const origin = std::ranges::find(pool.sites, row_kind::unknown_origin, &site_row::kind);
    auto const label =
        origin == pool.sites.end() ? replay::older_label : std::string_view{origin->site};
    if (auto const bytes = unlisted_bytes(pool); bytes > 0) add(stand_in(label, bytes));
  });
}

inline void add_rows(table_writer& out, result<pool_live> const& answer) {
  auto const pools = all_pools(answer);
  !pools.empty() && pools.front().pool->listed ? add_block_rows(out, answer)
                                               : add_list_rows(out, answer, &pool_live::sites);
}

}  // namespace memprof::render
