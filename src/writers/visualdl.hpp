#pragma once

#include <span>
#include <string>

#include "analysis/upstream/visualdl.hpp"

namespace memprof::writers {

/// `{devices, places: {PLACE: {curve, events, operators}}}`, each as VisualDL's server sends it.
std::string visualdl_json(std::span<analysis::visualdl::place_views const> places,
                          model::string_table const& strings, visualdl_options::unit time_unit);

}  // namespace memprof::writers
