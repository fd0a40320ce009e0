#include "sandbox/python/extension/audit.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <climits>
#include <string_view>

// CPython has exported this public function since 3.8, but the limited API does not declare it.
extern "C" int PySys_AddAuditHook(int (*hook)(const char*, PyObject*, void*), void* data);  // NOLINT(*-naming)

namespace smith::extension {
namespace {

enum class Need {
  read,
  write,
  entry,  // To make, remove or rename a name. If that is a link, its target is not touched.
  network,
  process,
};

struct Event {
  std::string_view name;
  Need need;
  int paths = 1;  // How many arguments name files, from the one at `first` on.
  int first = 0;
};

constexpr std::array kEvents{
    Event{"os.chdir", Need::read},
    Event{"os.listdir", Need::read},
    Event{"os.scandir", Need::read},
    Event{"os.chmod", Need::write},
    Event{"os.chown", Need::write},
    Event{"os.link", Need::write, 2},
    Event{"os.mkdir", Need::entry},
    Event{"os.remove", Need::entry},
    Event{"os.rename", Need::entry, 2},
    Event{"os.rmdir", Need::entry},
    Event{"os.symlink", Need::entry, 1, 1},
    Event{"os.truncate", Need::write},
    Event{"os.utime", Need::write},
    Event{"sqlite3.connect", Need::write},
    Event{"socket.bind", Need::network},
    Event{"socket.connect", Need::network},
    Event{"socket.getaddrinfo", Need::network},
    Event{"socket.gethostbyaddr", Need::network},
    Event{"socket.gethostbyname", Need::network},
    Event{"socket.sendto", Need::network},
    Event{"os.exec", Need::process},
    Event{"os.fork", Need::process},
    Event{"os.forkpty", Need::process},
    Event{"os.posix_spawn", Need::process},
    Event{"os.system", Need::process},
    Event{"subprocess.Popen", Need::process},
};

const FileRules* rules = nullptr;
bool has_opened_for_writing = false;

bool refuse(const std::string& reason) {
  if (PyObject* message = PyUnicode_DecodeFSDefault(reason.c_str())) {
    PyErr_SetObject(PyExc_PermissionError, message);
    Py_DecRef(message);
  }
  return false;
}

bool lies_in(const std::string& path, const std::vector<std::string>& folders) {
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
  });
}

std::string real_entry(const std::string& path) {
  const size_t start = path.rfind('/') + 1;
  const std::string name = path.substr(start);
  if (name.empty() || name == "." || name == "..") return real_path(path);
  const std::string folder = real_path(path.substr(0, start) + ".");
  return folder + (folder.ends_with('/') ? "" : "/") + name;
}

bool check_path(PyObject* argument, Need need, bool libraries) {
  if (PyLong_Check(argument)) return true;  // A descriptor was checked when it was opened.
  std::string given = ".";
  if (argument != Py_None) {
    PyObject* bytes = nullptr;
    if (PyUnicode_FSConverter(argument, static_cast<void*>(&bytes)) == 0) return false;
    given = PyBytes_AsString(bytes);
    Py_DecRef(bytes);
  }
  const std::string path = need == Need::entry ? real_entry(given) : real_path(given);
  if (libraries && lies_in(path, rules->caches)) return true;
  if (path == "/dev/null" || lies_in(path, rules->writable)) return true;
  const bool readable = lies_in(path, rules->readable) || (libraries && lies_in(path, rules->libraries));
  if (readable && need == Need::read) return true;
  std::string allowed;
  for (const std::string& folder : rules->writable) allowed += (allowed.empty() ? "; use " : " or ") + folder;
  return refuse(given + (readable ? " is read-only in the sandbox" : " is outside the sandbox's folders") + allowed);
}

bool refuse_network() { return refuse("the sandbox has no network"); }

bool permits(std::string_view event, PyObject* arguments) {
  if (event == "open") {
    const long flags = PyLong_AsLong(PyTuple_GetItem(arguments, 2));
    const bool writes = (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC | O_APPEND)) != 0;
    has_opened_for_writing = has_opened_for_writing || writes;
    return check_path(PyTuple_GetItem(arguments, 0), writes ? Need::write : Need::read, true);
  }
  // An event loop wakes itself through a pair of local sockets.
  if (event == "socket.__new__") return PyLong_AsLong(PyTuple_GetItem(arguments, 1)) == AF_UNIX || refuse_network();
  const auto* rule = std::ranges::find(kEvents, event, &Event::name);
  if (rule == kEvents.end()) return true;
  if (rule->need == Need::network) return refuse_network();
  if (rule->need == Need::process) return refuse("the sandbox's Python cannot start a process");
  for (int at = rule->first; at < rule->first + rule->paths; ++at) {
    if (!check_path(PyTuple_GetItem(arguments, at), rule->need, true)) return false;
  }
  return true;
}

int audit_hook(const char* event, PyObject* arguments, void* /*data*/) {
  // `id()` and the like raise events in hot loops, so the `object.`, `sys.` and `builtins.` events are skipped first.
  const bool may_matter = (event[0] == 'o' && event[1] != 'b') || (event[0] == 's' && event[1] != 'y');
  return !may_matter || permits(event, arguments) ? 0 : -1;
}

}  // namespace

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  std::string head = path.starts_with('/') ? path : "./" + path;
  std::string tail;
  while (::realpath(head.empty() ? "/" : head.c_str(), resolved.data()) == nullptr) {
    const size_t slash = head.rfind('/');
    if (slash == std::string::npos) return {};
    tail.insert(0, head.substr(slash));
    head.resize(slash);
  }
  return (resolved[1] == '\0' && !tail.empty() ? "" : resolved.data()) + tail;
}

bool install_audit_hook(FileRules file_rules) {
  if (rules != nullptr) return refuse("the audit hook's rules are final");
  rules = new FileRules(std::move(file_rules));
  return PySys_AddAuditHook(audit_hook, nullptr) == 0;
}

bool may_have_opened_for_writing() { return rules == nullptr || has_opened_for_writing; }

bool check_model_may_read(PyObject* path) {
  if (rules == nullptr) return true;
  if (PyLong_Check(path)) return PyLong_AsLong(path) <= STDERR_FILENO || refuse("open a file by its name");
  return check_path(path, Need::read, false);
}

}  // namespace smith::extension
