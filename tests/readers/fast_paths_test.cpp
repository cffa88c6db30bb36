// Each fast path gives what the general one gives, on whole input and on damaged.

#include <gtest/gtest.h>

#include <protozero/pbf_writer.hpp>
#include <random>

#include "readers/json/layout_parser.hpp"
#include "readers/json/tokens.hpp"
#include "readers/xplane/event_fields.hpp"

namespace memprof::test {
namespace {

namespace json = readers::json;
namespace xplane = readers::xplane;

std::string mutated(std::string text, std::string_view likely, std::mt19937_64& random) {
  for (auto edits = random() % 3; edits > 0; --edits) {
    auto const byte =
        random() % 4 == 0 ? static_cast<char>(random()) : likely[random() % likely.size()];
    auto const at = random() % text.size();
    text.replace(at, random() % 2, random() % 4 == 0 ? 0 : 1, byte);
  }
  return text;
}

constexpr auto outer_keys = std::to_array<std::string_view>({"ph", "name", "ts", "dur"});
constexpr auto inner_keys = std::to_array<std::string_view>({"dims", "shapes", "on", "Bytes"});
constexpr json::picks wanted{outer_keys, "args", inner_keys};

std::string listed(json::picked_values const& picked, std::vector<std::string_view> containers) {
  std::string text;
  for (std::size_t slot = 0; slot < json::picks::unwanted; ++slot)
    text.append(picked[slot]) += '\n';
  std::ranges::sort(containers);
  for (auto const each : containers) text.append(each) += '\n';
  return text;
}

// What each parser finds, as text; empty if it refuses.

std::optional<std::string> by_layouts(json::layout_parser& parser, std::string_view list) {
  if (!json::is_utf8(list)) return std::nullopt;
  std::string seen;
  while (!list.empty()) {
    if (!parser.take_object(list)) return std::nullopt;
    seen += listed(parser.picked(), {parser.containers().begin(), parser.containers().end()});
  }
  return seen;
}

std::optional<std::string> by_simdjson(json::array_parser& parser, std::string_view array) {
  std::string seen;
  bool const accepted = parser.for_each_object(array, wanted.opened, [&](auto outer, auto inner) {
    std::vector<std::string_view> containers;
    for (auto const members : {outer, inner}) {
      for (auto const& [key, value] : members) {
        if (value.starts_with('[') || value.starts_with('{')) containers.push_back(value);
      }
    }
    json::picked_values picked;
    wanted.pick(outer, inner, picked);
    seen += listed(picked, containers);
  });
  return accepted ? std::optional{seen} : std::nullopt;
}

TEST(fast_paths, layouts_accept_only_what_simdjson_reads_alike) {
  std::string const whole = R"(,
  {"ph": "X", "name": "a \"b\" \\ é and more than the widest block", "ts": 1669783691491158.125,
   "args": {"dims": [[1, 2], [], ["]", null]], "on": true, "args": []}, "dur": -6e-2},
  {"ph":"i","args":{},"a key that takes more than two blocks": ""} ,{},
  {"args": {"shapes": {"X": [[8, 3]], "Y" : "}", "Z":1 }, "types": {}}, "ph": "X", "ph": "B"},
  {"args": {"Bytes": 1}, "args": {"Bytes": 2}})";
  json::layout_parser best{wanted};
  json::layout_parser portable{wanted, json::instructions::portable};
  json::array_parser general;
  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed): to be repeatable
  int accepted = 0;
  constexpr int rounds = 20'000;
  for (int round = 0; round < rounds; ++round) {
    auto text = round == 0 ? whole : mutated(whole, "\"\\{}[],: \n1e", random);
    auto const length = text.size();
    text.append("]").append(json::padding, ' ');
    auto const fast = by_layouts(best, std::string_view{text}.substr(0, length));
    ASSERT_EQ(by_layouts(portable, std::string_view{text}.substr(0, length)), fast) << text;
    ASSERT_TRUE(fast || round > 0);
    if (!fast) continue;
    ++accepted;
    text[text.find(',')] = '[';
    ASSERT_EQ(fast, by_simdjson(general, std::string_view{text}.substr(0, length + 1))) << text;
  }
  EXPECT_GT(accepted, rounds / 3);
  EXPECT_LT(accepted, rounds);
}

