#include "session/sandbox_notes.h"

#include "base/text.h"
#include "schema/json.h"

namespace smith::session {

std::string notes_for_model(const sandbox::Setup& setup) {
  std::vector<std::string> files;
  for (const fs::path file : setup.files) {
    std::error_code ignored;
    const auto bytes = static_cast<int64_t>(fs::file_size(file, ignored));
    files.push_back(fmt::format("{} ({} bytes)", to_text(file.filename().string()), with_commas(bytes)));
  }
  std::string notes;
  if (!files.empty())
    notes += fmt::format("\n\nThe user's files, for Python's open() in {}: {}", sandbox::kScratch, join(files, ", "));
  if (!setup.out_dir.empty())
    notes += fmt::format("\n\nThe user gets the files that your Python leaves in {}.", sandbox::kScratch);
  if (!setup.more_imports.empty())
    notes += "\n\nYou may also import: " + replace_all(join(setup.more_imports, ", "), ".*", "");
  return notes;
}

std::string missing_imports_warning(sandbox::Python& python, const sandbox::Setup& setup, const Deadline& deadline) {
  if (setup.more_imports.empty()) return {};
  sandbox::Frame names;
  for (const std::string& pattern : setup.more_imports) names.push_back(pattern.substr(0, pattern.find('.')));
  const Result<sandbox::Frame> missing = python.call("runner.modules", "missing", names, deadline);
  if (!missing || missing->empty()) return {};
  return fmt::format("--allow-import: {} has no module {}. Name an environment that has it with --python",
                     setup.python.executable, join(*missing, ", "));
}

}  // namespace smith::session
