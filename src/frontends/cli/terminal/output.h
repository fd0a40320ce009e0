#pragma once

#include <string_view>

#include "base/deadline.h"

/// The command line's standard output and standard error. What a slow reader has not taken waits in memory, so that
/// no reader can hold up a run. Where both streams go to one place, they stay in order. Any thread may write.
namespace smith::cli {

/// Writes progress or a message. Text is dropped, with a note, while the reader is many megabytes behind.
void write_to_stderr(std::string_view text);

/// Writes a result, of which nothing is dropped. A failure shows in the next two functions.
void write_to_stdout(std::string_view text);

/// Waits until the reader of standard output is at most `bytes_behind` behind. Fails if any write to it has failed.
Result<> wait_for_stdout(const Deadline& until, size_t bytes_behind = 0);

/// Waits, as the program ends, until both streams are written. A pipe that carries only standard error is given up once
/// nobody reads it. After an interruption, each stream gets a moment and no more. Fails like `wait_for_stdout`.
Result<> finish_output(const Deadline& until);

}  // namespace smith::cli
