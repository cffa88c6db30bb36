#pragma once

#include "memprof/predict.hpp"
#include "render/data/rows.hpp"

namespace memprof::render {

void for_each_field(estimated_need const& need, auto& field) {
  field("peak_bytes", need.peak_bytes);
  field("low_bytes", need.low_bytes);
  field("high_bytes", need.high_bytes);
  field("peak_reserved_bytes", need.peak_reserved_bytes);
  field("fits", need.fits);
}

void for_each_field(prediction const& each, auto& field) {
  field.record("PoolPrediction", "What one pool would need.");
  field("path", each.pool.path);
  field("rank", each.pool.rank);
  field("name", each.pool.name);
  field("changes", if_known(each.changes));
  field("recorded_peak_bytes", each.recorded_peak_bytes);
  for_each_field(part_of<estimated_need>(each), field);
  field("value", each.value);
  field("largest", each.largest);
  field("beyond_data", each.beyond_data);
  field("paired_share", each.paired_share);
  field("limit_bytes", each.limit_bytes);
  field("headroom_bytes", each.headroom_bytes);
  if constexpr (!is_table<decltype(field)>) {
    field("purpose", each.purpose);
    field("phases", each.phases);
    field("caveats", each.caveats);
  }
}

void for_each_field(remedy const& each, auto& field) {
  field.record("Remedy", "A change, and what the run would need after it.");
  field("kind", each.kind);
  for_each_field(part_of<estimated_need>(each), field);
  field("setting", if_known(each.setting));
  field("text", each.text);
  if constexpr (!is_table<decltype(field)>) field("command", each.command);
}

void for_each_field(predict_result const& answer, auto& field) {
  field.record("PredictAnswer", {}, "Input");
  for_each_field(answer.input, field);
  field("pools", answer.pools);
  for_each_field(conclude(answer), field);
}

void for_each_field(advise_result const& answer, auto& field) {
  field.record("AdviseAnswer", {}, "Input");
  for_each_field(answer.input, field);
  field("pools", answer.pools);
  field("advice", answer.remedies);
}

inline void add_rows(table_writer& out, predict_result const& answer) {
  rows_of<prediction> rows{out};
  for (auto const& each : answer.pools) rows.add(each);
}

inline void add_rows(table_writer& out, advise_result const& answer) {
  rows_of<remedy> rows{out};
  for (auto const& each : answer.remedies) rows.add(each);
}

}  // namespace memprof::render
