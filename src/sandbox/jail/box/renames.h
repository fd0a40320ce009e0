#pragma once

#include <linux/seccomp.h>

#include <cstdint>
#include <functional>
#include <string>

#include "sandbox/jail/box/caller.h"
#include "sandbox/jail/box/plan.h"

/// An overlay in a user namespace cannot rename a folder that a lower layer has, and fails with EXDEV. `mv` then copies
/// the folder, but `git mv` and `os.rename` give up. So the jail's first process hears of each rename beforehand.
namespace smith::jail {

/// Inside the jail: whether a folder that it can write is such an overlay.
bool writes_to_overlay(const Plan& plan);

bool is_rename(const seccomp_data& call);

/// Rebuilds folders of a lower layer in the upper one. The first process has the program's user and capabilities, but
/// neither its Landlock rules nor its limits. So this acts only in folders that the program can name and write, and in
/// all it copies no more than the jail's disk limit.
class FolderCopier {
 public:
  /// `may_go_on` is asked before each file. `plan` must outlive it.
  FolderCopier(const Plan& plan, std::function<bool()> may_go_on)
      : plan_(plan), may_go_on_(std::move(may_go_on)), bytes_left_(plan.policy.resources.scratch_mb << 20) {}

  /// Rebuilds the folder that the call would rename, if it needs that. The kernel then makes the call itself, with all
  /// its checks. If the folder cannot be rebuilt, it stays as it was.
  void prepare_rename(const seccomp_notif& request);

 private:
  void make_movable(const Caller& caller, int start, uint64_t address);
  bool copy_up_folder(int parent, const std::string& name, int depth);
  bool move_entries(int from, int to, int depth);

  const Plan& plan_;
  std::function<bool()> may_go_on_;
  int64_t bytes_left_;
};

}  // namespace smith::jail
