#include "readers/snapshot/pickle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "model/fuzzing.hpp"
#include "model/limits.hpp"
#include "readers/pipeline.hpp"
#include "readers/snapshot/known_stacks.hpp"
#include "readers/snapshot/opcodes.hpp"
#include "readers/unaligned.hpp"

namespace memprof::readers::snapshot {
namespace {

/// GLOBAL, STACK_GLOBAL, REDUCE, BUILD, INST, OBJ, NEWOBJ(_EX), EXT1 to EXT4, and PERSID in both
/// forms.
constexpr std::string_view code_opcodes = "c\x93Rbio\x81\x92\x82\x83\x84PQ";
constexpr auto cut_cause = "truncated: the pickle stops before its end";

/// Small enough to stay in a core's own cache from stage to stage.
constexpr std::size_t block_bytes = model::is_fuzzing ? 512 : std::size_t{256} << 10;
/// Before a block, for an opcode that began in the one before.
constexpr std::size_t headroom = model::is_fuzzing ? 32 : 512;

struct block {
  std::string_view bytes() const { return {claimed.bytes.data(), claimed.bytes.size()}; }

  std::string buffer;
  io::input_file::claimed claimed;
  std::uint64_t stored_bytes = 0;  ///< Of the file, up to its end.
  plain_events events;
};

/// Follows the opcodes in order, and takes over the plain events that it arrives at.
class decoder {
 public:
  decoder(value_stack& stack, model::trace& trace) : _stack{stack}, _trace{trace} {}

  bool wants_more() const { return _state != state::done; }

  void take_block(block& next) {
    if (!wants_more()) return;
    _received += std::ssize(next.bytes());
    _stack.enforce_limits(next.stored_bytes);
    _stack.fetch_pages();
    _block = nullptr;
    if (_carried.size() <= headroom) {
      auto* const begin = next.claimed.bytes.data() - _carried.size();
      _unread = {begin, _carried.copy(begin, headroom) + next.bytes().size()};
      if (!_has_overwritten) _block = &next;
      _plain = next.events.all();
    } else {
      _unread = _carried.append(next.bytes());
      if (_unread.size() < _lacking) return;
    }
    decode();
    _carried = std::string{_unread};
  }

  void finish() {
    if (_state == state::decoding) _trace.end_early({_received, cut_cause});
  }

 private:
  enum class state : std::uint8_t { decoding, stopped, done };

  /// The block ends inside an opcode, which takes at least this many bytes more.
  struct shortage {
    std::size_t bytes;
  };

  void decode() {
    auto from_opcode = _unread;
    try {
      while (_state == state::decoding) {
        if (_block) take_plain_events();
        take_usual_values();
        from_opcode = _unread;
        if (!step()) _state = state::stopped;
      }
    } catch (shortage const& lack) {
      _lacking = from_opcode.size() + lack.bytes;
      _unread = from_opcode;
      return;
    } catch (malformed const& failure) {
      _trace.end_early({_received - std::ssize(_unread), failure.what()});
      _state = state::done;
      return;
    }
    if (_unread.starts_with('\x80')) _trace.problems.add(model::problem::further_traces);
    if (!_unread.empty()) _state = state::done;
  }

  void take_plain_events() {
    auto const* const start = _block->bytes().data();
    if (_unread.data() < start) return;
    auto at = static_cast<std::size_t>(_unread.data() - start);
    while (!_plain.empty() && _plain.front().begin < at) _plain = _plain.subspan(1);
    if (_plain.empty() || _plain.front().begin != at || !_stack.awaits_events()) return;
    auto const meaning = [this](std::uint32_t index, std::size_t slots) {
      auto& fresh = _block->events.spelled(index);
      if (!fresh.meaning) fresh.meaning = meaning_of(fresh, slots);
      return fresh.meaning ? &*fresh.meaning : nullptr;
    };
    auto const run = _plain.first(_plain.front().run);
    auto const taken = _stack.add_plain(run, _block->events.entries_of(run), meaning);
    if (taken > 0) at = run[taken - 1].end;
    _plain = _plain.subspan(taken);
    _unread = {start + at, _unread.data() + _unread.size()};
  }

