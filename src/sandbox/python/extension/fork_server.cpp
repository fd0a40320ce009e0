// The `_fork_server` module, with which a running Python forks into jails. Its types are in lib/_fork_server.pyi.

#include <Python.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "sandbox/jail/box/fork_loop.h"

namespace smith::extension {
namespace {

PyObject* list_of_bytes(const std::vector<std::string>& strings) {
  PyObject* list = PyList_New(std::ssize(strings));
  for (Py_ssize_t at = 0; list != nullptr && at < std::ssize(strings); ++at) {
    PyList_SetItem(list, at, PyBytes_FromString(strings[at].c_str()));
  }
  return list;
}

PyObject* serve_forks(PyObject* /*module*/, PyObject* arguments) {
  Py_ssize_t count = 0;
  PyObject* enter = nullptr;
  if (PyArg_ParseTuple(arguments, "nO", &count, &enter) == 0) return nullptr;

  // The kernel shields a jail's init only from signals that it has no handler for, so Python's handler is set aside.
  const struct sigaction none{};
  struct sigaction pythons{};
  ::sigaction(SIGINT, &none, &pythons);
  PyOS_BeforeFork();
  jail::serve_forks(static_cast<size_t>(count), [&](const jail::Program& program) {
    ::sigaction(SIGINT, &pythons, nullptr);
    ::signal(SIGPIPE, SIG_IGN);
    ::clearenv();
    for (const std::string& variable : program.environment) {
      const size_t equals = variable.find('=');
      ::setenv(variable.substr(0, equals).c_str(), variable.substr(equals + 1).c_str(), 1);
    }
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

std::array<PyMethodDef, 2> fork_server_methods{{{"serve_forks", serve_forks, METH_VARARGS, nullptr}, {}}};
PyModuleDef fork_server_definition{PyModuleDef_HEAD_INIT, "_fork_server", nullptr, -1, fork_server_methods.data()};

}  // namespace
}  // namespace smith::extension

PyMODINIT_FUNC PyInit__fork_server() { return PyModule_Create(&smith::extension::fork_server_definition); }
