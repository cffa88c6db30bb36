#pragma once

#include <cstdint>
#include <cstring>
#include <ostream>
#include <string>
#include <string_view>

#include "model/column.hpp"

namespace memprof::render {

/// Writes plain data with the opcodes that Python's pickler chooses for protocol 4.
class pickler {
 public:
  using slot = std::uint64_t;

  /// A string that the writer holds on to, so that it is spelt once and then fetched.
  struct shared_text {
    std::string_view text;
    std::string fetch{};
  };

  explicit pickler(std::ostream& out);

  void put(std::int64_t number);
  void put(shared_text& text) {
    if (text.fetch.empty()) {
      text.fetch = fetch(put_fresh(text.text));
    } else {
      _frame += text.fetch;
    }
  }
  /// `text` must be valid UTF-8.
  slot put_fresh(std::string_view text);
  void put_pair(std::int64_t first, std::int64_t second);
  void put_bool(bool value) { _frame += value ? '\x88' : '\x89'; }
  void put_opcodes(std::string_view opcodes) { _frame += opcodes; }
  void item(shared_text& key, auto&& value) {
    put(key);
    put(value);
  }

  /// The opcode that fetches a memoised value.
  static std::string fetch(slot memoised);

  slot open_dict();
  /// Takes no slot in the memo, which every reader has to keep.
  void open_unshared_dict();
  void close_dict() { _frame += 'u'; }

  /// Takes its items in batches of 1000. Call `next` before each, and `close` after the last.
  class list {
   public:
    explicit list(pickler& out) : _out{out}, _slot{out.memoise(']')} {}
    void next();
    slot close();

   private:
    pickler& _out;
    slot _slot;
    std::int64_t _items = 0;
  };

  void finish();

 private:
  /// Appending a few bytes to a `std::string` is a call, and an event has twenty of them.
  class frame_bytes {
   public:
    std::string_view bytes() const { return {_all.data(), _all.size()}; }
    void clear() { _all.resize(0); }

    void operator+=(char byte) { _all.push_back(byte); }
    void operator+=(std::string_view more) {
      if (more.size() > 8) {
        _all.append(more);
        return;
      }
      auto* next = add(more.size());
      for (auto const byte : more) *next++ = byte;
    }
    /// An opcode, and the first `bytes` of its operand.
    void add(char opcode, std::uint64_t operand, std::size_t bytes) {
      auto* const next = add(1 + bytes);
      *next = opcode;
      std::memcpy(next + 1, &operand, sizeof operand);
    }

   private:
    /// With room for a whole word more.
    char* add(std::size_t count) {
      auto const had = _all.size();
      _all.reserve(had + count + 8);
      _all.resize(had + count);
      return &_all[had];
    }

    model::column<char> _all;
  };

  slot memoise(char opcode);
  void end_full_frame();
  void write_frame();

  std::ostream& _out;
  frame_bytes _frame;
  slot _slots = 0;
};

}  // namespace memprof::render
