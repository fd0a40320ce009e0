#pragma once

#include "base/file_lock.h"
#include "eval/folder.h"

namespace smith::eval {

/// Takes the lock that guards the manifest and the summary.
Result<Fd> lock_folder(const fs::path& folder, const Deadline& deadline);

/// Finds out, before a model is fetched, whether `folder` can take an evaluation.
Result<> check_out_folder(const fs::path& folder);

/// Begins the evaluation in `folder`, or joins the one that is there and adds the ids and samples that it lacks. One
/// that measures something else is an input error, which names each difference. With no `shards`, their number stays.
Result<Manifest> create_or_join(const fs::path& folder, const Manifest& wanted, std::optional<int64_t> shards,
                                const Deadline& deadline);

}  // namespace smith::eval
