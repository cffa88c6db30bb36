#pragma once

#include "questions/compare/ranks/profiles.hpp"

namespace memprof::questions {

/// Devices that do the same work, by their indices.
struct peer_set {
  std::vector<std::size_t> members;
  std::size_t typical = 0;  ///< This many, from the first, show what is usual; others may be odd.
};

/// Tells the roles of a job, such as pipeline stages, from the devices that are odd in their role.
/// `profiles` are in the order of their ranks. One that `is_cut` joins a role, but defines none.
std::vector<peer_set> find_peers(std::span<profile const> profiles,
                                 std::vector<bool> const& is_cut);

}  // namespace memprof::questions
