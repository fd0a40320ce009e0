#pragma once

#include <optional>

#include "base/deadline.h"
#include "base/files.h"
#include "base/progress.h"

namespace smith::local {

/// The Ollama on PATH if it is new enough, and otherwise the one that we installed, if we have.
std::optional<fs::path> find_ollama(const Deadline& deadline);

/// `find_ollama`, or else installs conda-forge's in the cache.
Result<fs::path> get_ollama(const Progress& progress, const Deadline& deadline);

}  // namespace smith::local
