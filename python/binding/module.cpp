// The module `agent_smith._native`: the functions of sandbox/library, one for one. Its types are in _native.pyi.
//
// It uses Python's limited API directly, so that one build loads in every CPython from 3.10 on. pybind11 cannot do
// that, and nanobind only from 3.12.

#include <array>

#include "base/environment.h"
#include "bridge.h"
#include "sandbox/library/pool.h"
#include "sandbox/python/python.h"
#include "sandbox/values/values.h"

namespace smith::binding {
namespace {

using sandbox::Pool;
using sandbox::Sandbox;
using SharedFactory = std::shared_ptr<const sandbox::SandboxFactory>;

/// How long a call waits before it returns to Python, which then runs its signal handlers.
constexpr Seconds kPatience(0.05);

PyObject* repr_class = nullptr;

template <class T>
constexpr const char* kKind = std::is_same_v<T, Sandbox> ? "sandbox"
                              : std::is_same_v<T, Pool>  ? "pool"
                                                         : "fork server";

/// A converter for PyArg_ParseTuple. The copy keeps the object alive if another thread releases the handle.
template <class T>
int read_handle(PyObject* handle, void* target) {
  std::shared_ptr<T>& object = *static_cast<std::shared_ptr<T>*>(target);
  object = std::static_pointer_cast<T>(owned_by(handle, kKind<T>));
  return object ? 1 : 0;
}

/// A converter from bytes to a `std::string_view`, which is valid as long as the call's arguments are.
int read_view(PyObject* bytes, void* target) {
  char* data = nullptr;
  Py_ssize_t size = 0;
  if (PyBytes_AsStringAndSize(bytes, &data, &size) != 0) return 0;
  *static_cast<std::string_view*>(target) = {data, static_cast<size_t>(size)};
  return 1;
}

int read_string(PyObject* bytes, void* target) {
  std::string_view view;
  if (read_view(bytes, &view) == 0) return 0;
  *static_cast<std::string*>(target) = view;
  return 1;
}

PyObject* none() { return Py_NewRef(Py_None); }

PyObject* new_sandbox(Result<std::unique_ptr<Sandbox>> box) {
  if (!box) return raise_error(box.error());
  return *box ? new_handle(kKind<Sandbox>, std::move(*box)) : none();
}

/// If the jail sent something that is no value, this gives Ellipsis, which no value decodes to.
PyObject* decoded(std::string_view bytes) {
  PyObject* const value = values::decode(bytes, repr_class);
  if (value != nullptr || PyErr_ExceptionMatches(PyExc_ValueError) == 0) return value;
  PyErr_Clear();
  return Py_NewRef(Py_Ellipsis);
}

PyObject* new_finished(const sandbox::StepResult& result) {
  std::vector<std::string> images;
  for (const Image& image : result.images) images.push_back(image.data);
  PyObject* const value = result.value.empty() ? none() : decoded(result.value);
  if (value == nullptr) return nullptr;
  const std::optional<sandbox::StepError>& error = result.error;
  return Py_BuildValue(
      "sNNNNNN", "finished", value, new_text(result.out), new_text(result.err),
      error ? Py_BuildValue("NNN", new_text(error->name), new_text(error->message), new_text(error->traceback))
            : none(),
      new_bytes_list(images), PyBool_FromLong(result.end == StepEnd::lost ? 1 : 0));
}

PyObject* new_event(const Result<sandbox::StepEvent>& event) {
  if (!event) return raise_error(event.error());
  if (const auto* result = std::get_if<sandbox::StepResult>(&*event)) return new_finished(*result);
  if (const auto* call = std::get_if<sandbox::HostCall>(&*event)) {
    PyObject* const arguments = decoded(call->arguments);
    return arguments != nullptr ? Py_BuildValue("sNN", "call", new_text(call->function), arguments) : nullptr;
  }
  if (const auto* printed = std::get_if<sandbox::Printed>(&*event))
    return Py_BuildValue("ssN", "printed", printed->is_err ? "stderr" : "stdout", new_text(printed->text));
  return Py_BuildValue("(s)", "running");
}

PyObject* set_up(PyObject* arguments) {
  std::string helpers;
  PyObject* repr_type = nullptr;
  PyObject* error_type = nullptr;
  if (PyArg_ParseTuple(arguments, "O&OO", read_string, &helpers, &repr_type, &error_type) == 0) return nullptr;
  set_helper_folder(helpers);
  repr_class = Py_NewRef(repr_type);
  set_error_class(error_type);
  return none();
}

PyObject* state_folder(PyObject* /*arguments*/) { return PyBytes_FromString(smith::state_folder().c_str()); }

PyObject* make_factory(PyObject* arguments) {
  sandbox::SandboxOptions options;
  sandbox::PythonFacts& python = options.python;
  int rollback = 0;
  if (PyArg_ParseTuple(arguments, "O&O&O&O&O&O&O&O&p", read_string, &python.executable, read_string, &python.version,
                       read_string, &python.prefix, read_string, &python.base_prefix, read_bytes_tuple, &python.path,
                       read_string, &options.config, read_bytes_tuple, &options.readable, read_bytes_tuple,
                       &options.preload, &rollback) == 0) {
    return nullptr;
  }
  options.rollback = rollback != 0;
  Result<SharedFactory> factory = without_gil([&] { return sandbox::SandboxFactory::make(options); });
  if (!factory) return raise_error({factory.error().cause, factory.error().message});
  return new_handle(kKind<SharedFactory>, std::make_shared<SharedFactory>(std::move(*factory)));
}

PyObject* release(PyObject* arguments) {
  PyObject* handle = nullptr;
  return PyArg_ParseTuple(arguments, "O", &handle) != 0 && release_handle(handle) ? none() : nullptr;
}

PyObject* check_value(PyObject* arguments) {
  PyObject* value = nullptr;
  return PyArg_ParseTuple(arguments, "O", &value) != 0 && values::encode(value, values::Others::refuse) ? none()
                                                                                                        : nullptr;
}

PyObject* start_pool(PyObject* arguments) {
  std::shared_ptr<SharedFactory> factory;
  Py_ssize_t size = 0;
  if (PyArg_ParseTuple(arguments, "O&n", read_handle<SharedFactory>, &factory, &size) == 0) return nullptr;
  auto pool = without_gil([&] { return Pool::start(*factory, static_cast<size_t>(size)); });
  return pool ? new_handle(kKind<Pool>, std::move(*pool)) : raise_error(pool.error());
}

PyObject* take(PyObject* arguments) {
  std::shared_ptr<Pool> pool;
  if (PyArg_ParseTuple(arguments, "O&", read_handle<Pool>, &pool) == 0) return nullptr;
  return new_sandbox(without_gil([&] { return std::exchange(pool, nullptr)->take(kPatience); }));
}

PyObject* wait_until_full(PyObject* arguments) {
  std::shared_ptr<Pool> pool;
  if (PyArg_ParseTuple(arguments, "O&", read_handle<Pool>, &pool) == 0) return nullptr;
  const Result<bool> full = without_gil([&] { return std::exchange(pool, nullptr)->wait_until_full(kPatience); });
  return full ? PyBool_FromLong(*full ? 1 : 0) : raise_error(full.error());
}

PyObject* start_sandbox(PyObject* arguments) {
  std::shared_ptr<SharedFactory> factory;
  if (PyArg_ParseTuple(arguments, "O&", read_handle<SharedFactory>, &factory) == 0) return nullptr;
  Result<std::unique_ptr<Sandbox>> box;
  if (!interruptibly([&](const Deadline& deadline) { box = Sandbox::start(*factory, deadline); })) return nullptr;
  return new_sandbox(std::move(box));
}

PyObject* begin_step(PyObject* arguments) {
  std::shared_ptr<Sandbox> box;
  sandbox::Step step;
  PyObject* variables = nullptr;
  int streams = 0;
  if (PyArg_ParseTuple(arguments, "O&O&OO&p", read_handle<Sandbox>, &box, read_string, &step.code, &variables,
                       read_bytes_tuple, &step.functions, &streams) == 0) {
    return nullptr;
  }
  step.streams = streams != 0;
  if (variables != Py_None) {
    std::optional<std::string> encoded = values::encode(variables, values::Others::refuse);
    if (!encoded) return nullptr;
    step.variables = std::move(*encoded);
  }
  return new_event(without_gil([&]() -> Result<sandbox::StepEvent> {
    const std::shared_ptr<Sandbox> used = std::move(box);
    SMITH_TRY(used->begin(std::move(step), Deadline{}));
    return used->next(kPatience);
  }));
}

PyObject* next_event(PyObject* arguments) {
  std::shared_ptr<Sandbox> box;
  if (PyArg_ParseTuple(arguments, "O&", read_handle<Sandbox>, &box) == 0) return nullptr;
  return new_event(without_gil([&] { return std::exchange(box, nullptr)->next(kPatience); }));
}

PyObject* reply(PyObject* arguments) {
  std::shared_ptr<Sandbox> box;
  PyObject* value = nullptr;
  if (PyArg_ParseTuple(arguments, "O&O", read_handle<Sandbox>, &box, &value) == 0) return nullptr;
  std::optional<std::string> encoded = values::encode(value, values::Others::refuse);
  if (!encoded) return nullptr;
  box->reply(std::move(*encoded));
  return none();
}

PyObject* reply_error(PyObject* arguments) {
  std::shared_ptr<Sandbox> box;
  sandbox::HostError error;
  PyObject* details = nullptr;
  if (PyArg_ParseTuple(arguments, "O&O&O&O&O", read_handle<Sandbox>, &box, read_string, &error.name, read_string,
                       &error.base, read_string, &error.message, &details) == 0) {
    return nullptr;
  }
  error.arguments = values::encode(details, values::Others::refuse).value_or("");
  PyErr_Clear();  // An exception whose `args` are not plain data crosses with its message alone.
  box->reply(std::move(error));
  return none();
}

PyObject* abort_step(PyObject* arguments) {
  std::shared_ptr<Sandbox> box;
  if (PyArg_ParseTuple(arguments, "O&", read_handle<Sandbox>, &box) == 0) return nullptr;
  return new_finished(without_gil([&] { return std::exchange(box, nullptr)->abort(); }));
}

PyObject* interrupt(PyObject* arguments) {
  std::shared_ptr<Sandbox> box;
  if (PyArg_ParseTuple(arguments, "O&", read_handle<Sandbox>, &box) == 0) return nullptr;
  box->interrupt();
  return none();
}

PyObject* write_file(PyObject* arguments) {
  std::shared_ptr<Sandbox> box;
  std::string path;
  std::string_view data;
  if (PyArg_ParseTuple(arguments, "O&O&O&", read_handle<Sandbox>, &box, read_string, &path, read_view, &data) == 0)
    return nullptr;
  Result<> written;
  if (!interruptibly([&](const Deadline& deadline) { written = box->write_file(path, data, deadline); }))
    return nullptr;
  return written ? none() : raise_error(written.error());
}

PyObject* read_file(PyObject* arguments) {
  std::shared_ptr<Sandbox> box;
  std::string path;
  if (PyArg_ParseTuple(arguments, "O&O&", read_handle<Sandbox>, &box, read_string, &path) == 0) return nullptr;
  Result<std::string> data;
  if (!interruptibly([&](const Deadline& deadline) { data = box->read_file(path, deadline); })) return nullptr;
  return data ? PyBytes_FromStringAndSize(data->data(), std::ssize(*data)) : raise_error(data.error());
}

PyObject* list_files(PyObject* arguments) {
  std::shared_ptr<Sandbox> box;
  if (PyArg_ParseTuple(arguments, "O&", read_handle<Sandbox>, &box) == 0) return nullptr;
  Result<std::vector<std::string>> names;
  if (!interruptibly([&](const Deadline& deadline) { names = box->list_files(deadline); })) return nullptr;
  return names ? new_bytes_list(*names) : raise_error(names.error());
}

PyObject* fork_sandbox(PyObject* arguments) {
  std::shared_ptr<Sandbox> box;
  if (PyArg_ParseTuple(arguments, "O&", read_handle<Sandbox>, &box) == 0) return nullptr;
  Result<std::unique_ptr<Sandbox>> copy;
  if (!interruptibly([&](const Deadline& deadline) { copy = box->fork(deadline); })) return nullptr;
  return new_sandbox(std::move(copy));
}

PyObject* walls(PyObject* arguments) {
  std::shared_ptr<Sandbox> box;
  if (PyArg_ParseTuple(arguments, "O&", read_handle<Sandbox>, &box) == 0) return nullptr;
  return Py_BuildValue("NN", new_bytes_list(box->walls().active),
                       new_bytes_list(sandbox::warnings_about(box->walls())));
}

/// Keeps C++'s exceptions out of the interpreter.
template <PyObject* (*Function)(PyObject*)>
PyObject* guarded(PyObject* /*module*/, PyObject* arguments) {
  try {
    return Function(arguments);
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  } catch (const std::exception& failure) {
    return raise_error({Cause::system, failure.what()});
  }
}

// Python reads a signature from the start of a docstring, and stubtest compares it with the stub.
#define SMITH_FUNCTION(name, parameters) \
  PyMethodDef{#name, guarded<name>, METH_VARARGS, #name "(" parameters ", /)\n--\n\n"}

std::array functions{
    SMITH_FUNCTION(set_up, "helpers, repr_type, error_type"),
    PyMethodDef{"state_folder", guarded<state_folder>, METH_NOARGS, "state_folder()\n--\n\n"},
    SMITH_FUNCTION(make_factory, "executable, version, prefix, base_prefix, path, config, readable, preload, rollback"),
    SMITH_FUNCTION(release, "handle"),
    SMITH_FUNCTION(check_value, "value"),
    SMITH_FUNCTION(start_pool, "factory, size"),
    SMITH_FUNCTION(take, "pool"),
    SMITH_FUNCTION(wait_until_full, "pool"),
    SMITH_FUNCTION(start_sandbox, "factory"),
    SMITH_FUNCTION(begin_step, "box, code, variables, functions, streams"),
    SMITH_FUNCTION(next_event, "box"),
    SMITH_FUNCTION(reply, "box, value"),
    SMITH_FUNCTION(reply_error, "box, name, base, message, args"),
    SMITH_FUNCTION(abort_step, "box"),
    SMITH_FUNCTION(interrupt, "box"),
    SMITH_FUNCTION(write_file, "box, path, data"),
    SMITH_FUNCTION(read_file, "box, path"),
    SMITH_FUNCTION(list_files, "box"),
    SMITH_FUNCTION(fork_sandbox, "box"),
    SMITH_FUNCTION(walls, "box"),
    PyMethodDef{}};
#undef SMITH_FUNCTION

PyModuleDef native_module{PyModuleDef_HEAD_INIT, "agent_smith._native", nullptr, -1, functions.data()};

}  // namespace
}  // namespace smith::binding

PyMODINIT_FUNC PyInit__native() { return PyModule_Create(&smith::binding::native_module); }
