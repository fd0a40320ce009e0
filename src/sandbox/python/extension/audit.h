#pragma once

#include <Python.h>

#include <string>
#include <vector>

namespace smith::extension {

/// Folders as real paths.
struct FileRules {
  std::vector<std::string> writable;
  std::vector<std::string> readable;
  std::vector<std::string> libraries;  ///< Readable for imports, and not offered to the model's `open`.
  std::vector<std::string> caches;     ///< Writable for libraries, and not offered either.
};

/// Adds the audit hook, which cannot be removed. From then on Python raises PermissionError for a file outside
/// `rules`, for the network and for a new process. Gives false, with an exception set, if it cannot be added.
bool install_audit_hook(FileRules rules);

/// False if the hook is there, and Python has never opened a file for writing since.
bool may_have_opened_for_writing();

/// Whether the model's own code may open `path`. If not, an exception is set.
bool check_model_may_read(PyObject* path);

/// `path` with its links resolved, as far as it exists.
std::string real_path(const std::string& path);

}  // namespace smith::extension