TEST(fast_paths, digits_of_every_count_are_read) {
  std::string digits;
  std::int64_t number = 0;
  for (auto const digit : std::string_view{"9123456780987654321"}) {
    digits += digit;
    number = 10 * number + (digit - '0');
    EXPECT_EQ(json::plain_number(digits, 0), number);
    for (std::size_t at = 0; at < digits.size(); ++at) {
      for (auto const* other : {"/", ":", "\xB1"}) {
        EXPECT_EQ(json::plain_number(std::string{digits}.replace(at, 1, other), 0),
                  json::no_number);
      }
    }
  }
}

TEST(fast_paths, a_bare_number_equals_the_quoted_one) {
  std::mt19937_64 random{2};  // NOLINT(bugprone-random-generator-seed): to be repeatable
  for (std::string const whole :
       {"1669783691491158.125", "-9223372036854775807", "9223372036854775.808", "0.5", "123"}) {
    for (int round = 0; round < 4000; ++round) {
      auto const text = mutated(whole, "0123456789.-e/:", random);
      if (text.starts_with('"')) continue;
      for (int const decimals : {0, 3}) {
        ASSERT_EQ(json::fixed_point(text, decimals), json::fixed_point('"' + text + '"', decimals))
            << text;
      }
    }
  }
}

/// All that was decoded; empty if the bytes are malformed.
std::vector<std::uint64_t> decoded(xplane::event_fields& fields, std::string_view bytes,
                                   std::string_view readable) {
  try {
    fields.decode(bytes, readable);
  } catch (protozero::exception const&) {
    return {};
  }
  std::vector all{fields.id(), static_cast<std::uint64_t>(fields.offset()),
                  static_cast<std::uint64_t>(fields.duration())};
  for (auto i = 1; i <= static_cast<int>(xplane::stat_role::is_async); ++i) {
    auto const role = static_cast<xplane::stat_role>(i);
    all.insert(all.end(), {fields.type(role), fields.has(role) ? fields.bits(role) : 0});
  }
  return all;
}

TEST(fast_paths, an_event_is_the_same_with_and_without_room_to_look_ahead) {
  model::symbols names;
  xplane::vocabulary words{xplane::plane{}, names};
  auto const id_of = [](std::uint64_t role) { return role * role; };  // One byte, or two.
  constexpr auto roles = static_cast<std::uint64_t>(xplane::stat_role::is_async);
  for (std::uint64_t role = 1; role <= roles; ++role) {
    words.stats.set(id_of(role), {.role = static_cast<xplane::stat_role>(role)});
  }
  xplane::event_fields fields{words};
  std::mt19937_64 random{3};  // NOLINT(bugprone-random-generator-seed): to be repeatable
  auto const any_length = [&] {
    auto const shift = random() % 64;
    return random() >> shift;
  };
  int refused = 0;
  constexpr int rounds = 20'000;
  for (int round = 0; round < rounds; ++round) {
    std::string whole;
    protozero::pbf_writer event{whole};
    for (std::uint32_t const field : {1U, 2U, 3U}) event.add_uint64(field, any_length());
    for (int i = 0; i < 5; ++i) {
      protozero::pbf_writer stat{event, 4};
      stat.add_uint64(1, id_of(1 + random() % roles));
      auto const field = static_cast<std::uint32_t>(2 + random() % 6);
      if (field == 2) {
        stat.add_fixed64(field, random());
      } else if (field == 5) {
        stat.add_string(field, "text");
      } else {
        stat.add_uint64(field, any_length());
      }
    }
    auto const bytes = mutated(whole, "\x22\x08\x04\x20\x80\x01", random);
    auto const roomy = std::string{bytes}.append(whole).append(whole);
    auto const general = decoded(fields, bytes, bytes);
    refused += general.empty() ? 1 : 0;
    ASSERT_EQ(decoded(fields, std::string_view{roomy}.substr(0, bytes.size()), roomy), general)
        << round;
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, rounds / 2);
}

}  // namespace
}  // namespace memprof::test
