#pragma once

#include "graph/source.hpp"
#include "io/input_file.hpp"
#include "readers/tensorflow/messages.pb.h"

namespace memprof::readers::tensorflow {

/// @throws input_error
void parse_into(google::protobuf::Message& message, io::input_file& file,
                model::column_store& store);

/// The whole file as one message, which lives as long as `arena`.
template <typename Message>
Message const& parse(io::input_file& file, model::column_store& store,
                     google::protobuf::Arena& arena) {
  auto& message = *google::protobuf::Arena::CreateMessage<Message>(&arena);
  parse_into(message, file, store);
  return message;
}

std::optional<graph::integers> shape_of(pb::Shape const& shape);

/// The result points into its arguments.
graph::source source_of(pb::Graph const& nodes, pb::MetaGraph::Operators const& operators);

}  // namespace memprof::readers::tensorflow
