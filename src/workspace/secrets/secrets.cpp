#include "workspace/secrets/secrets.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "workspace/secrets/credentials.h"
#include "workspace/secrets/git_folder.h"

namespace smith::workspace {
namespace {

struct SecretFile {
  std::string_view name;       ///< One that starts with "*/" is matched against the path, and names a folder next.
  const char* line = nullptr;  ///< If set, the file is a secret only where one of its lines matches this.
};

/// In place of a line: the file is a secret where `gives_credential` says so.
constexpr const char* kAnyCredential = "";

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
    {".vault-token"},
    {"token.pickle"},
    {"*.p8", "*PRIVATE KEY*"},
    {"*.ppk", "Private-Lines:*"},
    {"*-adminsdk-*.json", "*\"private_key\"*"},
    {"*credentials*.json", kAnyCredential},
    {"*credentials.y*ml", kAnyCredential},
    {"credentials.ini", kAnyCredential},
    {"*credentials", kAnyCredential},
    {"creds.json", kAnyCredential},
    {"*token.json", kAnyCredential},
    {"*tokens.json", kAnyCredential},
    {"auth.json", kAnyCredential},
    {"oauth*.json", kAnyCredential},
    {"*kubeconfig", kAnyCredential},
    {"*kubeconfig*.y*ml", kAnyCredential},
    {"*kubeconfig*.json", kAnyCredential},
    {"kubeconfig.conf", kAnyCredential},
    {"admin.conf", kAnyCredential},
    {"k3s.yaml", kAnyCredential},
    {"*mcp.json", kAnyCredential},
    {"*mcp[-_.]*.json", kAnyCredential},
    {"claude_desktop_config.json", kAnyCredential},
    {".claude.json", kAnyCredential},
    {"settings.local.json", kAnyCredential},
    {"local.settings.json", kAnyCredential},
    {"hosts.yml", kAnyCredential},
    {".dockercfg", kAnyCredential},
    {".dockerconfigjson", kAnyCredential},
    {".s3cfg", kAnyCredential},
    {".boto", kAnyCredential},
    {"rclone.conf", kAnyCredential},
    {".my.cnf", kAnyCredential},
    {".terraformrc", kAnyCredential},
    {"postactivate", kAnyCredential},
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

bool any_fits(const std::vector<std::string>& globs, const std::string& path) {
  const char* name = path.c_str() + (path.rfind('/') + 1);
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return contains(glob, "/") ? fits(glob.c_str() + (glob.starts_with('/') ? 1 : 0), path.c_str())
                               : fits(glob.c_str(), name);
  });
}

bool has_line(std::string_view text, const char* glob) {
  return std::ranges::any_of(split_lines(text),
                             [&](std::string_view line) { return fits(glob, std::string(line).c_str()); });
}

/// The name in lower case, without the marks that an editor or a person adds to a backup copy.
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

/// Each file of a tree meets a hundred rules, and the last letter of its name is enough to rule out most.
const std::vector<const SecretFile*>& rules_that_may_end_in(char last) {
  static const auto rules = [] {
    std::array<std::vector<const SecretFile*>, 256> by_letter;
    for (const SecretFile& row : kSecretFiles) {
      for (size_t letter = 0; letter < by_letter.size(); ++letter) {
        if (row.name.ends_with(static_cast<char>(letter)) || contains("*?]", last_bytes(row.name, 1)))
          by_letter[letter].push_back(&row);
      }
    }
    return by_letter;
  }();
  return rules[static_cast<unsigned char>(last)];
}

/// A path, as the built-in rules match it. The path must outlive it.
class FileName {
 public:
  explicit FileName(const std::string& path)
      : path_(path), name_(path.c_str() + (path.rfind('/') + 1)), original_(original_name(name_)) {}

  /// `literal` must view a string literal.
  bool operator()(std::string_view literal) const {
    const char* glob = literal.data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
    if (literal.starts_with("*/")) {
      const std::string_view folder = literal.substr(2, literal.find('/', 2) - 2);
      return contains(path_, folder) && fits(glob, ("/" + path_).c_str());
    }
    // Vim's copy of `.env` may be `.env.swp`, with no dot of its own.
    return fits(glob, original_.c_str()) || (original_ != name_ && fits(glob, name_));
  }

