#include "tasks/repository/skills.h"

#include <algorithm>

#include "base/environment.h"
#include "base/first_few.h"
#include "base/text.h"
#include "tasks/repository/document_text.h"
#include "workspace/diff/version.h"

namespace smith::tasks {
namespace {

constexpr const char* kSkillFile = "SKILL.md";
constexpr size_t kMaxSkillNameBytes = 64;
constexpr size_t kMaxSkillDescriptionBytes = 1024;
constexpr size_t kMaxSkillListingBytes = 16'000;

struct ReadSkill {
  std::string name;
  std::string file = kSkillFile;

  static constexpr auto fields() {
    return std::tuple{schema::required("name", &ReadSkill::name), schema::optional("file", &ReadSkill::file)};
  }
};

std::string without_yaml_quotes(const std::string& value) {
  if (value.size() < 2 || value.front() != value.back()) return value;
  const std::string inside = value.substr(1, value.size() - 2);
  if (value.front() == '\'') return replace_all(inside, "''", "'");
  return value.front() == '"' ? replace_all(inside, "\\\"", "\"") : value;
}

}  // namespace

std::string front_matter_field(std::string_view document, std::string_view key) {
  const std::vector<std::string_view> lines = split_lines(trim(document));
  const auto is_fence = [](std::string_view line) { return trim_end(line) == "---"; };
  if (lines.empty() || !is_fence(lines.front())) return {};
  const auto end = std::find_if(lines.begin() + 1, lines.end(), is_fence);
  const std::string start = fmt::format("{}:", key);
  auto line = std::find_if(lines.begin(), end, [&](std::string_view each) { return each.starts_with(start); });
  if (line == end) return {};
  std::string value(trim(line->substr(start.size())));
  if (value.starts_with('>') || value.starts_with('|')) value.clear();
  for (++line; line != end && (line->empty() || line->starts_with(' ') || line->starts_with('\t')); ++line) {
    if (!trim(*line).empty()) value += fmt::format(" {}", trim(*line));
  }
  return without_yaml_quotes(std::string(trim(value)));
}

Skills::Skills(const workspace::ProjectFiles& files, bool with_own) : files_(files) {
  if (const std::optional<std::string> home = environment("HOME"); with_own && home) add_all_in(*home, true);
  for (const fs::path& folder : files.folders_down_to_root()) add_all_in(folder, false);
  make_listing();
}

void Skills::add_all_in(const fs::path& folder, bool is_own) {
  using workspace::diff::Entry;
  const fs::path all = folder / ".agents/skills";
  std::vector<Entry> entries = workspace::diff::list_folder(all / ".").value_or(std::vector<Entry>());
  std::ranges::sort(entries, {}, &Entry::name);
  for (const Entry& entry : entries) {
    Skill skill{all / entry.name, is_own};
    const Result<std::string> text = text_of(skill, kSkillFile);
    if (text && text->empty()) continue;
    if (text) skill.description = first_bytes(front_matter_field(*text, "description"), kMaxSkillDescriptionBytes);
    if (skill.description.empty()) {
      warnings_.push_back(fmt::format("the skill {} was left out: {}", printable(skill.folder.string()),
                                      text ? "its front matter has no description" : text.error().message));
      continue;
    }
    std::string name = front_matter_field(*text, "name");
    if (name.empty()) name = replace_all(printable(entry.name), "\n", " ");
    skills_[std::string(first_bytes(name, kMaxSkillNameBytes))] = std::move(skill);
  }
}

void Skills::make_listing() {
  if (skills_.empty()) return;
  listing_ = "Skills. If one fits the task, print(read_skill(name)) first, and follow it:";
  std::vector<std::string> unlisted;
  // The project's own have the first claim to room.
  for (const bool is_own : {false, true}) {
    for (const auto& [name, skill] : skills_) {
      if (skill.is_own != is_own) continue;
      const bool is_in_reach = !is_own && is_within(skill.folder, files_.root());
      const std::string path = printable((skill.folder / kSkillFile).lexically_relative(files_.root()).string());
      const std::string line =
          fmt::format("\n* {}{}: {}", name, is_in_reach ? " (" + path + ")" : "", skill.description);
      if (listing_.size() + line.size() <= kMaxSkillListingBytes) {
        listing_ += line;
      } else {
        unlisted.push_back(name);
      }
    }
  }
  if (!unlisted.empty()) warnings_.push_back("the prompt has no room to list these skills: " + first_few(unlisted));
}

Result<std::string> Skills::text_of(const Skill& skill, const fs::path& file) const {
  const fs::path path = (skill.folder / file).lexically_normal();
  if (!is_within(path, skill.folder.lexically_normal())) return fail(Cause::input, "it is not in the skill's folder");
  if (!skill.is_own) return document_text(files_.read(path, kMaxDocumentBytes));
  // A manager of dotfiles may link each file by itself.
  return document_text(files_.read_own(file == kSkillFile ? "/" : skill.folder, path, kMaxDocumentBytes));
}

Result<std::string> Skills::read(const std::string& name, const std::string& file) const {
  const auto skill = skills_.find(name);
  if (skill == skills_.end()) {
    std::vector<std::string> names;
    for (const auto& [known, each] : skills_) names.push_back(known);
    return fail(Cause::input, "there is no such skill. There are: {}", join(names, ", "));
  }
  std::string text = SMITH_TRY(text_of(skill->second, file).context("cannot read " + file));
  if (text.empty()) return fail(Cause::input, "the skill {} has no text at {}", name, file);
  return text;
}

mcp::Server Skills::server() const {
  mcp::Server server("skills");
  server.add_tool<ReadSkill>(
      {"read_skill", "A skill's text, or a file that it names.", {.read_only = true, .idempotent = true}},
      [this](const ReadSkill& request, const mcp::Call&) { return read(request.name, request.file); });
  return server;
}

}  // namespace smith::tasks
