#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace memprof::jobs {

std::vector<std::string_view> card_names();

/// The memory that a process can use on the card of this name. Empty if the text starts like a
/// size.
/// @throws usage_error if it names no card, or several
std::optional<std::int64_t> capacity_of_card(std::string_view text);

}  // namespace memprof::jobs
