#pragma once

#include <string_view>

#include "io/input_file.hpp"
#include "model/trace.hpp"

/// One module that XLA compiled: xprof's `*.hlo_proto.pb`, or a `*.hlo.pb` from `--xla_dump_to`.
namespace memprof::readers::hlo {

bool recognises(std::string_view head);

/// Leaves the module encoded, for `add_plan`.
model::trace read(io::input_file& file, model::column_store& store);

}  // namespace memprof::readers::hlo
