#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/symbols.hpp"
#include "replay/sites/cues.hpp"
#include "replay/sites/frames.hpp"
#include "replay/sites/repeated_modules.hpp"

namespace memprof::replay {

inline constexpr std::string_view unknown_label = "unknown";
inline constexpr std::string_view older_label = "unknown (allocated before the trace)";

inline std::string or_unknown(std::string_view text) {
  return std::string{text.empty() ? unknown_label : text};
}

/// TensorFlow writes placeholders where an allocation is not for a tensor.
constexpr std::string_view unless_placeholder(std::string_view text) {
  return text == "(null)" || text == "INVALID" ? std::string_view{} : text;
}

/// How many sites have more frames than answers show.
std::int64_t count_deep_stacks(model::symbols const& names);

/// Puts sites into words. Not thread-safe: it remembers whose each file is.
class site_namer {
 public:
  site_namer(model::symbols const& names, std::span<std::string const> framework_paths)
      : _names{&names}, _framework_paths{framework_paths} {}

  model::symbols const& names() const { return *_names; }
  std::span<std::string const> framework_paths() const { return _framework_paths; }

  /// What a person would blame: the innermost frame of their own code, else of a library, with the
  /// layer or activity beneath it. Else the operator and its scope, else the scope, else `unknown`.
  std::string site(model::site_id id) const;
  std::string file(model::site_id id) const;
  /// Whether `site` names a line of Python.
  bool blames_code(model::site_id id) const;

  /// By site. All pools of a trace share them.
  std::span<site_cues const> cues() const {
    if (_cues.empty()) _cues = find_cues(*_names);
    return _cues;
  }

  /// Innermost first, and folded.
  std::string stack(model::site_id id) const;
  /// The path to a site, outermost first. Its scope and its operator count as frames.
  std::vector<model::frame> frames(model::site_id id) const;
  /// The same, but modules that repeat have one name, with their count. Only `name` knows it.
  std::vector<model::frame> folded_frames(model::site_id id) const;

  /// A string of the trace. Every site repeats its names, so one beyond any real length is cut.
  std::string_view name(model::string_id id) const;
  /// The same for a file's `shown_path`.
  std::string_view path(model::string_id file) const;

  frame_owner owner(model::frame const& frame) const;
  std::string describe(model::frame const& frame) const;

 private:
  /// Of each kind, the innermost frame that is not outside the user's own.
  struct blame {
    std::optional<model::frame_id> user;
    std::optional<model::frame_id> library;
    std::optional<model::frame_id> layer;  ///< A library's model code.
    std::optional<model::frame_id> framework;
    std::optional<model::frame_id> called;  ///< A layer, or one of `is_activity`.

    std::optional<model::frame_id> chosen() const {
      if (user) return user;
      return layer ? layer : library;
    }
  };

  bool is_activity(model::frame const& frame) const;
  blame find_blame(model::stack_id stack) const;
  std::vector<model::frame> fold(model::stack_id stack) const;
  static std::vector<model::frame> path_to(model::site site, std::vector<model::frame> path);

  model::symbols const* _names;
  std::span<std::string const> _framework_paths;
  mutable std::vector<std::optional<frame_owner>> _owners;  ///< By the file's string id.
  mutable std::unordered_map<model::string_id, std::string> _cut_names;
  /// For some deep stacks, whose outer frames would be walked over and over.
  mutable std::unordered_map<model::stack_id, blame> _blames;
  mutable std::vector<site_cues> _cues;
  mutable std::optional<repeated_modules> _repeats;
};

}  // namespace memprof::replay
