#include "render/data/arrow_stream.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <deque>
#include <span>

namespace memprof::render {
namespace {

using shared_table = std::shared_ptr<table const>;

/// What a schema or an array points to. Its consumer may move any child out and release it on its
/// own, so each keeps the table alive.
template <typename Node>
class node_parts {
 public:
  explicit node_parts(shared_table rows) : _rows{std::move(rows)} {}
  node_parts(node_parts const&) = delete;
  node_parts& operator=(node_parts const&) = delete;
  ~node_parts() {
    for (auto& child : _children) release_if_held(child);
    release_if_held(dictionary);
  }

  Node& add_child() { return *_child_pointers.emplace_back(&_children.emplace_back()); }

  /// Completes `node`, which then owns `parts`.
  static void hand_over(std::unique_ptr<node_parts> parts, Node& node) {
    node.n_children = std::ssize(parts->_children);
    node.children = parts->_child_pointers.data();
    node.dictionary = parts->dictionary.release ? &parts->dictionary : nullptr;
    node.private_data = parts.release();
    node.release = [](Node* self) {
      delete static_cast<node_parts*>(self->private_data);
      self->release = nullptr;
    };
  }

  Node dictionary{};
  std::array<void const*, 3> buffers{};

 private:
  static void release_if_held(Node& node) {
    if (node.release) node.release(&node);
  }

  shared_table _rows;
  std::deque<Node> _children;
  std::vector<Node*> _child_pointers;
};

using schema_parts = node_parts<ArrowSchema>;
using array_parts = node_parts<ArrowArray>;

class batch_stream {
 public:
  batch_stream(shared_table rows, std::size_t batch_rows)
      : _table{std::move(rows)}, _batch_rows{batch_rows} {}

  void describe(ArrowSchema& out) const {
    constexpr std::array formats{"l", "L", "g", "i"};  // In the order of `table_column::values`.
    auto parts = std::make_unique<schema_parts>(_table);
    for (auto const& column : _table->columns) {
      auto field = std::make_unique<schema_parts>(_table);
      if (std::holds_alternative<text_values>(column.values)) {
        fill(field->dictionary, "U", "", std::make_unique<schema_parts>(_table));
      }
      fill(parts->add_child(), formats.at(column.values.index()), column.name.c_str(),
           std::move(field));
    }
    fill(out, "+s", "", std::move(parts));
  }

  void next(ArrowArray& out) {
    out = {};
    auto const length = std::min(_batch_rows, _table->rows - _first);
    if (length == 0) return;
    auto parts = std::make_unique<array_parts>(_table);
    for (auto const& column : _table->columns) slice(column, length, parts->add_child());
    fill(out, length, 1, std::move(parts));
    _first += length;
  }

 private:
  static void fill(ArrowSchema& out, char const* format, char const* name,
                   std::unique_ptr<schema_parts> parts) {
    out = {};
    out.format = format;
    out.name = name;
    out.flags = ARROW_FLAG_NULLABLE;
    schema_parts::hand_over(std::move(parts), out);
  }

  static void fill(ArrowArray& out, std::size_t length, int buffers,
                   std::unique_ptr<array_parts> parts) {
    out.length = static_cast<std::int64_t>(length);
    out.n_buffers = buffers;
    out.buffers = parts->buffers.data();
    array_parts::hand_over(std::move(parts), out);
  }

  void slice(table_column const& column, std::size_t length, ArrowArray& out) const {
    auto parts = std::make_unique<array_parts>(_table);
    auto const known = std::span{column.known}.subspan(_first / 8, (length + 7) / 8);
    parts->buffers[0] = known.data();
    std::visit([&](auto const& values) { point_at(values, *parts); }, column.values);
    fill(out, length, 2, std::move(parts));
    out.null_count = out.length;
    for (auto const bits : known) out.null_count -= std::popcount(bits);
  }

  template <typename Number>
  void point_at(std::vector<Number> const& values, array_parts& parts) const {
    parts.buffers[1] = values.data() + _first;
  }

  void point_at(text_values const& values, array_parts& parts) const {
    point_at(values.codes, parts);
    auto texts = std::make_unique<array_parts>(_table);
    texts->buffers = {nullptr, values.offsets.data(), values.bytes.data()};
    fill(parts.dictionary, values.offsets.size() - 1, 3, std::move(texts));
  }

  shared_table _table;
  std::size_t _batch_rows;
  std::size_t _first = 0;
};

batch_stream* state_of(ArrowArrayStream* stream) {
  return static_cast<batch_stream*>(stream->private_data);
}

/// No exception may cross the C interface.
int error_code_of(auto work) {
  try {
    work();
    return 0;
  } catch (std::bad_alloc const&) {
    return ENOMEM;
  }
}

}  // namespace

void export_stream(shared_table rows, ArrowArrayStream* out, std::size_t batch_rows) {
  out->private_data = new batch_stream{std::move(rows), batch_rows};
  out->get_schema = [](ArrowArrayStream* self, ArrowSchema* types) {
    return error_code_of([&] { state_of(self)->describe(*types); });
  };
  out->get_next = [](ArrowArrayStream* self, ArrowArray* batch) {
    return error_code_of([&] { state_of(self)->next(*batch); });
  };
  out->get_last_error = [](ArrowArrayStream* /*self*/) { return "out of memory"; };
  out->release = [](ArrowArrayStream* self) {
    delete state_of(self);
    self->release = nullptr;
  };
}

}  // namespace memprof::render
