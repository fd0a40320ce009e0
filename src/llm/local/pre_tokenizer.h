#pragma once

#include <string_view>

#include "base/files.h"

namespace smith::local {

/// Ollama's conversion labels a pre-tokenizer that it does not know "default", which cuts indentation into other
/// tokens than the model was trained on. The model then indents by five and doubles spaces. This gives the GGUF files
/// of `blobs` that have that label `name`, llama.cpp's for the right one, in place. It has at most seven bytes.
Result<> relabel_pre_tokenizer(const fs::path& blobs, std::string_view name);

}  // namespace smith::local
