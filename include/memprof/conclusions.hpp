#pragma once

#include "memprof/results.hpp"

// What an answer means, and what to do about it. docs/output.md lists the kinds.

namespace memprof {

struct figure {
  std::string_view name;
  std::optional<std::int64_t> value;
};

/// Something that an answer shows, or a piece of advice. Programs should go by its kind and its
/// figures, since the text may change.
struct finding {
  std::string_view kind;
  std::string text;
  std::optional<pool_origin> pool{};
  std::vector<figure> figures{};
  std::string site{};
  std::string setting{};               ///< A value of `PYTORCH_CUDA_ALLOC_CONF`.
  std::vector<std::string> command{};  ///< The arguments for `memprof-gpu` that would tell more.
};

/// In each list, what matters most comes first.
struct conclusions {
  std::vector<finding> findings{};
  std::vector<finding> advice{};
};

}  // namespace memprof
