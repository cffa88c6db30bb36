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

/// What a parser visits, as text; empty if it refuses.
std::optional<std::string> visits_of(auto parse) {
  std::string seen;
  bool const accepted = parse([&](auto outer, auto inner) {
    for (auto const members : {outer, inner}) {
      for (auto const& [key, value] : members) seen.append(key).append("=").append(value) += '\n';
      seen += "--\n";
    }
  });
  return accepted ? std::optional{seen} : std::nullopt;
}

TEST(fast_paths, layouts_accept_only_what_simdjson_reads_alike) {
  std::string const whole = R"(,
  {"ph": "X", "name": "a \"b\" \\ é and more than a block", "ts": 1669783691491158.125,
   "args": {"dims": [[1, 2], [], ["]", null]], "on": true, "args": []}, "dur": -6e-2},
  {"ph":"i","args":{},"a key that takes more than two blocks": ""} ,{},
  {"args": {"Bytes": 1}, "args": {"Bytes": 2}})";
  json::layout_parser layouts{"args"};
  json::array_parser general;
  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed): to be repeatable
  int accepted = 0;
  constexpr int rounds = 20'000;
  for (int round = 0; round < rounds; ++round) {
    auto text = round == 0 ? whole : mutated(whole, "\"\\{}[],: \n1e", random);
    auto const length = text.size();
    text.append("]").append(json::padding, ' ');
    auto const fast = visits_of([&](auto visit) {
      return layouts.for_each_object(std::string_view{text}.substr(0, length), visit);
    });
    ASSERT_TRUE(fast || round > 0);
    if (!fast) continue;
    ++accepted;
    text[text.find(',')] = '[';
    ASSERT_EQ(fast, visits_of([&](auto visit) {
                return general.for_each_object(std::string_view{text}.substr(0, length + 1), "args",
                                               visit);
              }))
        << text;
  }
  EXPECT_GT(accepted, rounds / 3);
  EXPECT_LT(accepted, rounds);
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
