#pragma once

#include <functional>
#include <optional>

#include "base/deadline.h"
#include "base/files.h"
#include "base/progress.h"

namespace smith::local {

/// The Ollama on PATH if we can use it, and otherwise the one that we installed, if we have.
std::optional<fs::path> find_ollama(const Deadline& deadline);

/// `find_ollama`, or else installs conda-forge's in the cache.
Result<fs::path> get_ollama(const Progress& progress, const Deadline& deadline);

/// The same for importing a model. Recent versions do not convert safetensors, and write a store that ours cannot read.
/// So such a version imports only a GGUF file, and only if ours cannot be installed.
Result<fs::path> get_ollama_for_import(bool is_gguf, const Progress& progress, const Deadline& deadline);

/// Calls `work` with `ollama`. If that is the user's and it fails, calls it again with our own.
Result<> try_with_ollama(const fs::path& ollama, const std::function<Result<>(const fs::path&)>& work,
                         const Progress& progress, const Deadline& deadline);

}  // namespace smith::local
