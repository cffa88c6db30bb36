#pragma once

#include <tbb/spin_rw_mutex.h>

#include <algorithm>

#include "model/event_table.hpp"
#include "readers/page_fetcher.hpp"

// How all threads fill one trace, with the same result as one thread would have.
//
// In file order, each piece gets its rows. Any thread then fills them, and looks up the ids of
// their names. What it does not find waits for a last stage, which adds names in file order again.
// Steps repeat, so little is left for that.

namespace memprof::readers {

/// Keeps columns from moving, and tables from changing, while pieces are being filled.
class shared_trace {
 public:
  using lock = tbb::spin_rw_mutex::scoped_lock;

  lock lock_to_fill() { return {_mutex, false}; }
  lock lock_to_change() { return {_mutex, true}; }

  /// Returns the first of them.
  template <typename T>
  std::size_t add_rows(model::column<T>& values, std::size_t count) {
    auto const first = values.size();
    if (auto const room = page_fetcher::room_for<T>(first + count); room > values.capacity()) {
      auto const alone = lock_to_change();
      values.reserve(room);
    }
    values.resize(first + count);
    _pages.follow(values, count);
    return first;
  }

  /// From row `first` on. Any rows that are missing before it become absent.
  template <typename T>
  void add_rows(model::optional_column<T>& values, std::size_t first, std::size_t count) {
    auto& stored = values.storage();
    auto const had = add_rows(stored, first + count - stored.size());
    std::fill(stored.begin() + had, stored.begin() + first, values.absent());
  }

  /// To the columns that every format has.
  std::size_t add_events(model::event_table& table, std::size_t count) {
    auto const add_to = [&](auto&... columns) { (add_rows(columns, count), ...); };
    add_to(table.kind, table.address, table.size, table.site, table.position);
    return add_rows(table.time, count);
  }

 private:
  tbb::spin_rw_mutex _mutex;
  page_fetcher _pages;
};

/// Gives the ids of names that the trace has already. For any other it gives 0, and has `missed`.
class known_names {
 public:
  explicit known_names(model::symbols const& names) : _names{names} {}

  model::string_id operator()(std::string_view text) {
    return model::string_id{checked(_names.strings.find(text, _string_guess))};
  }
  [[gnu::always_inline]] model::stack_id operator()(model::stack_link const& link) {
    return model::stack_id{checked(_names.stacks.find(link, _stack_guess))};
  }
  [[gnu::always_inline]] model::site_id operator()(model::site const& site) {
    return checked(_names.sites.find(site, _site_guess));
  }
  [[gnu::always_inline]] model::tensor_id operator()(model::tensor const& tensor) {
    return model::tensor_id{checked(_names.tensors.find(tensor, _tensor_guess))};
  }

  bool missed = false;

 private:
  static constexpr auto vacant = model::id_index::vacant;

  std::uint32_t checked(std::uint32_t id) {
    if (id != vacant) return id;
    missed = true;
    return 0;
  }

  model::symbols const& _names;
  std::uint32_t _string_guess = vacant;
  std::uint32_t _stack_guess = vacant;
  std::uint32_t _site_guess = vacant;
  std::uint32_t _tensor_guess = vacant;
};

/// Takes its place where names may be added.
class any_names {
 public:
  explicit any_names(model::symbols& names) : _names{names} {}

  model::string_id operator()(std::string_view text) { return _names.strings.intern(text); }
  model::stack_id operator()(model::stack_link const& link) { return _names.stacks.intern(link); }
  model::site_id operator()(model::site const& site) { return _names.sites.intern(site); }
  model::tensor_id operator()(model::tensor const& tensor) { return _names.tensors.intern(tensor); }

  static constexpr bool missed = false;

 private:
  model::symbols& _names;
};

}  // namespace memprof::readers
