#pragma once

#include <linux/seccomp.h>

#include "sandbox/jail/box/plan.h"

/// An overlay in a user namespace cannot rename a folder that a lower layer has, and fails with EXDEV. `mv` then copies
/// the folder, but `git mv` and `os.rename` give up. So the jail's first process hears of each rename beforehand.
namespace smith::jail {

/// Inside the jail: whether a folder that it can write is such an overlay.
bool writes_to_overlay(const Plan& plan);

bool is_rename(const seccomp_data& call);

/// If the call renames a folder of a lower layer under one of `writable`, rebuilds that folder in the upper layer. The
/// kernel then makes the call itself, with all its checks. If the folder cannot be rebuilt, it stays as it was.
void prepare_rename(const seccomp_notif& request, const std::vector<std::string>& writable);

}  // namespace smith::jail
