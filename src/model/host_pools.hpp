#pragma once

#include <fnmatch.h>

#include <string>

namespace memprof::model {

/// Whether a pool is the host's memory, by its name: `cpu`, `gpu_host_bfc` or `Place(gpu_pinned)`.
inline bool is_host_pool(std::string const& name) {
  auto const has = [&](char const* glob) { return fnmatch(glob, name.c_str(), FNM_CASEFOLD) == 0; };
  return has("*cpu*") || has("*_host*") || has("*pinned*");
}

}  // namespace memprof::model
