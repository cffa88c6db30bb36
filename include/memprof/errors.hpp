#pragma once

namespace memprof {

/// Base of everything that the library throws on purpose. The types are API; the texts are not.
struct error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The request makes no sense, whatever the input holds.
struct usage_error : error {
  using error::error;
};

/// An input could not be read.
struct input_error : error {
  using error::error;
};

/// An input in a known format, whose bytes are cut short or make no sense.
struct damaged_input : input_error {
  using input_error::input_error;
};

/// A result could not be written.
struct output_error : error {
  using error::error;
};

/// The CUDA back end is absent, or a CUDA call failed.
struct backend_error : error {
  using error::error;
};

/// A GPU has too little free memory.
struct device_memory_error : backend_error {
  using backend_error::backend_error;
};

/// The two back ends gave different answers under `job::verify`.
struct verify_error : error {
  using error::error;
};

}  // namespace memprof
