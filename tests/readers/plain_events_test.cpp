// Events that any thread takes apart give the trace that following each opcode gives.

#include "readers/snapshot/plain_events.hpp"

#include <gtest/gtest.h>

#include <random>
#include <sstream>

#include "memprof/errors.hpp"
#include "pack/pack.hpp"
#include "readers/formats.hpp"
#include "tests/support/files.hpp"

namespace memprof::test {
namespace {

using namespace std::string_view_literals;
namespace pickle = readers::snapshot;

/// Both go after the first MEMOIZE, and change no value. Storing in a slot twice turns the fast way
/// off.
constexpr auto protocol_again = "\x80\x04"sv;
constexpr auto store_again = "q\0"sv;
constexpr std::size_t after_first_memoize = 13;

/// All that was read, as a pack; or why nothing was.
std::string read_with(std::string_view opcode, std::string bytes) {
  scratch_folder const folder;
  io::input_file file{folder.write("t", bytes.insert(after_first_memoize, opcode))};
  std::ostringstream out;
  try {
    auto const* const format = readers::recognise(file.head());
    pack::write(out, readers::read(*format, file, model::memory_store(), {}), {});
  } catch (input_error const& failure) {
    return failure.what();
  }
  return out.str();
}

TEST(plain_events, real_snapshots_read_alike) {
  for (std::string const name : {"serving", "varying_lengths", "cache_creeps"}) {
    auto const whole = contents_of(data_path("stand_in/" + name + ".pickle.gz"));
    auto const fast = read_with(protocol_again, whole);
    EXPECT_GT(fast.size(), 100'000U);
    EXPECT_TRUE(fast == read_with(store_again, whole)) << name;
  }
}

TEST(plain_events, damaged_snapshots_read_alike) {
  auto const whole = contents_of(data_path("stand_in/varying_lengths.pickle.gz"));
  constexpr auto likely = "}]\x94(ueahjKMJ\x8a\x8c\x86N\0\1"sv;
  std::mt19937_64 random{4};  // NOLINT(bugprone-random-generator-seed): to be repeatable
  for (int round = 0; round < 300; ++round) {
    auto bytes = whole;
    // The first blocks teach the keys, and are read in the general way.
    auto const at = whole.size() * 2 / 3 + random() % (whole.size() / 3);
    bytes[at] = round % 2 == 0 ? likely[random() % likely.size()] : static_cast<char>(random());
    ASSERT_TRUE(read_with(protocol_again, bytes) == read_with(store_again, bytes)) << round;
  }
}

TEST(plain_events, are_found_once_their_keys_are_known) {
  auto const known = [](pickle::word meaning, std::uint32_t slot) {
    return pickle::value{.type = pickle::kind::text,
                         .memo_slot = slot,
                         .payload = static_cast<std::int64_t>(meaning)};
  };
  constexpr auto event = "}\x94(h\1h\2h\3M\0\2u"sv;
  auto const padded = std::string{"N"}.append(event).append(pickle::plain_events::padding, '\0');
  auto const block = std::string_view{padded}.substr(0, 1 + event.size());
  pickle::slot_words words;
  pickle::plain_events events;
  events.find(block, words);
  EXPECT_TRUE(events.all().empty());

  words.learn(std::array{known(pickle::word::action, 1), known(pickle::word::alloc, 2),
                         known(pickle::word::size, 3), pickle::value{}});
  events.find(block, words);
  ASSERT_EQ(events.all().size(), 1U);
  EXPECT_EQ(events.entries_of(events.all())[0].size, 512);
  EXPECT_EQ(events.all()[0].end, block.size());
  events.find(block.substr(0, block.size() - 1), words);
  EXPECT_TRUE(events.all().empty());
}

}  // namespace
}  // namespace memprof::test
