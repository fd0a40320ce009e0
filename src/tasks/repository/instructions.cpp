#include "tasks/repository/instructions.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/environment.h"
#include "base/text.h"
#include "tasks/repository/document_text.h"

namespace smith::tasks {
namespace {

constexpr std::array kInstructionNames = {"AGENTS.md", "CLAUDE.md"};
constexpr size_t kMaxInstructionBytes = 16'000;
/// For all the files of the prompt, or of one note.
constexpr size_t kMaxInstructionBytesAtOnce = 48'000;

/// Other projects' instructions are not this one's.
bool holds_dependencies(const fs::path& name) { return name == "node_modules" || name == "site-packages"; }

}  // namespace

std::string Instructions::text_or_warn(const std::string& name, const Result<std::optional<std::string>>& bytes) {
  const Result<std::string> text = document_text(bytes);
  if (text) return std::string(trim(*text));
  warnings_.push_back(fmt::format("{} was not given to the model: {}", name, text.error().message));
  return {};
}

void Instructions::add_own(std::vector<File>& found) {
  for (const char* name : kInstructionNames) {
    // The user's own link may lead anywhere, as into a repository of dotfiles.
    const fs::path file = config_folder() / name;
    std::string text = text_or_warn(file, files_.read_own("/", file, kMaxDocumentBytes));
    if (text.empty()) continue;
    found.push_back({file, fmt::format("The user's own {}:", name), std::move(text)});
    return;
  }
}

void Instructions::add_of(const fs::path& folder, std::vector<File>& found) {
  if (!visited_.insert(folder).second) return;
  for (const char* file : kInstructionNames) {
    const std::string name = printable((folder / file).lexically_relative(files_.root()).string());
    std::string text = text_or_warn(name, files_.read(folder / file, kMaxDocumentBytes));
    if (text.empty()) continue;
    const bool is_nested = folder != files_.root() && is_within(folder, files_.root());
    const std::string title = fmt::format("The project's {}{}:", name, is_nested ? ", for work in its folder" : "");
    if (!contains(earlier_notes_, title)) found.push_back({name, title, std::move(text)});
    return;
  }
}

std::string Instructions::show(const std::vector<File>& found) {
  std::vector<std::string> sections;
  size_t room = kMaxInstructionBytesAtOnce;
  // The file that is nearest to the work comes last, and has the first claim to room.
  for (const File& file : std::views::reverse(found)) {
    const std::string_view shown = first_bytes(file.text, std::min(room, kMaxInstructionBytes));
    room -= shown.size();
    sections.insert(sections.begin(), fmt::format("{}\n{}", file.title, shown));
    if (shown.size() == file.text.size()) continue;
    const bool is_in_reach = !file.name.starts_with("../") && !file.name.starts_with('/');
    sections.front() += is_in_reach ? "\n[cut here; read the file for the rest]" : "\n[cut here]";
    warnings_.push_back(fmt::format("the model was given only the first {} bytes of {}",
                                    with_commas(static_cast<int64_t>(shown.size())), file.name));
  }
  return join(sections, "\n\n");
}

std::string Instructions::at_start(bool with_own) {
  std::vector<File> found;
  if (with_own) add_own(found);
  for (const fs::path& folder : files_.folders_down_to_root()) add_of(folder, found);
  return show(found) + (found.size() > 1 ? "\n\nWhere these instructions disagree, the later one holds." : "");
}

void Instructions::forget_nested() {
  std::erase_if(visited_, [&](const fs::path& folder) { return !is_within(files_.root(), folder); });
  earlier_notes_.clear();
}

std::string Instructions::for_paths(const std::set<std::string>& paths) {
  std::vector<File> found;
  for (const std::string& path : paths) {
    fs::path folder = files_.root();
    for (const fs::path& name : fs::path(path)) {
      folder /= name;
      std::error_code error;
      if (name.empty() || holds_dependencies(name) || !fs::is_directory(folder, error)) break;
      // A link to a folder has that folder's instructions.
      folder = fs::canonical(folder, error);
      if (!is_within(folder, files_.root())) break;
      add_of(folder, found);
    }
  }
  return show(found);
}

}  // namespace smith::tasks