  /// Empty unless it is what an event would have, and the first `slots` of the memo suffice for it.
  std::optional<value> meaning_of(spelled_value const& fresh, std::size_t slots) {
    using form = spelled_value::form;
    auto const bytes = fresh.bytes;
    if (fresh.is == form::empty_list) return value{.type = kind::empty_list};
    if (fresh.is == form::frames) {
      if (fresh.highest_slot >= slots) return std::nullopt;
      auto const run = bytes.substr(bytes.starts_with(open_list) ? open_list.size() : 2);
      auto const stack =
          _known_stacks.find(run, [&] { return decode_run(run.substr(0, run.size() - 1)); });
      if (!stack) return std::nullopt;
      return value{.type = kind::stack, .payload = static_cast<std::int64_t>(*stack)};
    }
    auto const rest =
        std::exchange(_unread, bytes.substr(0, bytes.size() - 1));  // Not its MEMOIZE.
    while (!_unread.empty()) step();
    _unread = rest;
    auto const made = _stack.top();
    _stack.pop(1);
    return made;
  }

  std::string_view take(std::size_t count) {
    if (_unread.size() < count) [[unlikely]] {
      throw shortage{count - _unread.size()};  // NOLINT(*-exception-baseclass): no error
    }
    std::string_view const taken{_unread.data(), count};
    _unread.remove_prefix(count);
    return taken;
  }

  template <typename T>
  T take_number() {
    return number_at<T>(take(sizeof(T)).data());
  }

  template <typename Length>
  std::string_view take_counted() {
    auto const length = std::uint64_t{take_number<Length>()};
    if (length > model::limits::value_bytes.most()) {  // More likely damage than a real string.
      throw malformed{model::limits::value_bytes.refusal()};
    }
    return take(length);
  }

  /// Two's complement, of any length. Addresses from 2^63 up keep their bits.
  void push_long(std::string_view bytes) {
    if (bytes.size() == 9 && bytes.back() == 0) bytes.remove_suffix(1);
    if (bytes.size() > 8) {
      _stack.push(kind::other);
      return;
    }
    std::int64_t number = !bytes.empty() && (bytes.back() & 0x80) != 0 ? -1 : 0;
    for (auto i = bytes.size(); i-- > 0;) {
      number = number << 8 | static_cast<unsigned char>(bytes[i]);
    }
    _stack.push(kind::integer, number);
  }

  void push_ignored(std::string_view /*bytes*/) { _stack.push(kind::other); }

  void put(std::size_t slot) {
    if (!_stack.memoize(slot)) return;
    _known_stacks.forget();  // The same bytes may now mean other frames.
    _has_overwritten = true;
    _block = nullptr;
  }

  /// Takes the opcodes that a dict's items nearly always consist of, and leaves all else to `step`.
  void take_usual_values() {
    constexpr std::size_t longest_number = 10;
    if (_unread.size() <= longest_number) return;
    auto const* at = _unread.data();
    auto const* const end = at + _unread.size();
    // No value takes less than a byte, so this also keeps the burst within its room.
    auto const* const stop =
        at + std::min(_unread.size() - longest_number, value_stack::burst::most);
    value_stack::burst values{_stack};
    while (at < stop) {
      auto const length = take_usual_value({at, end}, values);
      if (length == 0) break;
      at += length;
    }
    _unread = {at, end};
  }

  /// Returns how many of `bytes` it took.
  [[gnu::always_inline]] std::size_t take_usual_value(std::string_view bytes,
                                                      value_stack::burst& values) {
    auto const* const at = bytes.data();
    auto const code = static_cast<opcode>(*at);
    if (code == opcode::get1) return values.recall(number_at<std::uint8_t>(at + 1)) ? 2 : 0;
    if (code == opcode::get4) return values.recall(number_at<std::uint32_t>(at + 1)) ? 5 : 0;
    if (code == opcode::false_value || code == opcode::true_value) {
      values.push_integer(code == opcode::true_value ? 1 : 0);
      return 1;
    }
    std::int64_t number = 0;
    if (auto const length = usual_integer(at, number); length > 0) {
      values.push_integer(number);
      return length;
    }
    return take_usual_object(bytes, values);
  }

