#include "workspace/secrets.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "workspace/git_folder.h"

namespace smith::workspace {
namespace {

struct SecretFile {
  const char* name;
  const char* line = nullptr;  ///< If set, the file is a secret only where one of its lines matches this.
};

constexpr std::array kSecretFiles = std::to_array<SecretFile>({
    {".env*"},
    {"*.env"},
    {"*.key"},
    {"*.p12"},
    {"*.pfx"},
    {"*.jks"},
    {"*.keystore"},
    {"*.tfstate"},
    {"*.tfstate.backup"},
    {".netrc"},
    {".pgpass"},
    {".pypirc"},
    {".git-credentials"},
    {"*.pem", "*PRIVATE KEY*"},
    {"id_*", "-----BEGIN*PRIVATE KEY*"},
    {"*credentials*.json", "*\"private_key\"*"},
    {"*service?account*.json", "*\"private_key\"*"},
    {".npmrc", "*_auth*"},
    {".npmrc", "*_password*"},
    {".gitmodules", "*http*://*@*"},
    {"pip.conf", "*://*@*"},
});
constexpr std::array kSecretFolders = {".ssh", ".aws", ".gnupg", ".kube"};
constexpr std::array kTemplates = {"*.example", "*.sample", "*.template", "*.dist", "*.example.env", "example.env"};

bool fits(const char* glob, const char* text) { return ::fnmatch(glob, text, 0) == 0; }

std::vector<std::string> tidy_globs(std::vector<std::string> globs) {
  for (std::string& glob : globs) {
    while (glob.ends_with('/')) glob.pop_back();
    if (glob.starts_with("./")) glob.erase(0, 1);
    // "**/" may stand for no folder at all, and `*` crosses slashes anyway.
    if (glob.starts_with("**/") && glob.find('/', 3) == std::string::npos) glob.erase(0, 3);
    glob = replace_all(glob, "**/", "*");
  }
  return globs;
}

bool any_fits(const std::vector<std::string>& globs, const std::string& path, const char* name) {
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return contains(glob, "/") ? fits(glob.c_str() + (glob.starts_with('/') ? 1 : 0), path.c_str())
                               : fits(glob.c_str(), name);
  });
}

bool has_line(const fs::path& root, const std::string& path, const char* glob) {
  const std::string text = read_plain(root, path, 4 << 20);
  return std::ranges::any_of(split_lines(text),
                             [&](std::string_view line) { return fits(glob, std::string(line).c_str()); });
}

}  // namespace

Secrets::Secrets(std::vector<std::string> hide, std::vector<std::string> reveal)
    : hide_(tidy_globs(std::move(hide))), reveal_(tidy_globs(std::move(reveal))) {}

bool Secrets::hides(const fs::path& root, const std::string& path, bool is_folder) const {
  const char* name = path.c_str() + (path.rfind('/') + 1);
  const auto is_named = [&](const char* glob) { return fits(glob, name); };
  const auto is_secret = [&](const SecretFile& row) {
    return is_named(row.name) && (row.line == nullptr || has_line(root, path, row.line));
  };
  if (any_fits(reveal_, path, name)) return false;
  if (any_fits(hide_, path, name)) return true;
  if (is_folder) return std::ranges::any_of(kSecretFolders, is_named);
  return std::ranges::any_of(kSecretFiles, is_secret) && std::ranges::none_of(kTemplates, is_named);
}

}  // namespace smith::workspace
