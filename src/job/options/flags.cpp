#include "job/options/flags.hpp"

#include <fmt/format.h>

#include <charconv>

#include "replay/grouping.hpp"

namespace memprof::jobs {

using namespace replay;

std::size_t flag_list::parse_count(std::string_view text, int least) {
  std::int64_t count = 0;
  auto const [end, failure] = std::from_chars(text.begin(), text.end(), count);
  if (failure != std::errc{} || end != text.end() || count < least) {
    throw usage_error{"'" + std::string{text} + "' is not a whole number from " +
                      std::to_string(least) + " up"};
  }
  return static_cast<std::size_t>(count);
}

void flag_list::top(std::optional<std::size_t>& target) {
  count("--top", target, 0, "Rows to show; 0 for all (the default in JSON and CSV)");
}

flag& flag_list::choice(std::string name, std::vector<std::string_view> const& names,
                        std::string help, std::function<void(std::size_t)> const& take) {
  auto const all = fmt::to_string(fmt::join(names, "|"));
  auto& added =
      add(std::move(name), all, std::move(help), [names, all, take](std::string const& text) {
        auto const found = std::ranges::find(names, text);
        if (found == names.end()) throw usage_error{"'" + text + "' is not one of " + all};
        take(static_cast<std::size_t>(found - names.begin()));
      });
  added.words = names;
  return added;
}

category parse_category(std::string name) {
  constexpr auto names = names_of(category{});
  std::ranges::replace_if(name, [](char c) { return c == '-' || c == '_'; }, ' ');
  auto const* const found = std::ranges::find(names, name);
  if (found == names.end())
    throw usage_error{fmt::format("'{}' is not one of {}", name, fmt::join(names, "|"))};
  return static_cast<category>(found - names.begin());
}

void flag_list::only(std::optional<category>& target) {
  constexpr auto names = names_of(category{});
  add("--category", "NAME", "Only the blocks of this category, such as activations",
      [&target](auto const& name) { target = parse_category(name); })
      .words = {names.begin(), names.end()};
}

void flag_list::by(std::string& target, std::optional<category>& filter) {
  choice("--by", grouping_names(),
         "What a row is; default: site, the line or operator that allocated",
         [&target](std::size_t index) { target = grouping_names()[index]; });
  only(filter);
}

void flag_list::moment(live_options::moment& at, time_point& time, std::int64_t& events,
                       std::string const& help) {
  add("--at", "peak|oom|end|TIME|event:N", help + ". TIME is like 12.5ms, or a time_ns",
      [&at, &time, &events](std::string const& text) {
        using kind = live_options::moment;
        at = kind::time;
        if (text == "peak") at = kind::peak;
        if (text == "oom") at = kind::oom;
        if (text == "end") at = kind::end;
        if (constexpr std::string_view prefix = "event:"; text.starts_with(prefix)) {
          at = kind::event;
          events = static_cast<std::int64_t>(parse_count(text.substr(prefix.size()), 0));
        }
        if (at == kind::time) time = parse_time(text);
      })
      .words = {"peak", "oom", "end"};
}

void flag_list::window(time_window& target) {
  add("--from", "TIME", "12.5ms from the start, or a time_ns from the output",
      [&target](auto const& text) { target.from = parse_time(text); });
  add("--until", "TIME", "Likewise; both ends are included",
      [&target](auto const& text) { target.until = parse_time(text); });
}

void flag_list::sampling(std::optional<std::size_t>& target, std::string help) {
  count("--samples", target, 1, std::move(help));
  add("--all", "", "Every event", [&target](auto const&) { target = 0; }).excludes = "--samples";
}

}  // namespace memprof::jobs