  /// Likewise, for one that is memoized as soon as it is made.
  [[gnu::always_inline]] std::size_t take_usual_object(std::string_view bytes,
                                                       value_stack::burst& values) {
    if (bytes.starts_with(open_dict)) {
      values.push_memoized(kind::empty_dict);
      values.mark();
      return open_dict.size();
    }
    if (bytes.starts_with(open_list)) {
      if (bytes.substr(open_list.size()).starts_with(open_dict)) {
        values.push_memoized(kind::empty_list);
        values.mark();
        return open_list.size();
      }
      auto const* const run = _known_stacks.guess(bytes.substr(open_list.size()));
      if (!run) return 0;
      values.push_memoized(kind::stack, static_cast<std::int64_t>(*run->stack));
      return open_list.size() + run->bytes.size();
    }
    if (bytes.starts_with(open_list.substr(0, 2))) {
      values.push_memoized(kind::empty_list);
      return 2;
    }
    std::size_t const length = number_at<std::uint8_t>(&bytes[1]);
    if (static_cast<opcode>(bytes[0]) != opcode::text1 || length + 2 >= bytes.size() ||
        static_cast<opcode>(bytes[length + 2]) != opcode::memoize) {
      return 0;
    }
    values.push_memoized_text({bytes.data() + 2, length});
    return length + 3;
  }

  /// Fills the empty list on top, if all that comes up to its end is fetched from the memo.
  bool take_stack() {
    if (auto const* const run = _known_stacks.guess(_unread)) {
      _stack.fill_with_stack(*run->stack);
      _unread.remove_prefix(run->bytes.size());
      return true;
    }
    auto const* at = _unread.data();
    auto const* const end = at + _unread.size();
    while (end - at > 5 && (*at | 2) == static_cast<char>(opcode::get4)) {
      at += *at == static_cast<char>(opcode::get1) ? 2 : 5;
    }
    if (at == _unread.data() || static_cast<opcode>(*at) != opcode::appends) return false;
    auto const stack = _known_stacks.find({_unread.data(), at + 1},
                                          [&] { return decode_run({_unread.data(), at}); });
    if (!stack) return false;
    _stack.fill_with_stack(*stack);
    _unread = {at + 1, end};
    return true;
  }

  /// Empty if the run is not a stack.
  std::optional<model::stack_id> decode_run(std::string_view run) {
    _stack.push(kind::empty_list);
    _stack.mark();
    while (!run.empty()) {
      std::size_t const width = static_cast<opcode>(run.front()) == opcode::get1 ? 1 : 4;
      std::uint32_t slot = 0;
      std::memcpy(&slot, run.data() + 1, width);
      run.remove_prefix(1 + width);
      _stack.recall(slot);
    }
    _stack.append(value_stack::to_mark);
    auto const list = _stack.top();
    _stack.pop(1);
    return list.type == kind::stack ? std::optional{static_cast<model::stack_id>(list.payload)}
                                    : std::nullopt;
  }

  [[noreturn]] void refuse(opcode code) {
    --_received;
    if (code == opcode::zero)
      throw malformed{"truncated: zeros take the place of the pickle's data"};
    if (code_opcodes.find(static_cast<char>(code)) != std::string_view::npos) {
      throw input_error{std::string{contains_code}};
    }
    throw malformed{fmt::format("damaged: {:#04x} is not an opcode of a data pickle",
                                static_cast<unsigned>(code))};
  }

