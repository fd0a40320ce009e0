#pragma once

#include <string_view>

#include "sandbox/jail/box/broker/call.h"

namespace smith::jail {

/// Answers an `open` of `path`, which is relative to /proc. The jail may read what describes its own processes.
void open_proc_file(const BrokeredCall& call, std::string_view path, int flags);

}  // namespace smith::jail
