// The `_template` module, by which a warm Python forks into jails. Its types are in python/_template.pyi.

#include <Python.h>
#include <malloc.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "sandbox/jail/box/forks.h"

namespace smith::extension {
namespace {

PyObject* list_of_bytes(const std::vector<std::string>& strings) {
  PyObject* list = PyList_New(std::ssize(strings));
  for (Py_ssize_t at = 0; list != nullptr && at < std::ssize(strings); ++at) {
    PyList_SetItem(list, at, PyBytes_FromString(strings[at].c_str()));
  }
  return list;
}

// Python's start leaves holes all over the heap. A fork that allocated in them would copy a page for each, so they are
// filled, for good, and its allocations lie together at the top.
void fill_holes_in_heap() {
  const struct mallinfo2 heap = ::mallinfo2();
  const char* top = static_cast<char*>(::sbrk(0)) - heap.keepcost;
  for (size_t size = 2048, filled = 0; size > 0; size -= 16) {
    while (filled < heap.arena && static_cast<char*>(std::malloc(size)) < top) filled += size;
  }
}

PyObject* fork_jails(PyObject* /*module*/, PyObject* arguments) {
  Py_ssize_t count = 0;
  PyObject* enter = nullptr;
  if (PyArg_ParseTuple(arguments, "nO", &count, &enter) == 0) return nullptr;

  // A jail's first process is safe from the program's signals only while it has no handler.
  const struct sigaction none{};
  struct sigaction pythons{};
  ::sigaction(SIGINT, &none, &pythons);
  PyOS_BeforeFork();
  fill_holes_in_heap();
  jail::fork_jails(static_cast<size_t>(count), [&](const jail::Program& program) {
    ::sigaction(SIGINT, &pythons, nullptr);
    ::signal(SIGPIPE, SIG_IGN);
    ::clearenv();
    for (const std::string& variable : program.environment) ::putenv(const_cast<char*>(variable.c_str()));
    PyOS_AfterFork_Child();
    if (PyObject_CallFunction(enter, "NN", list_of_bytes(program.argv), list_of_bytes(program.environment)) ==
        nullptr) {
      PyErr_Print();
    }
    ::_exit(1);
  });
  PyOS_AfterFork_Parent();
  ::sigaction(SIGINT, &pythons, nullptr);
  return Py_BuildValue("");
}

std::array<PyMethodDef, 2> template_methods{{{"fork_jails", fork_jails, METH_VARARGS, nullptr}, {}}};
PyModuleDef template_definition{PyModuleDef_HEAD_INIT, "_template", nullptr, -1, template_methods.data()};

}  // namespace
}  // namespace smith::extension

PyMODINIT_FUNC PyInit__template() { return PyModule_Create(&smith::extension::template_definition); }
