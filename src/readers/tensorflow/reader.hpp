#pragma once

#include <string_view>

#include "io/input_file.hpp"
#include "memprof/graph_options.hpp"
#include "model/trace.hpp"

/// TensorFlow's graphs and the records of their runs, as binary or text protos.
namespace memprof::readers::tensorflow {

bool recognises_run_metadata(std::string_view head);

/// A pool for each device and allocator, from the allocation records.
model::trace read_run_metadata(io::input_file& file, model::column_store& store);

/// A MetaGraphDef, a SavedModel or a bare GraphDef.
bool recognises_graph(std::string_view head);

/// A pool for each device, in which a tensor lives from its node's start to its last use.
model::trace read_graph(io::input_file& file, model::column_store& store,
                        graph_options const& options);

}  // namespace memprof::readers::tensorflow
