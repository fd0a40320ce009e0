#pragma once

#include <string>
#include <vector>

#include "base/deadline.h"
#include "base/files.h"
#include "frontends/cli/arguments/flags.h"

namespace smith::cli {

/// One thing that a run's folder asks for, and that only its user can allow.
struct Grant {
  std::string flag;  ///< The flag that it stands for, or empty if there is none.
  std::string value;
  std::string effect;  ///< Such as "runs on this machine".
};
using Grants = std::vector<Grant>;

void add_trust_flag(Flags& command, bool& trust);

/// Asks on the terminal whether the run in `folder`, which someone else made, may have `grants`. A refusal, or the
/// lack of a terminal, is an input error that lists them. With no grants there is no question.
Result<> ask_for_consent(const fs::path& folder, const Grants& grants, const Deadline& until);

}  // namespace smith::cli
