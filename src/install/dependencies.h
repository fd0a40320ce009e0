#pragma once

#include "install/installer.h"
#include "install/standard_commands.h"

namespace smith::install {

/// How each complaint about a fresh install begins.
inline constexpr std::string_view kFreshInstall = "the fresh install";

/// What one attempt installs: by the model's own commands in its workspace, and afresh for each check of its patch.
class Dependencies {
 public:
  /// `project` must outlive it.
  Dependencies(const workspace::Project& project, Installer installer, checks::Tell tell)
      : project_(project), installer_(std::move(installer)), tell_(std::move(tell)) {}

  [[nodiscard]] Installer& installer() { return installer_; }
  [[nodiscard]] const Installer& installer() const { return installer_; }

  /// Runs a command of the model's.
  Result<Installed> install(const workspace::Workspace& place, const std::string& command, Seconds limit,
                            const Deadline& deadline);
  /// How many of those have run. Results of the check from before the latest no longer hold.
  [[nodiscard]] int64_t count() const { return count_; }

  /// The command that gives a tree with `changed` files what they need. Empty if the model has installed nothing.
  [[nodiscard]] Result<std::string> command_for(const workspace::Workspace& place,
                                                const std::vector<std::string>& changed,
                                                const Deadline& deadline) const;

  /// Runs that command in a clean workspace that holds `tree`, which is `patch` or a part of it. The project's files
  /// are then put back, so that the check judges the patch and not what the install made of it. It is an input error,
  /// in words for the model, if the patch's manifests cannot be installed or its lock files are out of date.
  Result<> install_afresh(const workspace::Workspace& clean, const checks::Files& tree, const checks::Files& patch,
                          const Deadline& deadline);
  /// The files by which the last fresh install of a whole patch makes Python run code as it starts.
  [[nodiscard]] const std::vector<std::string>& start_up_files() const { return start_up_files_; }

 private:
  [[nodiscard]] Result<Plan> plan(const Needs& needs, const workspace::Workspace& place,
                                  const Deadline& deadline) const;
  Result<> remove_secrets(const workspace::Workspace& clean, const Deadline& deadline) const;

  const workspace::Project& project_;
  Installer installer_;
  checks::Tell tell_;
  Needs needs_;                 ///< By the model's commands alone.
  bool has_succeeded_ = false;  ///< One of those commands has.
  int64_t count_ = 0;
  std::vector<std::string> start_up_files_;
};

}  // namespace smith::install