  /// False at the end.
  [[gnu::always_inline]] bool step() {
    constexpr auto to_mark = value_stack::to_mark;
    switch (auto const code = opcode{take_number<std::uint8_t>()}) {
      case opcode::get1: _stack.recall(take_number<std::uint8_t>()); break;
      case opcode::get4: _stack.recall(take_number<std::uint32_t>()); break;
      case opcode::memoize: put(_stack.memo_size()); break;
      case opcode::put1: put(take_number<std::uint8_t>()); break;
      case opcode::put4: put(take_number<std::uint32_t>()); break;
      case opcode::mark:
        if (!_stack.has_on_top(kind::empty_list) || !take_stack()) _stack.mark();
        break;

      case opcode::int1: _stack.push(kind::integer, take_number<std::uint8_t>()); break;
      case opcode::int2: _stack.push(kind::integer, take_number<std::uint16_t>()); break;
      case opcode::int4: _stack.push(kind::integer, take_number<std::int32_t>()); break;
      case opcode::long1: push_long(take_counted<std::uint8_t>()); break;
      case opcode::long4: push_long(take_counted<std::uint32_t>()); break;
      case opcode::true_value: _stack.push(kind::integer, 1); break;
      case opcode::false_value: _stack.push(kind::integer, 0); break;
      case opcode::text1:
      case opcode::old_text1: _stack.push_text(take_counted<std::uint8_t>()); break;
      case opcode::text4:
      case opcode::old_text4: _stack.push_text(take_counted<std::uint32_t>()); break;
      case opcode::text8: _stack.push_text(take_counted<std::uint64_t>()); break;

      case opcode::empty_dict: _stack.push(kind::empty_dict); break;
      case opcode::set_item: _stack.set_items(2); break;
      case opcode::set_items: _stack.set_items(to_mark); break;
      case opcode::empty_list: _stack.push(kind::empty_list); break;
      case opcode::append: _stack.append(1); break;
      case opcode::appends: _stack.append(to_mark); break;
      case opcode::tuple0: _stack.make_tuple(0); break;
      case opcode::tuple1: _stack.make_tuple(1); break;
      case opcode::tuple2: _stack.make_tuple(2); break;
      case opcode::tuple3: _stack.make_tuple(3); break;
      case opcode::tuple:
      case opcode::frozen_set: _stack.make_tuple(to_mark); break;

      case opcode::none:
      case opcode::empty_set: _stack.push(kind::other); break;
      case opcode::float8: push_ignored(take(8)); break;
      case opcode::bytes1: push_ignored(take_counted<std::uint8_t>()); break;
      case opcode::bytes4: push_ignored(take_counted<std::uint32_t>()); break;
      case opcode::bytes8:
      case opcode::byte_array8: push_ignored(take_counted<std::uint64_t>()); break;
      case opcode::pop: _stack.pop(1); break;
      case opcode::pop_mark:
      case opcode::add_items: _stack.pop(to_mark); break;
      case opcode::protocol: take(1); break;
      case opcode::frame: take(8); break;
      case opcode::stop: return false;
      default: refuse(code);
    }
    return true;
  }

  value_stack& _stack;
  model::trace& _trace;
  std::atomic<state> _state = state::decoding;
  std::string _carried;      ///< From the block before.
  std::size_t _lacking = 0;  ///< How long that must grow.
  block* _block = nullptr;   ///< Null if its plain events are of no use.
  std::span<plain_event const> _plain;
  bool _has_overwritten = false;
  std::string_view _unread;
  std::int64_t _received = 0;
  known_stacks _known_stacks;
};

}  // namespace

bool is_pickle(std::string_view head) {
  return head.size() > 2 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
}

void decode_pickle(io::input_file& file, value_stack& stack, model::trace& trace) {
  decoder in_order{stack, trace};
  std::vector<block> ring(pieces_in_flight());
  auto const cut = [&](block& next) {
    if (!in_order.wants_more()) return false;
    next.buffer.resize(headroom + block_bytes + plain_events::padding);
    next.claimed = file.claim(std::span{next.buffer}.subspan(headroom, block_bytes));
    next.stored_bytes = file.stored_bytes();
    return !next.bytes().empty();
  };
  auto const find_events = [&](block& next) {
    file.fetch(next.claimed);
    next.events.find(next.bytes(), stack.words());
  };
  run_pipeline(ring, cut, find_events, [&](block& next) { in_order.take_block(next); });
  in_order.finish();
}

}  // namespace memprof::readers::snapshot
