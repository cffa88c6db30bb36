#pragma once

#include <string_view>

namespace memprof::model {

/// A file's whole contents, which columns may point into.
class borrowed_bytes {
 public:
  virtual ~borrowed_bytes() = default;

  virtual std::string_view bytes() const = 0;
  /// Nothing that was made of the bytes may be kept before this has passed.
  /// @throws input_error if they are a mapped file that has changed
  virtual void expect_unchanged() const {}
};

}  // namespace memprof::model
