#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "replay/selected_trace.hpp"

/// What MegEngine's `graph_info_analyze.py` shows in TensorBoard, with each distinct peak once.
namespace memprof::exports::tensorboard {

struct text {
  std::string tag;
  std::int64_t step = 0;
  std::string content;
};

struct node {
  std::string name;
  std::string_view op;              ///< Points into the trace.
  std::vector<std::size_t> inputs;  ///< Indices of nodes.
  std::map<std::string, std::string> attributes;
};

struct board {
  std::vector<text> texts;
  std::optional<std::vector<node>> graph;
};

/// @throws input_error if the trace is of another format
board graph_info(replay::selected_trace const& selected);

/// A TensorBoard event file. Its wall times are 0, so that equal plans give equal bytes.
std::string tensorboard_events(board const& shown);

}  // namespace memprof::exports::tensorboard
