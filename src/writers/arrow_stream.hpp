#pragma once

#include "memprof/table.hpp"

namespace memprof::writers {

/// `batch_rows` is a multiple of 8, so that each batch starts on a byte of the `known` bits.
void export_stream(std::shared_ptr<table const> rows, ArrowArrayStream* out,
                   std::size_t batch_rows = std::size_t{1} << 20);

}  // namespace memprof::writers
