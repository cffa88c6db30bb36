#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>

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
  void put(shared_text& text);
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
  slot memoise(char opcode);
  void end_full_frame();
  void write_frame();

  std::ostream& _out;
  std::string _frame;
  slot _slots = 0;
};

}  // namespace memprof::render
