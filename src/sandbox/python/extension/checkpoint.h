#pragma once

#include <sys/types.h>

namespace smith::extension {

/// Ends the previous checkpoint, and leaves a paused copy of this process as an orphan. Gives the copy's pid, or -1 if
/// a limit prevents the fork.
///
/// The copy wakes when a descriptor arrives on descriptor 4. It makes that its channel, and returns 0 from this call.
pid_t take_checkpoint();

/// Leaves one more such copy, which later checkpoints do not end. The jail's init must stop it, or it would wake in
/// place of another. When it wakes, its open files are at the positions that they had.
pid_t take_kept_checkpoint();

}  // namespace smith::extension
