#pragma once

#include <string_view>

#include "io/input_file.hpp"
#include "model/trace.hpp"

/// `*.paddle_trace.json` and `*.paddle_trace.pb`, which PaddlePaddle's profiler writes.
namespace memprof::readers::paddle {

inline constexpr std::string_view recording_advice =
    "Paddle records them with paddle.profiler.Profiler(profile_memory=True).";

bool recognises_json(std::string_view head);
model::trace read_json(io::input_file& file, model::column_store& store);

bool recognises_protobuf(std::string_view head);
model::trace read_protobuf(io::input_file& file, model::column_store& store);

}  // namespace memprof::readers::paddle
