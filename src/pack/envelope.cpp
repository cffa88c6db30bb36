#include "pack/envelope.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <ostream>
#include <stdexcept>

#include "memprof/errors.hpp"
#include "model/fuzzing.hpp"
#include "model/parallel.hpp"

namespace memprof::pack {
namespace {

static_assert(std::endian::native == std::endian::little, "columns are mapped as they are");

using mark = std::array<char, 8>;
constexpr mark opening{'\x89', 'M', 'E', 'M', 'P', 'A', 'C', 'K'};
constexpr mark closing{'M', 'E', 'M', 'P', 'A', 'C', 'K', '\x89'};

/// Raise it when stored bytes change their meaning. A new field needs no new version.
constexpr std::uint32_t latest_version = 1;

/// Blocks are hashed apart, so that all cores can check one file.
constexpr std::size_t block_bytes = std::size_t{1} << 20;

struct header {
  mark magic = opening;
  std::uint32_t version = latest_version;
  std::uint32_t has_rank = 0;
  std::int64_t rank = 0;
  std::array<char, 24> format{};
  std::uint64_t source = 0;
  std::uint64_t checksum = 0;  ///< Its own, since a job is planned from the headers alone.

  std::uint64_t hash() const { return XXH3_64bits(this, offsetof(header, checksum)); }
};

struct trailer {
  std::uint64_t manifest_offset = 0;
  std::uint64_t checksum = 0;  ///< Of every byte before it.
  mark magic = closing;
};

template <typename Plain>
  requires std::has_unique_object_representations_v<Plain>
std::string_view bytes_of(Plain const& value) {
  return {reinterpret_cast<char const*>(&value), sizeof value};
}

template <typename Plain>
Plain load(std::string_view bytes) {
  std::array<char, sizeof(Plain)> copy{};
  bytes.copy(copy.data(), copy.size());
  return std::bit_cast<Plain>(copy);
}

std::uint64_t combine(std::vector<std::uint64_t> const& block_hashes) {
  return XXH3_64bits(block_hashes.data(), block_hashes.size() * sizeof(std::uint64_t));
}

std::uint64_t checksum_of(std::string_view bytes, model::column_store& store) {
  std::vector<std::uint64_t> hashes((bytes.size() + block_bytes - 1) / block_bytes);
  model::on_free_threads(hashes.size(), [&](std::size_t index) {
    store.pace();
    auto const block = bytes.substr(index * block_bytes, block_bytes);
    hashes[index] = XXH3_64bits(block.data(), block.size());
  });
  return combine(hashes);
}

[[noreturn]] void fail_truncated(std::string_view file) {
  throw damaged_input{
      fmt::format("truncated: the pack stops after {} bytes, without its end mark", file.size())};
}

label read_header(std::string_view file) {
  if (file.size() < sizeof(header)) fail_truncated(file);
  auto const first = load<header>(file);
  if (first.version > latest_version) {
    throw input_error{
        fmt::format("made by a newer release: the pack has version {}, and this release reads up "
                    "to version {}",
                    first.version, latest_version)};
  }
  if (first.version == 0 || first.has_rank > 1 ||
      (first.checksum != first.hash() && !model::is_fuzzing)) {
    throw damaged_input{"damaged: the pack's header is corrupt"};
  }
  return {{first.format.begin(), std::ranges::find(first.format, '\0')},
          first.has_rank == 1 ? std::optional{first.rank} : std::nullopt,
          first.source};
}

}  // namespace

bool recognises(std::string_view head) {
  // A file may be cut within the mark.
  return head.size() > 1 && bytes_of(opening).starts_with(head.substr(0, opening.size()));
}

std::optional<label> label_in(std::string_view head) {
  try {
    return recognises(head) ? std::optional{read_header(head)} : std::nullopt;
  } catch (input_error const&) {
    return std::nullopt;
  }
}

envelope open_envelope(std::string_view file, model::column_store& store) {
  auto origin = read_header(file);
  if (file.size() < sizeof(header) + sizeof(trailer)) fail_truncated(file);
  auto const body = file.substr(0, file.size() - sizeof(trailer));
  auto const last = load<trailer>(file.substr(body.size()));
  if (last.magic != closing) fail_truncated(file);
  if (!model::is_fuzzing &&
      last.checksum !=
          checksum_of(file.substr(0, body.size() + offsetof(trailer, checksum)), store)) {
    throw damaged_input{"damaged: the pack does not match its checksum"};
  }
  if (last.manifest_offset < sizeof(header) || last.manifest_offset > body.size()) {
    throw damaged_input{"damaged: the pack's manifest is out of place"};
  }
  return {std::move(origin), body.substr(0, last.manifest_offset), sizeof(header),
          body.substr(last.manifest_offset)};
}

envelope_writer::envelope_writer(std::ostream& out, label const& origin) : _out{out} {
  header first{
      .has_rank = origin.rank ? 1U : 0U, .rank = origin.rank.value_or(0), .source = origin.source};
  if (origin.format.size() > first.format.size()) {
    throw std::length_error{"the name of the format is too long for a pack: " + origin.format};
  }
  std::ranges::copy(origin.format, first.format.begin());
  first.checksum = first.hash();
  XXH3_64bits_reset(&_block);
  append(bytes_of(first));
}

std::uint64_t envelope_writer::start_section() {
  static constexpr std::array<char, section_alignment> zeros{};
  append({zeros.data(), -_written % section_alignment});
  return _written;
}

void envelope_writer::append(std::string_view bytes) {
  while (!bytes.empty()) {
    auto const piece = bytes.substr(0, block_bytes - _written % block_bytes);
    XXH3_64bits_update(&_block, piece.data(), piece.size());
    _out << piece;
    _written += piece.size();
    if (_written % block_bytes == 0) end_block();
    bytes.remove_prefix(piece.size());
  }
}

void envelope_writer::end_block() {
  _block_hashes.push_back(XXH3_64bits_digest(&_block));
  XXH3_64bits_reset(&_block);
}

void envelope_writer::finish(std::string_view manifest) && {
  trailer last{.manifest_offset = _written};
  append(manifest);
  append(bytes_of(last.manifest_offset));
  if (_written % block_bytes != 0) end_block();
  last.checksum = combine(_block_hashes);
  _out << bytes_of(last).substr(offsetof(trailer, checksum));
}

}  // namespace memprof::pack
