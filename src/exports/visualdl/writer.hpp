#pragma once

#include <span>
#include <string>

#include "exports/visualdl/views.hpp"

namespace memprof::exports::visualdl {

/// `{devices, places: {PLACE: {curve, events, operators}}}`, each as VisualDL's server sends it.
std::string visualdl_json(std::span<place_views const> places, model::string_table const& strings,
                          visualdl_options::unit time_unit);

}  // namespace memprof::exports::visualdl
