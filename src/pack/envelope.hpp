#pragma once

#include <xxhash.h>

#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <vector>

#include "model/column_store.hpp"
#include "pack/pack.hpp"

// The bytes of a pack, whatever they mean: header, aligned sections, manifest and trailer.

namespace memprof::pack {

inline constexpr std::uint64_t section_alignment = 64;

/// A pack whose checksum is right.
struct envelope {
  label origin;
  std::string_view sections;  ///< From the start of the file, which is what offsets count from.
  std::uint64_t first_section = 0;
  std::string_view manifest;
};

/// @throws input_error
envelope open_envelope(std::string_view file, model::column_store& store);

/// Never seeks, so that a pipe will do.
class envelope_writer {
 public:
  envelope_writer(std::ostream& out, label const& origin);

  /// Returns the section's offset.
  std::uint64_t start_section();
  void append(std::string_view bytes);
  void finish(std::string_view manifest) &&;

 private:
  void end_block();

  XXH3_state_t _block{};
  std::ostream& _out;
  std::uint64_t _written = 0;
  std::vector<std::uint64_t> _block_hashes;
};

}  // namespace memprof::pack
