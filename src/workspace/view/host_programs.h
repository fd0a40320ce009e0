#pragma once

#include <map>

#include "base/deadline.h"
#include "base/files.h"
#include "sandbox/jail/policy.h"

namespace smith::workspace {

/// Our helpers and the host's ripgrep and ctags, made to run in an image whatever its libc: each through the host's
/// loader, with the libraries that it needs and no other file of the host.
class HostPrograms {
 public:
  /// The folder to put on the tools' PATH.
  static constexpr const char* kPath = "/.smith-host/bin";
  static constexpr const char* kTop = "/.smith-host";

  /// `scripts` is a new folder, which must outlive the jails.
  static Result<HostPrograms> gather(const fs::path& scripts, const Deadline& deadline);

  [[nodiscard]] const std::vector<jail::Mount>& mounts() const { return mounts_; }
  /// What starts "smith-tools" or "smith-box".
  [[nodiscard]] const std::vector<std::string>& command(const std::string& helper) const { return helpers_.at(helper); }

 private:
  /// Shows the libraries of `program`, and gives what starts it when it lies at `place`.
  Result<std::vector<std::string>> carry(const fs::path& program, const std::string& place, const Deadline& deadline);
  void show(const std::string& source, const std::string& target);

  std::vector<jail::Mount> mounts_;
  std::map<std::string, std::vector<std::string>> helpers_;
};

}  // namespace smith::workspace
