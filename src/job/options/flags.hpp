#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "memprof/options.hpp"

namespace memprof::jobs {

/// One option of a command.
struct flag {
  std::string name;
  std::string value_type;  ///< As help shows it; empty if it takes no value.
  std::string help;
  /// @throws usage_error
  std::function<void(std::string const&)> take;
  bool required = false;
  bool repeatable = false;
  std::string group{};
  std::string excludes{};                 ///< An earlier flag that cannot be given with this one.
  bool is_for_python = false;             ///< The command line lacks it.
  bool is_rare = false;                   ///< The short help gives only its name.
  std::vector<std::string_view> words{};  ///< What a shell may offer as its value.
};

/// A command's options, each bound to the variable that it sets.
class flag_list {
 public:
  flag& add(std::string name, std::string value_type, std::string help,
            std::function<void(std::string const&)> take) {
    auto& added = _flags.emplace_back(
        flag{std::move(name), std::move(value_type), std::move(help), std::move(take)});
    added.group = _group;
    added.is_rare = _is_rare;
    return added;
  }

  /// Help lists the flags that follow under this heading.
  void start_group(std::string heading, bool is_rare = false) {
    _group = std::move(heading);
    _is_rare = is_rare;
  }

  /// For a command whose users need these.
  void make_common(std::string_view group) {
    for (auto& each : _flags) each.is_rare = each.is_rare && each.group != group;
  }

  flag& on(std::string name, bool& target, std::string help) {
    return add(std::move(name), "", std::move(help), [&target](auto const&) { target = true; });
  }

  flag& text(std::string name, std::string value_type, std::string& target, std::string help) {
    return add(std::move(name), std::move(value_type), std::move(help),
               [&target](auto const& text) { target = text; });
  }

  flag& texts(std::string name, std::string value_type, std::vector<std::string>& target,
              std::string help) {
    auto& added = add(std::move(name), std::move(value_type), std::move(help),
                      [&target](auto const& text) { target.push_back(text); });
    added.repeatable = true;
    return added;
  }

  flag& count(std::string name, auto& target, int least, std::string help) {
    return add(std::move(name), "N", std::move(help),
               [&target, least](auto const& text) { target = parse_count(text, least); });
  }

  flag& size(std::string name, auto& target, std::string help) {
    return add(std::move(name), "SIZE", std::move(help),
               [&target](auto const& text) { target = parse_size(text); });
  }

  /// `take` is given the place of the value among `names`.
  flag& choice(std::string name, std::vector<std::string_view> const& names, std::string help,
               std::function<void(std::size_t)> const& take);

  /// `names` are in the order of the enumeration.
  template <typename Enum>
  flag& choice(std::string name, Enum& target, std::vector<std::string_view> const& names,
               std::string help) {
    return choice(std::move(name), names, std::move(help),
                  [&target](std::size_t index) { target = static_cast<Enum>(index); });
  }

  void top(std::optional<std::size_t>& target);
  /// `--by` and `--category`.
  void by(std::string& target, std::optional<category>& filter);
  void by(breakdown& rows) { by(rows.by, rows.only); }
  void only(std::optional<category>& target);
  /// `--at`. `time` or `events` is set if that is what it names.
  void moment(live_options::moment& at, time_point& time, std::int64_t& events,
              std::string const& help);
  void window(time_window& target);
  /// `--samples N`, or `--all` for 0.
  void sampling(std::optional<std::size_t>& target, std::string help);

  /// The flag called `name`, which must have been added.
  flag& operator[](std::string_view name) {
    return _flags.at(
        static_cast<std::size_t>(std::ranges::find(_flags, name, &flag::name) - _flags.begin()));
  }
  std::vector<flag> const& all() const { return _flags; }

  /// @throws usage_error
  static std::size_t parse_count(std::string_view text, int least);

 private:
  std::vector<flag> _flags;
  std::string _group = "Options";
  bool _is_rare = false;
};

inline constexpr char const* graph_flags_heading = "For TensorFlow graphs";

/// @throws usage_error
category parse_category(std::string name);

/// The options of a job, for the command line and for Python alike.
void add_job_flags(flag_list& flags, job& input);

/// Those of them that apply to saved results.
void add_saved_result_flags(flag_list& flags, job& input);

}  // namespace memprof::jobs
