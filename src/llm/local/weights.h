#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace smith::local {

/// A model's files on this machine: one GGUF file, or safetensors with their settings and tokenizer.
struct Weights {
  struct File {
    fs::path path;
    std::string sha256;  ///< Empty if it has yet to be worked out.
  };

  std::vector<File> files;
  bool is_chatml = false;  ///< It is known to take that prompt format.
  /// The files are our own, so Ollama may have them under a second name in place of a copy.
  bool may_be_linked = false;
};

/// The model at a path that the user named. Anything else there is an input error.
Result<Weights> find_weights(const fs::path& path);

/// Text that changes when one of the files moves or is changed.
std::string fingerprint(const Weights& weights);

uint64_t total_bytes(const Weights& weights);

}  // namespace smith::local
