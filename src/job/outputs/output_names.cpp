#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "memprof/errors.hpp"
#include "memprof/overwriting.hpp"
#include "readers/lookalikes.hpp"

namespace memprof {
namespace {

struct ending {
  std::string_view spelling;
  std::string_view form{};  ///< Empty if nothing here writes it.
  std::string_view advice{};
};

constexpr std::string_view for_a_page = "`report` and `diff` write a page";
constexpr std::string_view for_a_plot = "`timeline -o FILE.svg` draws a plot";
constexpr std::string_view for_a_table = "most commands write a table to FILE.csv";
constexpr std::string_view for_an_archive = "write a plain file, and compress that";
constexpr std::string_view for_a_pickle = "`export --to snapshot` writes a pickle";

constexpr auto endings = std::to_array<ending>({
    {".json", "json"},
    {".csv", "csv"},
    {".html", "html", for_a_page},
    {".htm", "html", for_a_page},
    {".svg", "svg", for_a_plot},
    {".pickle", "pickle", for_a_pickle},
    {".pkl", "pickle", for_a_pickle},
    {".mempack", "pack", "`pack` writes a pack"},
    {".gz", "pprof", for_an_archive},
    {".png", "", for_a_plot},
    {".jpg", "", for_a_plot},
    {".jpeg", "", for_a_plot},
    {".gif", "", for_a_plot},
    {".webp", "", for_a_plot},
    {".pdf", "", for_a_plot},
    {".eps", "", for_a_plot},
    {".tsv", "", for_a_table},
    {".xlsx", "", for_a_table},
    {".xls", "", for_a_table},
    {".parquet", "", for_a_table},
    {".arrow", "", for_a_table},
    {".feather", "", for_a_table},
    {".zst", "", for_an_archive},
    {".xz", "", for_an_archive},
    {".bz2", "", for_an_archive},
    {".zip", "", for_an_archive},
    {".tar", "", for_an_archive},
    {".yaml"},
    {".yml"},
    {".xml", "junit"},
    {".md", "markdown"},
});

std::string ending_of(std::string const& output) {
  auto spelling = std::filesystem::path{output}.extension().string();
  std::ranges::transform(spelling, spelling.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  return spelling;
}

}  // namespace

std::string_view form_of_name(std::string const& output) {
  auto const* const known = std::ranges::find(endings, ending_of(output), &ending::spelling);
  return known == endings.end() ? "" : known->form;
}

void refuse_misleading_name(std::string const& output, std::string_view form) {
  auto const spelling = ending_of(output);
  auto const* const known = std::ranges::find(endings, spelling, &ending::spelling);
  bool const reads_as_markdown = spelling == ".md" && form == "text";
  if (known != endings.end() && known->form != form && !reads_as_markdown) {
    throw usage_error{fmt::format("{} would hold {}, which {} does not stand for{}{}", output,
                                  form == "pack" ? "a pack" : form, spelling,
                                  known->advice.empty() ? "" : "; ", known->advice)};
  }
  if (readers::has_trace_ending(output) && spelling != ".mempack") {
    throw usage_error{output + " would be taken for a recording; give it another ending"};
  }
}

}  // namespace memprof
