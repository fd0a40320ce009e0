#pragma once

#include "base/deadline.h"
#include "fetch/cache_entry.h"
#include "llm/local/weights.h"

namespace smith::local {

/// Each cache entry is a store of Ollama's with one model in it, under this name.
inline constexpr std::string_view kServedName = "smith";

/// The most disk that importing `files` files of `bytes` in all takes, beyond those files.
uint64_t import_bytes(size_t files, uint64_t bytes);

/// Whether the entry is marked ready and still has its model: a user who makes room may have deleted that.
bool is_imported(const fetch::CacheEntry& entry);

/// Puts the model in the cache entry, whose lock the caller holds, and marks it ready. Safetensors become 8-bit
/// weights.
Result<> import_weights(const Weights& weights, const fetch::CacheEntry& entry, const fs::path& ollama,
                        const Progress& progress, const Deadline& deadline);

}  // namespace smith::local
