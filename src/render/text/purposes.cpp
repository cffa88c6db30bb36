#include "render/text/purposes.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "render/fields.hpp"
#include "render/text/layout.hpp"
#include "render/text/trace_list.hpp"

namespace memprof::render {
namespace {

std::int64_t total_of(purpose_split const& split) {
  std::int64_t total = 0;
  for (auto const& row : split.categories) total += row.bytes;
  return total;
}

std::string_view meaning_of(purpose_note note) {
  return name_among(note,
                    "Blocks that are older than the recording were matched with the gradients by "
                    "size, so which of equal blocks is which is a guess.",
                    "The trace gives only the total of older bytes; their parameters and state are "
                    "worked out from the gradients.",
                    "Nothing tells what the unknown bytes from before the recording are for: start "
                    "it before the model is built, or use `memprof-gpu run`.",
                    "Much of what is unknown has the sizes of the parameters, as an average or a "
                    "saved copy of the model would.",
                    "Nothing tells what the unknown bytes are for. If the trace has stacks, "
                    "--category unknown shows where they come from.",
                    "This recording cannot tell what memory is for. That takes a PyTorch trace or "
                    "a snapshot with stacks that shows a model, or --module for JAX.",
                    "These are the categories that PyTorch's profiler gave.");
}

}  // namespace

std::string_view in_phase(phase during) {
  return name_among(during, "during set-up", "in the forward pass", "in the backward pass",
                    "in the optimizer's step", "in a pass without gradients", "between steps", "");
}

bool tells_much(std::optional<purpose_split> const& split) {
  return split && total_of(*split) - split->bytes_of(category::unknown) > total_of(*split) / 200;
}

std::string name_shares(purpose_split const& split) {
  std::vector<std::string> parts;
  for (auto const& [what, bytes] : std::views::take(split.categories, 3)) {
    if (parts.empty() || bytes > total_of(split) / 20)
      parts.push_back(fmt::format("{} {}", format_share(bytes, total_of(split)), noun_of(what)));
  }
  if (parts.size() < 2) return parts.empty() ? "" : parts.front();
  return fmt::format("{} and {}", fmt::join(std::span{parts}.first(parts.size() - 1), ", "),
                     parts.back());
}

std::string_view noun_of(category what) {
  return what == category::optimizer ? "optimizer state" : name_of(what);
}

void print_other_phases(std::ostream& out, std::span<phase_peak const> phases, phase of_peak) {
  std::vector<std::string> others;
  for (auto const& each : phases) {
    if (each.during != of_peak)
      others.push_back(fmt::format("{} {}", name_of(each.during), format_bytes(each.peak_bytes)));
  }
  if (!others.empty())
    print_paragraph(out, fmt::format("  The other phases peak at: {}.", fmt::join(others, ", ")),
                    "  ");
}

void print_categories(std::ostream& out, purpose_split const& split) {
  text_table table{{"bytes", "share", "<what for"}};
  for (auto const& [what, bytes] : split.categories) {
    table.add(
        {format_bytes(bytes), format_share(bytes, total_of(split)), std::string{name_of(what)}});
  }
  table.print_filled(out);
}

void print_purposes(std::ostream& out, purpose_split const& split) {
  print_categories(out, split);
  print_purpose_notes(out, split);
}

void print_purpose_notes(std::ostream& out, purpose_split const& split) {
  std::string text = " ";
  if (std::ranges::none_of(split.notes,
                           [](auto note) { return note >= purpose_note::no_evidence; })) {
    text += split.is_named
                ? " The dump names the model's tensors; the other categories are inferred."
                : " These categories are inferred.";
  }
  for (auto const note : split.notes) text.append(" ").append(meaning_of(note));
  print_paragraph(out, text, "  ");
}

void print_older_blocks(std::ostream& out, purpose_split const& split, std::int64_t total) {
  std::int64_t listed = 0;
  text_table table{{"bytes", "blocks", "each", "<probably"}};
  for (auto const& [what, size, blocks] : std::views::take(split.older, 5)) {
    listed += std::min(size * blocks, total - listed);
    table.add({format_bytes(size * blocks), format_count(blocks), format_bytes(size),
               what == category::unknown ? "-" : std::string{name_of(what)}});
  }
  if (listed > total / 20)
    table.print_filled(out,
                       "\n  Most of what is older than the trace, by size; --by size lists all:");
}

}  // namespace memprof::render
