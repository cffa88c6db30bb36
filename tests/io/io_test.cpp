#include <gmock/gmock.h>
#include <sys/stat.h>

#include <fstream>
#include <random>
#include <thread>

#include "io/find_files.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"
#include "io/side_task.hpp"
#include "memprof/errors.hpp"
#include "tests/support/files.hpp"

namespace memprof::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string sample_text(std::size_t lines) {
  std::mt19937_64 random{lines};
  std::string text;
  for (std::size_t line = 0; line < lines; ++line) text += std::to_string(random()) + "\n";
  return text;
}

TEST(input, every_way_of_compressing_gives_the_same_bytes) {
  scratch_folder const folder;
  auto const text = sample_text(40'000);
  auto const front = text.substr(0, 1000);
  auto const back = text.substr(1000);
  for (auto const& stored :
       {text, gzip(text), zstd(text), gzip(front) + gzip(back), zstd(front) + zstd(back),
        gzip(text) + std::string(600, '\0'), gzip(zstd(text)), gzip("") + gzip(text)}) {
    io::input_file file{folder.write("any.name", stored)};
    EXPECT_EQ(file.head(), text.substr(0, 65536));
    EXPECT_TRUE(file.whole(model::memory_store()) == text);
    EXPECT_EQ(file.damage(), "");
  }
}

// Without its guard, this trips an assertion of the sanitized build.
TEST(input, gzip_that_makes_the_inflater_miscount_is_corrupt) {
  auto const read = [] {
    io::input_file file{data_path("fuzzed/input_count_wraps.gz")};
    file.verify();
  };
  EXPECT_THAT(read, ::testing::ThrowsMessage<input_error>(HasSubstr("gzip data is corrupt")));
}

TEST(input, a_cut_stream_gives_a_prefix_and_says_that_it_is_cut) {
  auto const text = sample_text(20);
  for (auto const& stored : {gzip(text), zstd(text)}) {
    for (std::size_t length = 4; length < stored.size(); ++length) {
      auto const kept = stored.substr(0, length);
      for (auto const& cut : {kept, kept + std::string(600'000, '\0')}) {
        if (cut.starts_with(stored)) continue;  // It lost only zeros.
        io::input_file file{io::memory_stream(cut, nullptr)};
        EXPECT_THAT(text, StartsWith(std::string{file.whole_or_cut(model::memory_store())}));
        EXPECT_THAT(file.damage(), StartsWith("truncated")) << length;
      }
    }
  }
}

TEST(input, a_wrong_checksum_is_damage) {
  scratch_folder const folder;
  auto stored = gzip(sample_text(20));
  stored[stored.size() - 6] ^= 1;
  for (auto const& wrapped : {stored, zstd(stored)}) {
    EXPECT_THAT([&] { io::input_file{folder.write("bad", wrapped)}.verify(); },
                ::testing::ThrowsMessage<input_error>(StartsWith("damaged")));
  }
}

TEST(input, zeros_that_belong_to_compressed_data_are_kept) {
  auto const text = "a" + std::string(100'000, '\0');
  // A frame of one block, which is stored as it is.
  auto const stored = std::string{"\x28\xb5\x2f\xfd\x00\x58\x09\x35\x0c", 9} + text;
  std::string const gap(600'000, '\0');
  EXPECT_TRUE(io::input_file(io::memory_stream(stored, nullptr)).whole(model::memory_store()) ==
              text);
  auto const twice = stored + gap + stored;
  EXPECT_TRUE(io::input_file(io::memory_stream(twice, nullptr)).whole(model::memory_store()) ==
              text + text);
}

TEST(input, a_mapped_file_that_shrinks_reads_as_zeros_and_is_refused) {
  scratch_folder const folder;
  auto const path = folder.write("mapped", sample_text(20'000));
  io::input_file file{path};
  auto const bytes = file.whole(model::memory_store());
  file.verify();
  std::filesystem::resize_file(path, 10'000);
  EXPECT_EQ(bytes.back(), '\0');
  EXPECT_THAT([&] { file.verify(); }, ::testing::ThrowsMessage<input_error>(StartsWith("changed")));
}

TEST(input, a_pipe_is_read_like_a_file) {
  scratch_folder const folder;
  auto const text = sample_text(10'000);
  ASSERT_EQ(mkfifo(folder.path("pipe").c_str(), 0600), 0);
  std::jthread const writer{[&] { std::ofstream{folder.path("pipe")} << text; }};
  EXPECT_TRUE(contents_of(folder.path("pipe")) == text);
}

TEST(input, released_pages_can_still_be_read) {
  scratch_folder const folder;
  auto const text = sample_text(10'000);
  io::input_file file{folder.write("plain", text)};
  auto const bytes = file.whole(model::memory_store());
  file.release(bytes.substr(5000));
  EXPECT_TRUE(bytes == text);
}

TEST(find_files, sorts_lists_each_once_and_survives_a_link_cycle) {
  scratch_folder const folder;
  folder.write("b/deep/2", "");
  folder.write("a", "");
  std::filesystem::create_directory_symlink(folder.path(), folder.path("b/up"));
  std::vector<std::pair<std::string, bool>> found;
  for (auto const& file : io::find_files(std::vector{folder.path(), folder.path("a")})) {
    found.emplace_back(file.path, file.named);
  }
  EXPECT_THAT(found, ElementsAre(std::pair{folder.path("a"), true},
                                 std::pair{folder.path("b/deep/2"), false}));
}

TEST(side_task, is_done_although_the_work_that_started_it_was_cancelled) {
  bool is_done = false;
  tbb::task_group outer;
  outer.run_and_wait([&] {
    outer.cancel();
    io::side_task side;
    side.start([&] { is_done = true; });
    side.wait();
  });
  EXPECT_TRUE(is_done);
}

TEST(output, a_failed_write_keeps_the_old_file_and_leaves_no_draft) {
  scratch_folder const folder;
  auto const path = folder.write("out", "old");
  auto const fails = [](std::ostream& out) { (out << "half").setstate(std::ios::badbit); };
  EXPECT_THROW(io::write_output(path, fails), output_error);
  EXPECT_EQ(contents_of(path), "old");
  EXPECT_EQ(io::find_files(std::vector{folder.path()}).size(), 1U);
  io::write_output(path, [](std::ostream& out) { out << "new"; });
  EXPECT_EQ(contents_of(path), "new");
}

TEST(output, an_error_names_the_file_and_the_cause) {
  EXPECT_THAT(
      [] { io::write_output("/dev/full", [](std::ostream& out) { out << "x"; }); },
      ::testing::ThrowsMessage<output_error>(HasSubstr("/dev/full: cannot be written: No space")));
}

}  // namespace
}  // namespace memprof::test
