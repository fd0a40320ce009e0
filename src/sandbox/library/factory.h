#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sandbox/python/python.h"

namespace smith::sandbox {

/// What a program that embeds the sandbox asks for.
struct SandboxOptions {
  PythonFacts python;                 ///< Of the Python that the sandbox runs, which is usually the caller's own.
  std::string config = "{}";          ///< The sandbox's config, as JSON text.
  std::vector<std::string> readable;  ///< More folders of the host to show, read-only.
  /// Modules that the fork server imports, outside any jail. The code may import their packages.
  std::vector<std::string> preload;
  bool rollback = true;  ///< Whether a step that is killed is undone. If not, all variables and files go with it.
};

/// What sandboxes with the same options share: their settings and their fork server. Any thread may use it. The
/// destructor waits until the jails have been cleaned up.
class SandboxFactory {
 public:
  /// Checks the options, and starts the fork server without waiting for it.
  static Result<std::shared_ptr<const SandboxFactory>> make(const SandboxOptions& options);

  SandboxFactory(Setup setup, bool rollback);

  [[nodiscard]] const Setup& setup() const { return setup_; }
  /// The factory must outlive it.
  [[nodiscard]] Result<std::unique_ptr<Runner>> start_runner(const Deadline& deadline) const;

 private:
  Setup setup_;
  Surroundings surroundings_;
  jail::Launch launch_;
};

}  // namespace smith::sandbox
