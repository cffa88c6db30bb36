#include "report/data/source_files.hpp"

#include <gmock/gmock.h>

#include "memprof/errors.hpp"
#include "tests/support/files.hpp"

namespace memprof::test {
namespace {

constexpr std::string_view model_source =
    "import torch\r\n"
    "class Block(torch.nn.Module):\r\n"
    "    @torch.no_grad()\r\n"
    "    def forward(\r\n"
    "        self, x\r\n"
    "    ) -> None:\r\n"
    "# a comment\r\n"
    "        if x:\r\n"
    "\r\n"
    "            return x @ x\r\n"
    "def train():\r\n"
    "    Block()(1)\r\n"
    "train()\r\n";

std::string found_in(page::source_files& files, std::string_view file, std::uint32_t line,
                     std::string_view function, bool is_users = true) {
  auto const found = files.find(file, is_users, line, function);
  return found ? std::string{found->class_name} + "|" + std::string{found->text} : "nothing";
}

TEST(SourceFiles, GivesTheLineAndTheClass) {
  scratch_folder const folder;
  folder.write("net/model.py", std::string{model_source});
  page::source_files files{{folder.path()}};
  EXPECT_EQ(found_in(files, "/elsewhere/net/model.py", 10, "forward"), "Block|return x @ x");
  EXPECT_EQ(found_in(files, "C:\\net\\model.py", 3, "forward"), "Block|");
  EXPECT_EQ(found_in(files, "net/model.py", 12, "train", false), "|Block()(1)");
  EXPECT_EQ(found_in(files, "net/model.py", 13, "<module>"), "|train()");
}

TEST(SourceFiles, GivesNothingOfAFileThatIsNotTheRecordedOne) {
  scratch_folder const folder;
  folder.write("model.py", std::string{model_source});
  page::source_files files{{folder.path()}};
  EXPECT_EQ(found_in(files, "model.py", 12, "forward"), "nothing");
  EXPECT_EQ(found_in(files, "model.py", 10, "<module>"), "nothing");
  EXPECT_EQ(found_in(files, "model.py", 99, "forward"), "nothing");
  EXPECT_EQ(found_in(files, "package/model.py", 10, "forward", false), "nothing");
}

TEST(SourceFiles, ReadsOnlyPythonFilesInsideItsFolders) {
  scratch_folder const folder;
  auto const outside = folder.write("private.py", "key = 1\n");
  std::filesystem::create_symlink(folder.write("code/notes.txt", "key = 2\n"),
                                  folder.path("code/notes.py"));
  std::filesystem::create_symlink(outside, folder.path("code/link.py"));
  page::source_files files{{folder.path("code")}};
  for (std::string const file :
       {outside.c_str(), "../private.py", "link.py", "notes.py", "notes.txt"})
    EXPECT_EQ(found_in(files, file, 1, "<module>"), "nothing") << file;
  EXPECT_THROW(page::source_files{{outside}}, usage_error);
}

}  // namespace
}  // namespace memprof::test
