#pragma once

#include <map>
#include <string>

#include "sandbox/jail/box/broker/call.h"

namespace smith::jail {

/// The pseudo-terminals that a jail has made. They lie in the host's /dev/pts beside the user's own, so Landlock grants
/// nothing there.
class Terminals {
 public:
  /// Answers an `open` of /dev/ptmx.
  void make(const BrokeredCall& call, int flags);
  /// Answers an `open` of `path`, which is in /dev/pts.
  void open_peer(const BrokeredCall& call, const std::string& path, int flags) const;

 private:
  /// By path. Each is opened with O_PATH, which keeps no terminal alive, and which never leads to a later terminal that
  /// has the same number.
  std::map<std::string, Fd> peers_;
};

}  // namespace smith::jail
