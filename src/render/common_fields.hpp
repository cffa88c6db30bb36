#pragma once

#include <ranges>

#include "memprof/conclusions.hpp"
#include "render/fields.hpp"
#include "render/located.hpp"

// The records that many answers share.

namespace memprof {

constexpr auto names_of(row_kind /*kind*/) {
  return render::name_list("site", "other", "unknown_origin");
}
constexpr auto names_of(block_fate /*fate*/) {
  return render::name_list("freed", "still_live", "free_lost");
}
constexpr auto names_of(purpose_note /*note*/) {
  return render::name_list("older_by_size", "older_by_total", "older_unexplained",
                           "parameter_copies", "unexplained", "no_evidence", "stated");
}
constexpr auto names_of(doubt /*of_peak*/) {
  return render::name_list("", "lower_bound", "upper_bound", "either_way");
}
constexpr auto names_of(trace_status /*status*/) {
  return render::name_list("complete", "partial", "failed");
}

namespace render {

inline constexpr int schema = 1;

/// On ranks and shards, whose gaps are listed one by one.
inline constexpr render::field_hints an_index{{{0, rank_limit - 1}}};

auto sizes_field(auto& are_requested) {
  return render::either(are_requested, "whole_blocks", "requested");
}

void for_each_field(is<site_row> auto& row, auto& field) {
  field.record("Row", "What one site holds. The rows of a pool sum to its total.");
  field("site", row.site);
  field("kind", row.kind);
  field("bytes", row.bytes);
  field("blocks", row.blocks, {{{0, std::int64_t{1} << 40}}});
}

void for_each_field(is<category_row> auto& row, auto& field) {
  field.record("CategoryRow");
  field("category", row.what);
  field("bytes", row.bytes);
}

void for_each_field(is<older_group> auto& group, auto& field) {
  field.record("OlderBlocks", "Blocks of one size that are older than the recording.");
  field("category", group.what);
  field("block_bytes", group.block_bytes);
  field("blocks", group.blocks);
}

void for_each_field(is<purpose_split> auto& split, auto& field) {
  field.record("Purpose", "What the bytes that are live at one moment are for.");
  field("phase", split.during);
  field("source", either(split.is_named, "inferred", "named"));
  field("categories", split.categories);
  field("older", split.older);
  field("notes", split.notes);
}

void for_each_field(is<phase_peak> auto& peak, auto& field) {
  field.record("PhasePeak");
  field("phase", peak.during);
  field("peak_bytes", peak.peak_bytes);
  field("time_ns", peak.time_ns);
}

void for_each_field(is<block> auto& each, auto& field) {
  field.record("Block");
  field("address", render::in_hex{each.address});
  field("bytes", each.bytes);
  field("requested_bytes", each.requested_bytes);
  field("alloc_time_ns", each.alloc_time_ns);
  field("free_time_ns", each.free_time_ns);
  field("fate", each.fate);
  field("step", each.step, render::any_number);
  field("stream", render::in_hex{each.stream});
  field("site", each.site);
  field("type", render::if_known(each.type));
  field("shape", render::if_known(each.shape));
  field("region", render::if_known(each.region));
  field("freed_by", render::if_known(each.freed_by));
  field("op", render::if_known(each.op));
  field("instruction", render::if_known(each.instruction));
  field("category", each.purpose, added_later);
}

void for_each_field(is<block_list> auto& list, auto& field) {
  field("omitted_blocks", list.omitted_blocks);
  field("omitted_bytes", list.omitted_bytes);
  field("blocks", list.blocks);
}

void for_each_field(is<trace_info> auto& trace, auto& field) {
  auto const& end = trace.ended_early;
  field.record("Trace", "How reading one file went.");
  field("path", trace.path);
  field("format", render::if_known(trace.format));
  field("host", render::if_known(trace.host));
  field("rank", trace.rank, an_index);
  field("world_size", trace.world_size);
  field("dump", trace.dump);
  field("latest", trace.is_latest);
  field("start_ns", trace.start_ns, {{{-(std::int64_t{1} << 62), std::int64_t{1} << 62}}});
  field("end_ns", trace.end_ns);
  field("clock", render::either(trace.has_clock, "index", "time"));
  field("status", trace.status);
  field("error", render::if_known(trace.error));
  field("remark", render::if_known(trace.remark));
  field("ended_at_byte", end ? std::optional{end->byte} : std::nullopt);
  field("ended_because", render::if_known(end ? std::string_view{end->cause} : ""));
  field("peak_doubt", trace.peak_doubt, render::added_later);
  field("problems", render::keyed{trace.problems, &problem_count::name, &problem_count::count});
  field("process", render::if_known(std::string_view{trace.process}));
}

void for_each_field(is<shard_coverage> auto& shards, auto& field) {
  field.record("Shards");
  field("job", shards.job);
  field("count", shards.count, {{{0, rank_limit}}});
  field("held", shards.held, an_index);
}

void for_each_field(is<job_info> auto& whole, auto& field) {
  field("schema", schema);
  field("backend", whole.backend);
  field("missing_ranks", whole.missing_ranks, an_index);
  field("shards", whole.shards);
}

/// The traces of an answer, without their pools.
auto infos_of(auto const& answer) {
  return std::views::transform(answer.traces,
                               [](trace_info const& trace) -> auto& { return trace; });
}

/// How most answers begin.
void input_fields(auto const& answer, auto& field) {
  for_each_field(render::part_of<job_info>(answer), field);
  field("traces", infos_of(answer));
}

/// The same for an answer that has a class in Python.
void answer_fields(std::string_view python_class, auto const& answer, auto& field) {
  field.record(python_class, {}, "Input");
  input_fields(answer, field);
}

void for_each_field(input_report const& input, auto& field) {
  field.record("Input", "What every answer says of what it read.");
  input_fields(input, field);
}

template <typename Pool>
void for_each_field(render::located<Pool> const& each, auto& field) {
  field("path", each.trace->path);
  field("rank", each.trace->rank);
  field("name", each.pool->name);
  for_each_field(*each.pool, field);
}

/// The usual layout of an answer: all pools in one list, each with its trace's path.
template <typename Pool>
void for_each_field(result<Pool> const& answer, auto& field) {
  input_fields(answer, field);
  field("pools", render::all_pools(answer));
}

void for_each_field(finding const& found, auto& field) {
  auto const& pool = found.pool ? *found.pool : render::blank<pool_origin>;
  field.record("Finding", "Something that an answer shows, or a piece of advice.");
  field("kind", found.kind);
  field("path", render::if_known(pool.path));
  field("rank", pool.rank);
  field("pool", render::if_known(pool.name));
  field("site", render::if_known(found.site));
  field("setting", render::if_known(found.setting));
  field("figures", render::keyed{found.figures, &figure::name, &figure::value});
  field("command", found.command);
  field("text", found.text);
}

void for_each_field(conclusions const& drawn, auto& field) {
  field("findings", drawn.findings);
  field("advice", drawn.advice);
}

}  // namespace render

}  // namespace memprof
