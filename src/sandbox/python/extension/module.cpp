// The `_smith` module: what the runner cannot do, or cannot do safely, in Python. Its types are in lib/_smith.pyi.

#include <Python.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "sandbox/python/extension/audit.h"
#include "sandbox/python/extension/checkpoint.h"
#include "sandbox/values/values.h"

namespace smith::extension {
namespace {

bool read_folders(PyObject* list, std::vector<std::string>& folders) {
  for (Py_ssize_t at = 0; at < PyList_Size(list); ++at) {
    PyObject* bytes = nullptr;
    if (PyUnicode_FSConverter(PyList_GetItem(list, at), static_cast<void*>(&bytes)) == 0) return false;
    folders.push_back(real_path(PyBytes_AsString(bytes)));
    Py_DecRef(bytes);
  }
  return PyErr_Occurred() == nullptr;
}

PyObject* guard(PyObject* /*module*/, PyObject* arguments) {
  PyObject* writable = nullptr;
  PyObject* readable = nullptr;
  PyObject* libraries = nullptr;
  PyObject* caches = nullptr;
  FileRules folders;
  const bool installed = PyArg_ParseTuple(arguments, "OOOO", &writable, &readable, &libraries, &caches) != 0 &&
                         read_folders(writable, folders.writable) && read_folders(readable, folders.readable) &&
                         read_folders(libraries, folders.libraries) && read_folders(caches, folders.caches) &&
                         install_audit_hook(std::move(folders));
  return installed ? Py_BuildValue("") : nullptr;
}

PyObject* check_open(PyObject* /*module*/, PyObject* path) {
  return check_model_may_read(path) ? Py_BuildValue("") : nullptr;
}

PyObject* checkpoint(PyObject* /*module*/, PyObject* /*none*/) { return PyLong_FromLong(take_checkpoint()); }

PyObject* kept_checkpoint(PyObject* /*module*/, PyObject* /*none*/) { return PyLong_FromLong(take_kept_checkpoint()); }

bool is_file_being_written(const pollfd& polled) {
  struct stat status{};
  return (polled.revents & POLLOUT) != 0 && ::fstat(polled.fd, &status) == 0 && S_ISREG(status.st_mode) &&
         (::fcntl(polled.fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

// One call finds the open descriptors, and a plain file always polls as writable.
PyObject* may_be_writing_file(PyObject* /*module*/, PyObject* /*none*/) {
  if (!may_have_opened_for_writing()) return PyBool_FromLong(0);
  std::array<pollfd, 256> all{};  // An interpreter's RLIMIT_NOFILE.
  for (size_t fd = 0; fd < all.size(); ++fd) all[fd] = {static_cast<int>(fd), POLLOUT, 0};
  return PyBool_FromLong(::poll(all.data(), all.size(), 0) < 0 || std::ranges::any_of(all, is_file_being_written));
}

template <values::Others Others>
PyObject* encode_value(PyObject* /*module*/, PyObject* value) {
  const std::optional<std::string> bytes = values::encode(value, Others);
  return bytes ? PyBytes_FromStringAndSize(bytes->data(), std::ssize(*bytes)) : nullptr;
}

PyObject* decode_value(PyObject* /*module*/, PyObject* bytes) {
  char* data = nullptr;
  Py_ssize_t size = 0;
  if (PyBytes_AsStringAndSize(bytes, &data, &size) != 0) return nullptr;
  return values::decode({data, static_cast<size_t>(size)});
}

std::array<PyMethodDef, 9> methods{{{"guard", guard, METH_VARARGS, nullptr},
                                    {"check_open", check_open, METH_O, nullptr},
                                    {"checkpoint", checkpoint, METH_NOARGS, nullptr},
                                    {"kept_checkpoint", kept_checkpoint, METH_NOARGS, nullptr},
                                    {"may_be_writing_file", may_be_writing_file, METH_NOARGS, nullptr},
                                    {"encode", encode_value<values::Others::as_repr>, METH_O, nullptr},
                                    {"encode_plain", encode_value<values::Others::refuse>, METH_O, nullptr},
                                    {"decode", decode_value, METH_O, nullptr},
                                    {}}};
PyModuleDef definition{PyModuleDef_HEAD_INIT, "_smith", nullptr, -1, methods.data()};

}  // namespace
}  // namespace smith::extension

PyMODINIT_FUNC PyInit__smith() { return PyModule_Create(&smith::extension::definition); }
