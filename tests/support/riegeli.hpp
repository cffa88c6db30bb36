#pragma once

#include <string>
#include <vector>

namespace memprof::test {

using riegeli_chunk = std::vector<std::string>;

/// A Riegeli file with these chunks of records, not compressed.
/// The other arguments replace bytes that say how the chunks are encoded.
std::string riegeli_file(std::vector<riegeli_chunk> const& chunks, char type = 'r',
                         char compression = 0);

}  // namespace memprof::test
