#pragma once

#include <string>

#include "base/deadline.h"
#include "base/files.h"
#include "base/progress.h"

namespace smith::datasets {

/// The file for what a user gave as `--data`. Read it with `for_each_row` of "schema/rows.h", which takes Parquet too
/// and names a bad row by its line.
///
/// A file that exists is given back as it is. Otherwise `name_or_file` is NAME or NAME:SPLIT, which is downloaded once
/// and then needs no network. Each benchmark's own name is its default data set:
///
///     swebench (also verified, SWE-bench/SWE-bench_Verified), lite, lite:dev
///     mbpp (the sanitized test split), mbpp:train, mbpp:validation, mbpp:prompt, mbpp:all, mbpp-full[:SPLIT]
///     mbpp-plus (the rows of MbppPlus-OriginFmt)
///
/// Anything else is an input error that lists the names.
Result<fs::path> locate(const std::string& name_or_file, const Progress& progress, const Deadline& deadline);

/// Whether `name` is one that `locate` can download, with or without a split.
bool is_name(const std::string& name);

/// The folder that holds a name's download, with all its splits. It may not exist.
Result<fs::path> folder_of(const std::string& name);

}  // namespace smith::datasets
