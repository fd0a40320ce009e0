#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace smith::local {

/// A model's files on this machine: one GGUF file, or safetensors with their settings and tokenizer.
struct Weights {
  struct File {
    fs::path path;
    std::string sha256;  ///< Empty if it has not been computed yet.
  };

  std::vector<File> files;
  bool is_chatml = false;  ///< Whether the model is known to use the ChatML prompt format.
  /// Whether we downloaded the files ourselves. Then Ollama's store may hold hard links to them instead of copies.
  bool may_be_linked = false;
};

/// The model at a path that the user named. Anything else there is an input error.
Result<Weights> find_weights(const fs::path& path);

/// Text that changes when one of the files moves or is changed.
std::string fingerprint(const Weights& weights);

uint64_t total_bytes(const Weights& weights);

}  // namespace smith::local
