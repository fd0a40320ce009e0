#pragma once

#include <Python.h>

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/deadline.h"

/// What it takes to call C++ from Python: errors, the GIL, and objects that Python owns.
namespace smith::binding {

/// Keeps the class that a failure of the sandbox is raised as.
void set_error_class(PyObject* type);

/// Sets OSError for an input error with an errno, ValueError for any other input error, or else SandboxError. Returns
/// null.
PyObject* raise_error(const Error& error);

/// A new str. Bytes that are not UTF-8 become U+FFFD.
PyObject* new_text(std::string_view text);
/// A new list of bytes objects.
PyObject* new_bytes_list(const std::vector<std::string>& items);
/// A converter for PyArg_ParseTuple, from a tuple of bytes objects to a `std::vector<std::string>`.
int read_bytes_tuple(PyObject* tuple, void* strings);

/// Python ends a daemon thread that takes the GIL back while the interpreter exits, by unwinding its stack. So the GIL
/// is not taken back in a destructor, and no caller may own a Python object across this call.
template <class Work>
auto without_gil(Work work) {
  std::optional<decltype(work())> result;
  std::exception_ptr failure;
  PyThreadState* const thread = PyEval_SaveThread();
  try {
    result.emplace(work());
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  PyEval_RestoreThread(thread);
  if (failure) std::rethrow_exception(failure);
  return std::move(*result);
}

/// Does `work` on another thread, while this one runs Python's signal handlers. If one raises, as on Ctrl-C, the
/// deadline of `work` is cancelled, and this returns false with that exception set.
bool interruptibly(const std::function<void(const Deadline&)>& work);

/// Makes a capsule that owns `object`. `kind` is a string literal. A child of a fork never destroys what it inherited,
/// since the threads and the jails are its parent's.
PyObject* new_handle(const char* kind, std::shared_ptr<void> object);
/// What a capsule of that kind owns. Null, with an exception set, if it has been released or is no such capsule.
std::shared_ptr<void> owned_by(PyObject* handle, const char* kind);
/// Destroys what a capsule owns, as soon as no call uses it. Returns false, with an exception set, for another object.
bool release_handle(PyObject* handle);

}  // namespace smith::binding
