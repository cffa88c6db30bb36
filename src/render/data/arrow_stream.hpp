#pragma once

#include "render/data/arrow_abi.hpp"
#include "render/data/table.hpp"

namespace memprof::render {

/// Fills `out` with a stream of the Arrow C interface. It copies nothing: the stream and each of
/// its batches share `rows`.
/// `batch_rows` is a multiple of 8, so that each batch starts on a byte of the `known` bits.
void export_stream(std::shared_ptr<table const> rows, ArrowArrayStream* out,
                   std::size_t batch_rows = std::size_t{1} << 20);

}  // namespace memprof::render
