#include "workspace/secrets.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "workspace/git_folder.h"

namespace smith::workspace {
namespace {

struct SecretFile {
  const char* name;            ///< One that starts with "*/" is matched against the path.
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
    {"*.env.local"},
    {".dev.vars*"},
    {"*.tfvars"},
    {"*.tfvars.json"},
    {"secrets.toml"},
    {"secrets.yaml"},
    {"secrets.yml"},
    {"secrets.json"},
    {"client_secret*.json"},
    {"config.json", "*\"auths\"*"},
    {".yarnrc.yml", "*npmAuth*"},
    {"*key", "-----BEGIN*PRIVATE KEY*"},
    {"*_[rd]sa", "-----BEGIN*PRIVATE KEY*"},
    {"*_ecdsa", "-----BEGIN*PRIVATE KEY*"},
    {"*_ed25519", "-----BEGIN*PRIVATE KEY*"},
    {"*.pem", "*PRIVATE KEY*"},
    {"id_*", "-----BEGIN*PRIVATE KEY*"},
    {"*credentials*.json", "*\"private_key\"*"},
    {"*service?account*.json", "*\"private_key\"*"},
    {".npmrc", "*_auth*"},
    {".npmrc", "*_password*"},
    {".gitmodules", "*http*://*@*"},
    {"pip.conf", "*://*@*"},
    {"uv.toml", "*://*@*"},
    {"auth.toml", "*password*=*"},
    {"auth.toml", "*pypi-token*"},
    {"credentials.toml", "*token*=*"},
    {"credentials.toml", "*password*=*"},
    {"credentials", "token*=*"},
    {"*/.cargo/config*", "token*=*"},
    {"*/.cargo/config*", "*http*://*:*@*"},
    {"settings.xml", "*<password>[!$]*"},
    {"settings-security.xml"},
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

/// The name of the file of which `name` is an editor's or a person's spare copy, or else `name`; in lower case.
std::string original_name(std::string_view name) {
  if (name.size() > 2 && name.starts_with('#') && name.ends_with('#')) name = name.substr(1, name.size() - 2);
  if (name.size() > 5 && name.starts_with('.') && name.substr(name.size() - 4, 3) == ".sw") {
    name = name.substr(1, name.size() - 5);
  }
  for (const std::string_view ending : {"~", ".bak", ".backup", ".old", ".orig", ".save"}) {
    if (name.ends_with(ending)) name.remove_suffix(ending.size());
  }
  return to_lower(name);
}

bool is_python_environment(const fs::path& folder) {
  std::error_code error;
  return fs::exists(folder / "pyvenv.cfg", error) || fs::exists(folder / "conda-meta", error);
}

}  // namespace

bool holds_credential(std::string_view settings) {
  constexpr std::array kLines = {"*token[\"' =]*", "*password*",   "*passphrase*",    "*secret*",
                                 "*://*[:]*@*",    "*http*://*@*", "*authorization*", "*[_-]key[\"' =]*"};
  return std::ranges::any_of(split_lines(settings), [&](std::string_view line) {
    // These only name where cargo keeps its tokens, as the settings of a private registry must.
    const std::string lower = replace_all(replace_all(to_lower(line), "cargo:token", ""), "cargo:libsecret", "");
    return std::ranges::any_of(kLines, [&](const char* glob) { return fits(glob, lower.c_str()); });
  });
}

bool matches_anything(const fs::path& root, const std::vector<std::string>& globs) {
  const std::vector<std::string> tidy = tidy_globs(globs);
  std::error_code error;
  for (fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied, error), end;
       !error && entry != end; entry.increment(error)) {
    const fs::path name = entry->path().filename();
    if (name == ".git") entry.disable_recursion_pending();
    if (any_fits(tidy, entry->path().lexically_relative(root), name.c_str())) return true;
  }
  return false;
}

Secrets::Secrets(std::vector<std::string> hide, std::vector<std::string> reveal)
    : hide_(tidy_globs(std::move(hide))), reveal_(tidy_globs(std::move(reveal))) {}

bool Secrets::hides(const fs::path& root, const std::string& path, bool is_folder) const {
  const char* name = path.c_str() + (path.rfind('/') + 1);
  const std::string original = original_name(name);
  // Vim's copy of `.env` may be `.env.swp`, with no dot of its own.
  const auto is_named = [&](const char* glob) {
    return fits(glob, original.c_str()) || (original != name && fits(glob, name));
  };
  const auto is_secret = [&](const SecretFile& row) {
    const bool is_row =
        row.name[0] == '*' && row.name[1] == '/' ? fits(row.name, ("/" + path).c_str()) : is_named(row.name);
    return is_row && (row.line == nullptr || has_line(root, path, row.line));
  };
  if (any_fits(reveal_, path, name)) return false;
  if (any_fits(hide_, path, name)) return true;
  if (is_folder && std::ranges::any_of(kSecretFolders, is_named)) return true;
  const bool looks_secret = is_folder ? is_named(".env*") && !is_python_environment(root / path)
                                      : std::ranges::any_of(kSecretFiles, is_secret);
  return looks_secret && std::ranges::none_of(kTemplates, is_named);
}

}  // namespace smith::workspace
