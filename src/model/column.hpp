#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "model/column_store.hpp"

namespace memprof::model {

/// A contiguous, growable array in a `column_store`. New elements are left uninitialised.
template <typename T>
  requires std::is_trivially_copyable_v<T>
class column {
 public:
  using value_type = T;

  column() = default;
  explicit column(column_store& store) : _store{&store} {}
  /// Takes over `values`, which `store` then resizes and frees.
  column(column_store& store, std::span<T> values)
      : _store{&store}, _data{values.data()}, _size{values.size()}, _capacity{values.size()} {}
  column(column&& other) noexcept { swap(other); }
  column& operator=(column&& other) noexcept {
    swap(other);
    return *this;
  }
  ~column() { _store->resize(_data, _capacity * sizeof(T), 0); }

  column_store& store() const { return *_store; }
  std::size_t size() const { return _size; }
  std::size_t capacity() const { return _capacity; }
  bool empty() const { return _size == 0; }
  T* data() { return _data; }
  T const* data() const { return _data; }
  T* begin() { return _data; }
  T const* begin() const { return _data; }
  T* end() { return _data + _size; }
  T const* end() const { return _data + _size; }
  T& operator[](std::size_t row) { return _data[row]; }
  T const& operator[](std::size_t row) const { return _data[row]; }

  void reserve(std::size_t size) {
    if (size > _capacity) grow(size);
  }

  void resize(std::size_t size) {
    reserve(size);
    _size = size;
  }

  void push_back(T value) {
    if (_size == _capacity) [[unlikely]] {
      grow(_size + 1);
    }
    _data[_size++] = value;
  }

  /// For a record of many fields: filling it in place is faster than copying it there.
  T& append_unset() {
    resize(_size + 1);
    return _data[_size - 1];
  }

  void assign(std::size_t size, T value) {
    resize(size);
    std::ranges::fill(*this, value);
  }

  void append(std::span<T const> values) {
    auto const first = _size;
    resize(first + values.size());
    std::ranges::copy(values, _data + first);
  }

  friend bool operator==(column const& a, column const& b) { return std::ranges::equal(a, b); }

 private:
  [[gnu::noinline]] void grow(std::size_t at_least) {
    auto const capacity = std::max({at_least, 2 * _capacity, std::size_t{16}});
    _data = static_cast<T*>(_store->resize(_data, _capacity * sizeof(T), capacity * sizeof(T)));
    _capacity = capacity;
  }

  void swap(column& other) noexcept {
    std::swap(_store, other._store);
    std::swap(_data, other._data);
    std::swap(_size, other._size);
    std::swap(_capacity, other._capacity);
  }

  column_store* _store = &memory_store();
  T* _data = nullptr;
  std::size_t _size = 0;
  std::size_t _capacity = 0;
};

/// A column that many formats lack. It takes no room until a row differs from `absent`.
template <typename T>
class optional_column {
 public:
  explicit optional_column(column_store& store, T absent = {}) : _values{store}, _absent{absent} {}

  /// Replaces the stored rows.
  void adopt(column<T> values) { _values = std::move(values); }

  /// True if no row was ever given a value.
  bool empty() const { return _values.empty(); }

  T operator[](std::size_t row) const { return row < _values.size() ? _values[row] : _absent; }

  void set(std::size_t row, T value) {
    if (row < _values.size()) {
      _values[row] = value;
    } else if (value != _absent) {
      if (_values.size() < row) pad_to(row);
      _values.push_back(value);
    }
  }

  /// The leading rows that are stored; all later ones are absent.
  std::span<T const> stored() const { return _values; }
  /// For setting many rows at once.
  column<T>& storage() { return _values; }
  T absent() const { return _absent; }

 private:
  [[gnu::noinline]] void pad_to(std::size_t rows) {
    while (_values.size() < rows) _values.push_back(_absent);
  }

  column<T> _values;
  T _absent;
};

}  // namespace memprof::model
