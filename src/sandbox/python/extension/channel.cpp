#include "sandbox/python/extension/channel.h"

#include <unistd.h>

#include <memory>
#include <new>
#include <span>
#include <string>

#include "sandbox/python/frame_sizes.h"

namespace smith::extension {
namespace {

using sandbox::kSizeBytes;
using Owned = std::unique_ptr<PyObject, decltype(&Py_DecRef)>;

// Other threads run meanwhile, and a signal's handler may raise.
template <class Call>
bool transfer(std::span<char> bytes, Call call) {
  while (!bytes.empty()) {
    PyThreadState* thread = PyEval_SaveThread();
    const ssize_t count = call(kChannel, bytes.data(), bytes.size());
    PyEval_RestoreThread(thread);
    if (count == 0) ::_exit(0);
    if (count < 0 && errno != EINTR) return PyErr_SetFromErrno(PyExc_OSError) != nullptr;
    if (count < 0 && PyErr_CheckSignals() != 0) return false;
    if (count > 0) bytes = bytes.subspan(static_cast<size_t>(count));
  }
  return true;
}

}  // namespace

bool send_frame(PyObject* fields) try {
  std::string body;
  for (Py_ssize_t at = 0; at < PyTuple_Size(fields); ++at) {
    const Owned field(PyUnicode_AsEncodedString(PyTuple_GetItem(fields, at), "utf-8", "backslashreplace"), Py_DecRef);
    if (!field) return false;
    const auto size = static_cast<size_t>(PyBytes_Size(field.get()));
    if (body.size() + kSizeBytes + size > sandbox::kMaxFrameBytes) {
      PyErr_Format(PyExc_ValueError, "over %zu MB cannot leave the sandbox at once", sandbox::kMaxFrameBytes >> 20);
      return false;
    }
    sandbox::append_size(body, size);
    body.append(PyBytes_AsString(field.get()), size);
  }
  std::string bytes;
  sandbox::append_size(bytes, body.size());
  return transfer(bytes += body, ::write);
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory() != nullptr;
}

PyObject* receive_frame() try {
  std::string body(kSizeBytes, '\0');
  if (!transfer(body, ::read)) return nullptr;
  body.resize(sandbox::leading_size(body));
  if (!transfer(body, ::read)) return nullptr;

  Owned fields(PyList_New(0), Py_DecRef);
  for (std::string_view rest = body; fields && rest.size() >= kSizeBytes;) {
    const std::string_view text = rest.substr(kSizeBytes, sandbox::leading_size(rest));
    const Owned field(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"), Py_DecRef);
    if (!field || PyList_Append(fields.get(), field.get()) != 0) return nullptr;
    rest.remove_prefix(kSizeBytes + text.size());
  }
  return fields.release();
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

}  // namespace smith::extension
