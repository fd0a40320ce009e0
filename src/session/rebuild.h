#pragma once

#include <string>

#include "session/history.h"
#include "session/stage.h"

namespace smith::session {

/// Brings a new stage, whose task has been posed, to the end of the last finished step: its workspace, its variables
/// and its verifier. The steps run again, each on the files that it first saw, with the tools' replies from the
/// journal. Gives a note for the model if some step did not do as before, and otherwise nothing.
Result<std::string> rebuild(const History& history, Stage& stage, const Deadline& until);

}  // namespace smith::session
