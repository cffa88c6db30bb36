#include "ptx_sim/parser.hpp"

#include <algorithm>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "ptx_sim/decoder.hpp"
#include "ptx_sim/lexer.hpp"
#include "ptx_sim/register_allocation.hpp"
#include "ptx_sim/special_registers.hpp"
#include "ptx_sim/stop.hpp"

namespace ptx_sim {
namespace {

constexpr std::size_t round_up(std::size_t size, std::size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

/// A variable in memory, such as `.align 8 .b8 name[24]`.
struct declaration {
  std::string_view name;
  std::size_t alignment;
  std::size_t size;  ///< Zero for `name[]`, which is dynamic shared memory.

  /// Appends the variable to a state space of `used` bytes, and gives its address.
  std::size_t place(std::size_t& used) const {
    std::size_t const address = round_up(used, alignment);
    used = address + size;
    return address;
  }
};

declaration parse_declaration(lexer& tokens) {
  std::size_t const alignment = tokens.accept(".align") ? tokens.take_integer() : 0;
  std::string_view const type = tokens.take();
  std::size_t const element_bytes = lexer{type.substr(2)}.take_integer() / 8;
  if (tokens.accept(".ptr")) {  // What follows describes the pointee.
    tokens.accept(".global");
    if (tokens.accept(".align")) tokens.take_integer();
  }
  declaration result{tokens.take(), std::max(alignment, element_bytes), element_bytes};
  if (tokens.accept("[")) {
    result.size *= tokens.peek() == "]" ? 0 : tokens.take_integer();
    tokens.expect("]");
  }
  return result;
}

class kernel_parser {
 public:
  kernel_parser(std::string_view text,
                std::map<std::string_view, std::string_view> const& module_shared)
      : _tokens{text}, _module_shared{&module_shared} {}

  program parse() && {
    parse_parameters();
    parse_launch_bounds();
    parse_scope();
    emit("exit", 0, {});
    resolve_branches();
    if (_dynamic_shared) {
      _kernel.shared_bytes = round_up(_kernel.shared_bytes, 16);
      _kernel.constants[_dynamic_shared->index].fill(_kernel.shared_bytes);
    }
    allocate_registers(_kernel);
    return std::move(_kernel);
  }

 private:
  /// The registers of `.reg .b32 %r<9>`, which are `%r0` to `%r8`.
  struct register_family {
    operand first;
    std::uint64_t count;
  };

  struct scope {
    std::unordered_map<std::string_view, operand> names;
    std::unordered_map<std::string_view, register_family> families;
  };

  void parse_parameters() {
    _tokens.expect("(");
    while (!_tokens.accept(")")) {
      _tokens.expect(".param");
      declaration const variable = parse_declaration(_tokens);
      std::size_t const offset = variable.place(_kernel.parameter_bytes);
      _kernel.parameters.push_back({offset, variable.size});
      _scopes.back().names[variable.name] = constant(offset);
      _tokens.accept(",");
    }
  }

  void parse_launch_bounds() {
    while (!_tokens.accept("{")) {
      if (_tokens.accept(".maxntid")) {
        _kernel.max_threads = _tokens.take_integer();
        while (_tokens.accept(",")) _kernel.max_threads *= _tokens.take_integer();
      } else if (_tokens.accept(".minnctapersm") || _tokens.accept(".maxnreg")) {
        _tokens.take_integer();
      } else {
        stop("unsupported directive '{}'", _tokens.peek());
      }
    }
  }

  /// Parses up to the brace that closes the body. Inline assembly opens scopes within it.
  void parse_scope() {
    for (_scopes.emplace_back(); _scopes.size() > 1;) {
      if (_tokens.accept("{")) {
        _scopes.emplace_back();
      } else if (_tokens.accept("}")) {
        _scopes.pop_back();
      } else if (_tokens.peek().starts_with('.')) {
        parse_directive();
      } else {
        parse_statement();
      }
    }
  }

  void parse_directive() {
    std::string_view const directive = _tokens.take();
    if (directive == ".reg") {
      parse_registers();
    } else if (directive == ".shared" || directive == ".local") {
      declaration const variable = parse_declaration(_tokens);
      std::size_t& used = directive == ".shared" ? _kernel.shared_bytes : _kernel.local_bytes;
      _scopes.back().names[variable.name] = constant(variable.place(used));
    } else if (directive == ".pragma") {
      while (_tokens.peek() != ";") _tokens.take();
    } else if (directive == ".param") {
      stop("unsupported function call");
    } else {
      stop("unsupported directive '{}'", directive);
    }
    _tokens.expect(";");
  }

  void parse_registers() {
    auto const kind = _tokens.take() == ".pred" ? operand_kind::predicate : operand_kind::variable;
    do {
      std::string_view const name = _tokens.take();
      if (_tokens.accept("<")) {
        std::uint64_t const count = _tokens.take_integer();
        _scopes.back().families[name] = {new_registers(kind, count), count};
        _tokens.expect(">");
      } else {
        _scopes.back().names[name] = new_registers(kind, 1);
      }
    } while (_tokens.accept(","));
  }

  void parse_statement() {
    instruction parsed;
    if (_tokens.accept("@")) {
      if (_tokens.accept("!")) parsed.guard_inversion = all_lanes;
      operand const guard = parse_value();
      if (guard.kind != operand_kind::predicate) stop("a guard is not a predicate");
      parsed.guard = guard.index;
    }
    std::string_view const name = _tokens.take();
    if (_tokens.peek() == ":") {
      parse_label(name);
      return;
    }
    if (name == "bra" || name == "bra.uni") {
      parsed.flow = control::branch;
      _branches.emplace_back(_kernel.code.size(), _tokens.take());
      _kernel.code.push_back(parsed);
    } else {
      std::size_t first_width = 0;
      for (bool more = _tokens.peek() != ";"; more; more = _tokens.accept(",")) {
        parse_operand(parsed);
        if (first_width == 0) first_width = parsed.operand_count;
      }
      emit(name, first_width, parsed);
    }
    _tokens.expect(";");
  }

  void parse_label(std::string_view name) {
    _tokens.expect(":");
    if (_tokens.peek() == ":") stop("unsupported instruction '{}::...'", name);
    if (!_labels.emplace(name, _kernel.code.size()).second) stop("repeated label '{}'", name);
  }

  void parse_operand(instruction& parsed) {
    auto const append = [&] {
      if (parsed.operand_count == parsed.operands.size()) stop("unsupported number of operands");
      parsed.operands[parsed.operand_count++] = parse_value();
    };
    if (_tokens.accept("{")) {
      append();
      while (_tokens.accept(",")) append();
      _tokens.expect("}");
    } else if (_tokens.accept("[")) {
      append();
      if (_tokens.accept("+")) parsed.offset = _tokens.take_integer();
      _tokens.expect("]");
    } else {
      append();
      if (_tokens.accept("|")) append();
    }
  }

  operand parse_value() {
    if (_tokens.at_integer()) return constant(_tokens.take_integer());
    std::string_view const name = _tokens.take();
    if (name == "_") return new_registers(operand_kind::variable, 1);
    if (auto const declared = find_declared(name)) return *declared;
    return _scopes.front().names[name] = import_name(name);
  }

  std::optional<operand> find_declared(std::string_view name) const {
    std::size_t const digits = name.find_last_not_of("0123456789") + 1;
    for (scope const& candidate : std::views::reverse(_scopes)) {
      if (auto const found = candidate.names.find(name); found != candidate.names.end()) {
        return found->second;
      }
      auto const family = candidate.families.find(name.substr(0, digits));
      if (family == candidate.families.end() || digits == name.size()) continue;
      auto const& [first, count] = family->second;
      std::uint64_t const number = lexer{name.substr(digits)}.take_integer();
      if (number < count) return operand{first.kind, first.index + static_cast<unsigned>(number)};
    }
    return std::nullopt;
  }

  /// Resolves a name that the kernel does not declare.
  operand import_name(std::string_view name) {
    if (name == "WARP_SZ") return constant(warp_size);
    if (auto* const fill = find_special_register(name)) {
      operand const variable = new_registers(operand_kind::variable, 1);
      _kernel.special_registers.push_back({variable.index, fill});
      return variable;
    }
    auto const shared = _module_shared->find(name);
    if (shared == _module_shared->end()) stop("unsupported symbol '{}'", name);
    lexer tokens{shared->second};
    declaration const variable = parse_declaration(tokens);
    if (variable.size != 0) return constant(variable.place(_kernel.shared_bytes));
    // Its address is known only once all static shared memory has been placed.
    if (!_dynamic_shared) _dynamic_shared = new_constant(0);
    return *_dynamic_shared;
  }

  operand new_registers(operand_kind kind, std::uint64_t count) {
    std::uint32_t& used =
        kind == operand_kind::predicate ? _kernel.predicate_count : _kernel.variable_count;
    return {kind, std::exchange(used, used + static_cast<std::uint32_t>(count))};
  }

  operand new_constant(word value) {
    _kernel.constants.emplace_back().fill(value);
    return {operand_kind::constant, static_cast<std::uint32_t>(_kernel.constants.size() - 1)};
  }

  operand constant(word value) {
    auto const [entry, is_new] = _constants.try_emplace(value);
    if (is_new) entry->second = new_constant(value);
    return entry->second;
  }

  void emit(std::string_view opcode_text, std::size_t first_width, instruction parsed) {
    decode(opcode_text, first_width, _kernel, parsed);
    _kernel.code.push_back(parsed);
  }

  void resolve_branches() {
    for (auto const& [position, label] : _branches) {
      auto const found = _labels.find(label);
      if (found == _labels.end()) stop("unknown label '{}'", label);
      _kernel.code[position].target = static_cast<std::uint32_t>(found->second);
    }
  }

  lexer _tokens;
  std::map<std::string_view, std::string_view> const* _module_shared;
  program _kernel;
  std::vector<scope> _scopes = std::vector<scope>(1);
  std::unordered_map<word, operand> _constants;
  std::optional<operand> _dynamic_shared;
  std::unordered_map<std::string_view, std::size_t> _labels;
  std::vector<std::pair<std::size_t, std::string_view>> _branches;
};

}  // namespace

ptx_module::ptx_module(std::string_view text) {
  // nvcc starts each top-level directive on a line of its own, and indents those in a body.
  for (std::size_t at = text.find("\n."); at != std::string_view::npos;
       at = text.find("\n.", at + 1)) {
    lexer tokens{text.substr(at)};
    auto const text_from = [&](char const* start) { return std::string_view{start, text.end()}; };
    for (std::string_view const linkage : {".visible", ".weak", ".extern"}) tokens.accept(linkage);
    if (tokens.accept(".entry")) {
      std::string_view const name = tokens.take();
      _entries[name] = text_from(name.end());
    } else if (tokens.accept(".shared")) {
      std::string_view const rest = text_from(tokens.peek().begin());
      _shared_variables[parse_declaration(tokens).name] = rest;
    }
  }
}

program const& ptx_module::kernel(std::string_view name) {
  if (auto const parsed = _kernels.find(name); parsed != _kernels.end()) return parsed->second;

  kernel_scope const scope{name};
  auto const entry = _entries.find(name);
  if (entry == _entries.end()) stop("the PTX has no such entry");
  program parsed = kernel_parser{entry->second, _shared_variables}.parse();
  parsed.name = entry->first;
  return _kernels.emplace(entry->first, std::move(parsed)).first->second;
}

}  // namespace ptx_sim
