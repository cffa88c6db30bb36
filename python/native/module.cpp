#include "bindings.hpp"

namespace memprof::python {
namespace {

/// The classes are Python's own, so that they can also derive from its built-in errors.
void raise(char const* name, error const& failure) {
  auto const type = nb::module_::import_("memprof_gpu._errors").attr(name);
  PyErr_SetString(type.ptr(), printable(failure.what()).c_str());
}

void translate(std::exception_ptr const& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (usage_error const& failure) {
    raise("UsageError", failure);
  } catch (input_error const& failure) {
    raise("InputError", failure);
  } catch (output_error const& failure) {
    raise("OutputError", failure);
  } catch (backend_error const& failure) {
    raise("BackendError", failure);
  } catch (verify_error const& failure) {
    raise("VerifyError", failure);
  } catch (error const& failure) {
    raise("Error", failure);
  }
}

void save_bytes(nb::bytes const& path, nb::bytes const& contents) {
  std::string const target{view_of(path)};
  auto const bytes = view_of(contents);
  nb::gil_scoped_release const others_may_run;
  save(target, [bytes](std::ostream& out) { out << bytes; });
}

}  // namespace
}  // namespace memprof::python

NB_MODULE(_native, module) {  // NOLINT: the macro's own code
  using namespace memprof::python;
  nb::register_exception_translator(translate);
  module.def("version", memprof::version);
  module.def("printable", [](nb::bytes const& text) { return memprof::printable(view_of(text)); });
  module.def("save", save_bytes);
  bind_job(module);
  bind_queries(module);
  bind_tables(module);
}
