#include "render/data/python_classes.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace memprof::render {

void python_classes::add_choice(std::string_view name, std::span<std::string_view const> values) {
  _source += fmt::format("\n\n{} = {}\n", name, literal(values));
}

std::string python_classes::literal(std::span<std::string_view const> values) {
  bool const may_be_null = values.front().empty();
  return fmt::format(R"(Literal["{}"]{})",
                     fmt::join(values.subspan(may_be_null ? 1 : 0), R"(", ")"),
                     may_be_null ? " | None" : "");
}

std::string python_classes::declare(python_class const& added) {
  if (added.name.empty()) throw std::logic_error{"a record lacks the name of its Python class"};
  if (!_classes.emplace(added.name, added).second) return std::string{added.name};

  _source += fmt::format("\n\n@dataclass(frozen=True)\nclass {}{}:\n", added.name,
                         added.base.empty() ? "" : fmt::format("({})", added.base));
  if (!added.about.empty()) _source += fmt::format("    \"\"\"{}\"\"\"\n\n", added.about);
  auto const inherited =
      added.base.empty() ? std::span<attribute const>{} : _classes.at(added.base).attributes;
  for (auto const& [name, type, is_lengthy, may_be_absent] : added.attributes) {
    auto const same = std::ranges::find(inherited, name, &attribute::name);
    if (same != inherited.end() && same->type == type) continue;
    _source += fmt::format("    {}: {}", name, type);
    if (may_be_absent) _source += " | None = None";
    if (is_lengthy) _source += " = field(repr=False)";
    _source += same == inherited.end() ? "\n" : "  # type: ignore[assignment]\n";
  }
  return std::string{added.name};
}

}  // namespace memprof::render
