// The `_smith` module: what the runner cannot do, or cannot do safely, in Python. Its types are in lib/_smith.pyi.

#include <Python.h>

#include <array>

#include "sandbox/python/extension/audit.h"
#include "sandbox/python/extension/checkpoint.h"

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

std::array<PyMethodDef, 5> methods{{{"guard", guard, METH_VARARGS, nullptr},
                                    {"check_open", check_open, METH_O, nullptr},
                                    {"checkpoint", checkpoint, METH_NOARGS, nullptr},
                                    {"kept_checkpoint", kept_checkpoint, METH_NOARGS, nullptr},
                                    {}}};
PyModuleDef definition{PyModuleDef_HEAD_INIT, "_smith", nullptr, -1, methods.data()};

}  // namespace
}  // namespace smith::extension

PyMODINIT_FUNC PyInit__smith() { return PyModule_Create(&smith::extension::definition); }
