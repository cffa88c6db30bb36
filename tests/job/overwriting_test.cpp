#include "memprof/overwriting.hpp"

#include <gtest/gtest.h>

#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"

namespace memprof::test {
namespace {

namespace fs = std::filesystem;

class overwriting : public testing::Test {
 protected:
  static bool is_refused(job const& input, std::string const& output,
                         input_kind kind = input_kind::traces) {
    try {
      refuse_to_overwrite(input, output, kind);
      return false;
    } catch (usage_error const&) {
      return true;
    }
  }

  scratch_folder _folder;
  std::string _bytes = contents_of(data_path("xplane/mlp_steps.xplane.pb"));
  std::string _trace = _folder.write("logs/rank0/trace", _bytes);
  job _job = job_of(_folder.path("logs"));
};

TEST_F(overwriting, a_trace_is_refused_under_every_name) {
  fs::create_symlink(_trace, _folder.path("soft"));
  fs::create_hard_link(_trace, _folder.path("hard"));
  fs::create_directory_symlink(_folder.path("logs"), _folder.path("linked"));
  for (auto const* name : {"soft", "hard", "linked/rank0/trace", "logs/rank0/../rank0/./trace"}) {
    EXPECT_TRUE(is_refused(job_of(_trace), _folder.path(name))) << name;
    EXPECT_TRUE(is_refused(job_of(_folder.path(name)), _trace)) << name;
    EXPECT_TRUE(is_refused(_job, _folder.path(name))) << name;
  }
  EXPECT_TRUE(is_refused(_job, _folder.write("copy", _bytes)));
  EXPECT_FALSE(is_refused(_job, _folder.write("notes", "no trace")));
}

TEST_F(overwriting, a_trace_is_refused_even_if_it_is_not_selected_or_cannot_be_read) {
  _job.ranks.listed = {{1, 1}};
  EXPECT_TRUE(is_refused(_job, _trace));
  EXPECT_TRUE(is_refused(_job, _folder.write("logs/rank1/empty.xplane.pb", "")));
}

TEST_F(overwriting, other_files_in_a_folder_are_refused_only_if_they_are_named) {
  auto const page = _folder.write("logs/report.html", "<!doctype html>");
  EXPECT_FALSE(is_refused(_job, page));
  EXPECT_FALSE(is_refused(_job, _folder.path("logs/new.xplane.pb")));
  EXPECT_TRUE(is_refused(job_of(page), page));
}

TEST_F(overwriting, a_saved_result_is_refused_where_it_would_be_read) {
  auto const saved = written(analyze(_job), output_format::json);
  auto const beside_traces = _folder.write("logs/result.json", saved);
  EXPECT_FALSE(is_refused(_job, beside_traces));
  EXPECT_TRUE(is_refused(_job, beside_traces, input_kind::saved_results));
  auto const on_its_own = _folder.write("results/main.json", saved);
  EXPECT_TRUE(is_refused(job_of(_folder.path("results")), on_its_own));
}

TEST_F(overwriting, files_that_are_read_along_with_a_trace_are_refused) {
  _job.graph.run_metadata = _folder.write("run.pb", "recorded");
  EXPECT_TRUE(is_refused(_job, _job.graph.run_metadata));
  auto const plan = _folder.write("plan/StaticMemoryInfo.json",
                                  contents_of(data_path("megengine/cnn/StaticMemoryInfo.json")));
  EXPECT_TRUE(is_refused(job_of(plan), _folder.write("plan/graph.json", "{}")));
}

}  // namespace
}  // namespace memprof::test