  /// Whether a rule that matches it is also `wanted`.
  [[nodiscard]] bool has_rule(const auto& wanted) const {
    const auto is_found_by = [&](std::string_view name) {
      return !name.empty() && std::ranges::any_of(rules_that_may_end_in(name.back()), [&](const SecretFile* row) {
        return (*this)(row->name) && wanted(*row);
      });
    };
    return is_found_by(original_) || (original_ != name_ && is_found_by(name_));
  }

 private:
  const std::string& path_;
  const char* name_;
  std::string original_;
};

bool is_python_environment(const fs::path& folder) {
  std::error_code error;
  return fs::exists(folder / "pyvenv.cfg", error) || fs::exists(folder / "conda-meta", error);
}

}  // namespace

bool holds_credential(std::string_view settings) {
  constexpr std::array kLines = {"*token[\"' =]*", "*password*",      "*passphrase*",     "*secret*",   "*://*[:]*@*",
                                 "*http*://*@*",   "*authorization*", "*[_-]key[\"' =]*", "*_auth[ =]*"};
  return std::ranges::any_of(split_lines(settings), [&](std::string_view line) {
    // These only name where cargo keeps its tokens, as the settings of a private registry must.
    const std::string lower = replace_all(replace_all(to_lower(line), "cargo:token", ""), "cargo:libsecret", "");
    return std::ranges::any_of(kLines, [&](const char* glob) { return fits(glob, lower.c_str()); });
  });
}

std::string glob_of_path(const std::string& path) {
  std::string glob = "/";
  for (const char c : path) glob += contains("*?[\\", {&c, 1}) ? std::string{'\\', c} : std::string{c};
  return glob;
}

bool matches_anything(const fs::path& root, const std::vector<std::string>& globs) {
  const std::vector<std::string> tidy = tidy_globs(globs);
  std::error_code error;
  for (fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied, error), end;
       !error && entry != end; entry.increment(error)) {
    const fs::path name = entry->path().filename();
    if (name == ".git") entry.disable_recursion_pending();
    if (any_fits(tidy, entry->path().lexically_relative(root))) return true;
  }
  return false;
}

Secrets::Secrets(std::vector<std::string> hide, std::vector<std::string> reveal, std::vector<std::string> private_files)
    : hide_(tidy_globs(std::move(hide))),
      reveal_(tidy_globs(std::move(reveal))),
      private_files_(std::move(private_files)) {}

bool Secrets::hides(const fs::path& root, const std::string& path, bool is_folder) const {
  const ByName verdict = by_name(root, path, is_folder);
  if (verdict != ByName::depends_on_content) return verdict == ByName::hidden;
  return by_content(path, read_plain(root, path, kMaxJudgedBytes));
}

Secrets::ByName Secrets::by_name(const fs::path& root, const std::string& path, bool is_folder) const {
  if (is_told_to_reveal(path)) return ByName::shown;
  if (is_told_to_hide(path)) return ByName::hidden;
  const FileName is_named(path);
  ByName verdict = ByName::shown;
  if (is_folder) {
    if (std::ranges::any_of(kSecretFolders, is_named)) return ByName::hidden;
    if (is_named(".env*") && !is_python_environment(root / path)) verdict = ByName::hidden;
  } else if (is_named.has_rule([](const SecretFile& /*row*/) { return true; })) {
    const bool is_always = is_named.has_rule([](const SecretFile& row) { return row.line == nullptr; });
    verdict = is_always ? ByName::hidden : ByName::depends_on_content;
  }
  return verdict == ByName::shown || std::ranges::any_of(kTemplates, is_named) ? ByName::shown : verdict;
}

bool Secrets::by_content(const std::string& path, std::string_view text) {
  return FileName(path).has_rule([&](const SecretFile& row) {
    if (row.line == nullptr) return false;
    return std::string_view(row.line) == kAnyCredential ? gives_credential(text) : has_line(text, row.line);
  });
}

bool Secrets::is_told_to_hide(const std::string& path) const { return any_fits(hide_, path); }
bool Secrets::is_told_to_reveal(const std::string& path) const { return any_fits(reveal_, path); }

std::string Secrets::rules() const {
  std::string text;
  for (const std::string& glob : hide_) text += fmt::format("hide {}{}", glob, '\0');
  for (const std::string& glob : reveal_) text += fmt::format("reveal {}{}", glob, '\0');
  for (const SecretFile& row : kSecretFiles)
    text += fmt::format("{} {}\n", row.name, row.line != nullptr ? row.line : "-");
  for (const char* name : kSecretFolders) text += name;
  for (const char* name : kTemplates) text += name;
  return text;
}

}  // namespace smith::workspace
