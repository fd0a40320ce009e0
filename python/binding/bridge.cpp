#include "bridge.h"

#include <unistd.h>

#include <future>

namespace smith::binding {
namespace {

constexpr std::chrono::milliseconds kSignalCheckInterval{50};

PyObject* error_class = nullptr;

struct Handle {
  std::shared_ptr<void> object;
  pid_t process = ::getpid();
};

Handle* handle_in(PyObject* capsule) {
  return static_cast<Handle*>(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
}

void destroy_handle(PyObject* capsule) {
  release_handle(capsule);
  if (Handle* const handle = handle_in(capsule); handle->process == ::getpid()) delete handle;
}

}  // namespace

void set_error_class(PyObject* type) { error_class = Py_NewRef(type); }

PyObject* raise_error(const Error& error) {
  const bool is_input = error.cause == Cause::input;
  const bool has_errno = is_input && error.code != 0;
  PyObject* const arguments = has_errno ? Py_BuildValue("iN", error.code, new_text(error.message))
                                        : Py_BuildValue("(N)", new_text(error.message));
  if (arguments == nullptr) return nullptr;
  PyErr_SetObject(has_errno ? PyExc_OSError : is_input ? PyExc_ValueError : error_class, arguments);
  Py_DecRef(arguments);
  return nullptr;
}

PyObject* new_text(std::string_view text) { return PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"); }

PyObject* new_bytes_list(const std::vector<std::string>& items) {
  PyObject* list = PyList_New(std::ssize(items));
  for (size_t at = 0; list != nullptr && at < items.size(); ++at) {
    PyObject* const item = PyBytes_FromStringAndSize(items[at].data(), std::ssize(items[at]));
    if (item == nullptr || PyList_SetItem(list, static_cast<Py_ssize_t>(at), item) != 0) Py_CLEAR(list);
  }
  return list;
}

int read_bytes_tuple(PyObject* tuple, void* strings) {
  const Py_ssize_t count = PyTuple_Size(tuple);
  for (Py_ssize_t at = 0; at < count; ++at) {
    char* data = nullptr;
    Py_ssize_t size = 0;
    if (PyBytes_AsStringAndSize(PyTuple_GetItem(tuple, at), &data, &size) != 0) return 0;
    static_cast<std::vector<std::string>*>(strings)->emplace_back(data, static_cast<size_t>(size));
  }
  return count >= 0 ? 1 : 0;
}

bool interruptibly(const std::function<void(const Deadline&)>& work) {
  const Cancellation signalled;
  std::future<void> done = std::async(std::launch::async, work, Deadline{}.or_when(signalled));
  bool raised = false;
  while (without_gil([&] { return done.wait_for(kSignalCheckInterval); }) != std::future_status::ready) {
    raised = raised || PyErr_CheckSignals() != 0;
    if (raised) signalled.request();
  }
  done.get();
  return !raised;
}

PyObject* new_handle(const char* kind, std::shared_ptr<void> object) {
  auto* const handle = new Handle{std::move(object)};
  PyObject* const capsule = PyCapsule_New(handle, kind, destroy_handle);
  if (capsule == nullptr) delete handle;
  return capsule;
}

std::shared_ptr<void> owned_by(PyObject* handle, const char* kind) {
  const auto* const found = static_cast<Handle*>(PyCapsule_GetPointer(handle, kind));
  if (found == nullptr) return nullptr;
  if (!found->object) PyErr_Format(error_class, "the %s is closed", kind);
  return found->object;
}

bool release_handle(PyObject* handle) {
  Handle* const found = handle_in(handle);
  if (found == nullptr) return false;
  if (!found->object || found->process != ::getpid()) return true;
  std::shared_ptr<void> object = std::move(found->object);
  return without_gil([&] {
    object.reset();
    return true;
  });
}

}  // namespace smith::binding
