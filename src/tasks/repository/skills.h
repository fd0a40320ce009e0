#pragma once

#include <map>
#include <string>
#include <vector>

#include "mcp/server.h"
#include "workspace/view/project_files.h"

namespace smith::tasks {

/// The folders `.agents/skills/NAME` that have a SKILL.md. The prompt has only their names and descriptions.
class Skills {
 public:
  /// Looks in the user's home if `with_own`, then from the top of the work tree down to the root. A later skill
  /// replaces an earlier one of its name. `files` must outlive it.
  Skills(const workspace::ProjectFiles& files, bool with_own);

  [[nodiscard]] bool empty() const { return skills_.empty(); }
  /// For the prompt.
  [[nodiscard]] const std::string& listing() const { return listing_; }
  /// Offers `read_skill`. This object must outlive it.
  [[nodiscard]] mcp::Server server() const;
  /// For the user: the skills that were left out.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Skill {
    fs::path folder;
    bool is_own = false;
    std::string description;
  };

  void add_all_in(const fs::path& folder, bool is_own);
  void make_listing();
  [[nodiscard]] Result<std::string> text_of(const Skill& skill, const fs::path& file) const;
  [[nodiscard]] Result<std::string> read(const std::string& name, const std::string& file) const;

  const workspace::ProjectFiles& files_;
  std::map<std::string, Skill> skills_;
  std::string listing_;
  std::vector<std::string> warnings_;
};

/// A top-level string of a document's YAML front matter, on one line. Empty if there is none. Skills are often not
/// valid YAML, as with a colon in a plain description, so the value is simply the rest of its lines.
std::string front_matter_field(std::string_view document, std::string_view key);

}  // namespace smith::tasks
