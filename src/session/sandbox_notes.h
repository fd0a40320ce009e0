#pragma once

#include <string>

#include "sandbox/python/python.h"

/// What the model and the user are told of --file, --out-dir and --allow-import.
namespace smith::session {

/// Paragraphs to follow the task's statement. It is empty without those flags.
std::string notes_for_model(const sandbox::Setup& setup);

/// A warning for the user if a module of --allow-import is not installed, and otherwise empty.
std::string missing_imports_warning(sandbox::Python& python, const sandbox::Setup& setup, const Deadline& deadline);

}  // namespace smith::session
