#include "tests/support/files.hpp"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <cstdlib>
#include <fstream>
#include <memory>
#include <stdexcept>

#include "io/input_file.hpp"

namespace memprof::test {

namespace fs = std::filesystem;

std::string data_path(std::string_view name) {
  auto const* const moved = std::getenv("MEMPROF_TEST_DATA");
  return fs::path{moved ? moved : MEMPROF_TEST_DATA} / name;
}

std::string contents_of(std::string const& path) {
  io::input_file file{path};
  return std::string{file.whole(model::memory_store())};
}

std::string gzip(std::string_view bytes) {
  std::string input{bytes};
  std::string output(2 * bytes.size() + 1024, '\0');
  auto const stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->next_in = reinterpret_cast<std::uint8_t*>(input.data());
  stream->avail_in = static_cast<std::uint32_t>(input.size());
  stream->next_out = reinterpret_cast<std::uint8_t*>(output.data());
  stream->avail_out = static_cast<std::uint32_t>(output.size());
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw std::runtime_error{"gzip failed"};
  output.resize(stream->total_out);
  return output;
}

std::string zstd(std::string_view bytes) {
  std::string output(ZSTD_compressBound(bytes.size()), '\0');
  output.resize(ZSTD_compress(output.data(), output.size(), bytes.data(), bytes.size(), 1));
  return output;
}

scratch_folder::scratch_folder() {
  std::string pattern = fs::temp_directory_path() / "memprof-test-XXXXXX";
  if (!mkdtemp(pattern.data())) throw std::runtime_error{"cannot make " + pattern};
  _root = pattern;
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  fs::remove_all(_root, ignored);
}

std::string scratch_folder::write(std::string_view name, std::string_view bytes) const {
  auto const file = _root / name;
  fs::create_directories(file.parent_path());
  std::ofstream{file, std::ios::binary} << bytes;
  return file;
}

}  // namespace memprof::test
