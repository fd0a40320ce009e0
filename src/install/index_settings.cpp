#include "install/index_settings.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/environment.h"
#include "base/secret_text.h"
#include "base/text.h"
#include "base/text_file.h"
#include "checks/log_lines.h"
#include "proxy/server_url.h"
#include "schema/codec.h"
#include "schema/toml.h"
#include "workspace/toolchains/user_places.h"

namespace smith::install {
namespace {

using checks::fits_any;
using checks::words_of;

constexpr size_t kMaxIndexSettingsBytes = 4 << 20;
constexpr int kMaxDotsInSettings = 100;

/// Globs, in lower case.
constexpr std::array kIndexVariables = {"pip_index_url",
                                        "pip_extra_index_url",
                                        "pip_trusted_host",
                                        "uv_index",
                                        "uv_default_index",
                                        "uv_index_url",
                                        "uv_extra_index_url",
                                        "uv_index_strategy",
                                        "uv_insecure_host",
                                        "uv_python_install_mirror",
                                        "npm_config_registry",
                                        "pnpm_config_registry",
                                        "corepack_npm_registry",
                                        "cargo_registries_*_index",
                                        "cargo_registry_default",
                                        "goproxy",
                                        "gonoproxy",
                                        "gosumdb",
                                        "gonosumdb",
                                        "goprivate",
                                        "goinsecure"};
constexpr std::array kPipIndexKeys = {"index-url", "extra-index-url", "trusted-host"};
constexpr std::array kUvIndexKeys = {"index", "index-url", "extra-index-url", "index-strategy", "allow-insecure-host"};
constexpr std::array kSystemBundles = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                       "/etc/ssl/cert.pem"};

struct IniEntry {
  std::string section;
  std::string key;
  std::string value;
};

/// pip's and npm's settings, and Go's. In pip's, a line that is indented goes on with the value above it.
std::vector<IniEntry> ini_entries(std::string_view text, bool is_pips) {
  std::vector<IniEntry> entries;
  std::string section;
  for (const std::string_view whole : split_lines(text)) {
    const std::string_view line = trim(whole);
    const size_t equals = line.find_first_of(is_pips ? "=:" : "=");
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;
    if (line[0] == '[') {
      section = line;
    } else if (is_pips && whole[0] != line[0] && !entries.empty() && (equals == line.npos || line[equals] == ':')) {
      entries.back().value += fmt::format(" {}", line);
    } else if (equals != line.npos) {
      std::string value(trim(line.substr(equals + 1)));
      std::erase_if(value, [](char c) { return c == '"' || c == '\''; });
      entries.push_back({section, std::string(trim(line.substr(0, equals))), std::move(value)});
    }
  }
  return entries;
}

/// npm replaces ${NAME} in its settings.
std::string with_npm_variables(std::string value) {
  for (size_t at = 0, end = 0;
       (at = value.find("${", at)) != value.npos && (end = value.find('}', at)) != value.npos;) {
    const std::string found = environment(value.substr(at + 2, end - at - 2)).value_or("");
    value.replace(at, end + 1 - at, found);
    at += found.size();
  }
  return value;
}

std::string folder_of_index(std::string path) {
  if (!path.ends_with('/')) path += '/';
  // A Python index keeps its files beside its list of them.
  for (const std::string_view list : {"/simple/", "/+simple/"}) {
    if (path.ends_with(list)) path.resize(path.size() - list.size() + 1);
  }
  return path;
}

/// Some services put a token in the path or the query.
bool may_hold_secret_in_path(const proxy::ServerUrl& url) {
  return may_hold_secret(url.path, {}) || contains(url.public_text, "?");
}

class IndexSettingsReader {
 public:
  IndexSettingsReader(const fs::path& project, const std::map<std::string, std::string>& given) : project_(project) {
    for (const std::string& entry : whole_environment()) {
      if (const size_t equals = entry.find('='); equals != entry.npos)
        variables_[entry.substr(0, equals)] = entry.substr(equals + 1);
    }
    for (const auto& [name, value] : given) variables_[name] = value;
    std::erase_if(variables_, [](const auto& variable) { return variable.second.empty(); });
  }

  IndexSettings read() && {
    for (const IniEntry& saved : ini_entries(text_at({"$GOENV", "$XDG_CONFIG_HOME/go/env"}), false))
      variables_.emplace(saved.key, saved.value);
    for (const auto& [name, value] : variables_) {
      if (!fits_any(to_lower(name), kIndexVariables)) continue;
      if (const std::optional<std::string> shown = without_logins(name, value)) found_.variables[name] = *shown;
    }
    read_pip();
    read_uv();
    read_npm();
    read_certificates();
    return std::move(found_);
  }

 private:
  static std::string text_of(const fs::path& file) {
    std::error_code error;
    return fs::is_regular_file(file, error) ? read_text_file(file, kMaxIndexSettingsBytes).value_or("") : "";
  }

  /// An index's address counts as one that the user has named, so a file of the project's is not read.
  [[nodiscard]] std::string text_at(const std::vector<std::string>& places) const {
    const fs::path file = workspace::first_place(places).value_or("");
    std::error_code error;
    return is_within(fs::canonical(file, error), project_) ? "" : text_of(file);
  }

  /// `value` with the user and password of each URL moved to the logins. Nothing if it may still hold a secret.
  std::optional<std::string> without_logins(const std::string& name, std::string value) {
    for (const std::string& word : words_of(value, to_lower(name) == "goproxy" ? ",|" : " \t\n")) {
      if (!contains(word, "://")) continue;
      // It may follow a name or a protocol, as in "sparse+https://" and "mirror=https://".
      const size_t start = word.find_last_of("=+", word.find("://")) + 1;
      const Result<proxy::ServerUrl> url = proxy::ServerUrl::parse(word.substr(start));
      if (!url && !contains(word, "@")) continue;
      if (!url || may_hold_secret_in_path(*url)) {
        found_.warnings.push_back(fmt::format(
            "install runs without your {0}, whose URL may hold a secret outside its password. To let the model read "
            "it, pass it with --env",
            name));
        return std::nullopt;
      }
      found_.indexes.push_back(url->endpoint);
      if (!url->authorization.empty())
        found_.logins.push_back(
            {url->endpoint, url->scheme == "https", folder_of_index(url->path), url->authorization});
      value = replace_all(value, word.substr(start), url->public_text);
    }
    return value;
  }

  void read_pip() {
    std::map<std::string, std::string> values;
    for (const char* place : {"/etc/xdg/pip/pip.conf", "/etc/pip.conf", "~/.pip/pip.conf",
                              "$XDG_CONFIG_HOME/pip/pip.conf", "$PIP_CONFIG_FILE"}) {
      for (const IniEntry& entry : ini_entries(text_at({place}), true)) {
        if (entry.section == "[global]" || entry.section == "[install]")
          values[replace_all(to_lower(entry.key), "_", "-")] = entry.value;
      }
    }
    std::string text;
    for (const auto& [key, value] : values) {
      if (key == "cert") certificate_files_.emplace_back(with_home(value));
      if (!fits_any(key, kPipIndexKeys)) continue;
      if (const std::optional<std::string> shown = without_logins("pip's " + key, value))
        text += fmt::format("{} = {}\n", key, *shown);
    }
    if (!text.empty()) found_.files[".config/pip/pip.conf"] = "[global]\n" + text;
  }

  /// In TOML's inline form. Nothing if it may hold a secret.
  std::optional<std::string> uv_value(const Json& value) {
    if (value.is_string()) {
      const std::optional<std::string> shown = without_logins("uv's index", value.get<std::string>());
      return shown ? std::optional(to_text(Json(*shown))) : std::nullopt;
    }
    if (!value.is_structured()) return to_text(value);
    std::vector<std::string> parts;
    for (const auto& item : value.items()) {
      const std::optional<std::string> part = uv_value(item.value());
      if (!part) return std::nullopt;
      parts.push_back((value.is_object() ? to_text(Json(item.key())) + " = " : "") + *part);
    }
    return value.is_object() ? "{" + join(parts, ", ") + "}" : "[" + join(parts, ", ") + "]";
  }

  void read_uv() {
    std::string toml = text_at({"$UV_CONFIG_FILE", "$XDG_CONFIG_HOME/uv/uv.toml"});
    if (toml.empty()) toml = text_at({"/etc/uv/uv.toml"});
    const Json settings = parse_json(toml_as_json(toml, kMaxDotsInSettings).value_or("")).value_or(Json());
    std::string text;
    for (const std::string prefix : {"", "pip."}) {
      for (const char* key : kUvIndexKeys) {
        const Json& value = member(prefix.empty() ? settings : member(settings, "pip"), key);
        const std::optional<std::string> shown = value.is_null() ? std::nullopt : uv_value(value);
        if (shown) text += fmt::format("{}{} = {}\n", prefix, key, *shown);
      }
    }
    if (!text.empty()) found_.files[".config/uv/uv.toml"] = text;
  }

  void read_npm() {
    std::map<std::string, std::string> values;
    std::string files;
    for (const char* place : {"/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc", "$XDG_CONFIG_HOME/pnpm/rc"})
      files += text_at({place}) + "\n";
    files += text_at({"$npm_config_userconfig", "$NPM_CONFIG_USERCONFIG", "~/.npmrc"});
    for (const IniEntry& entry : ini_entries(files, false)) values[entry.key] = with_npm_variables(entry.value);
    std::string text;
    for (const auto& [key, value] : values) {
      if (key == "cafile") certificate_files_.emplace_back(with_home(value));
      if (key != "registry" && !key.ends_with(":registry")) continue;
      if (const std::optional<std::string> shown = without_logins("npm's " + key, value))
        text += fmt::format("{}={}\n", key, *shown);
    }
    if (!text.empty()) found_.files[".npmrc"] = text;
    for (const auto& [key, value] : values) read_npm_login(key, value);
  }

  /// "//HOST/PATH/:_authToken". It names no scheme, so it is for TLS unless the user's registry there is plain HTTP.
  void read_npm_login(const std::string& key, const std::string& value) {
    const bool is_token = key.ends_with(":_authToken");
    if (!key.starts_with("//") || value.empty() || !(is_token || key.ends_with(":_auth"))) return;
    const std::string place = key.substr(0, key.rfind(':'));
    const auto names_plain_place = [&](const auto& setting) {
      return contains(setting.second, "http:" + place.substr(0, place.find('/', 2)));
    };
    const bool is_plain = std::ranges::any_of(found_.files, names_plain_place) ||
                          std::ranges::any_of(found_.variables, names_plain_place);
    const Result<proxy::ServerUrl> url = proxy::ServerUrl::parse((is_plain ? "http:" : "https:") + place);
    if (!url || value.find_first_of("\r\n") != value.npos) return;
    found_.logins.push_back({url->endpoint, !is_plain, url->path.ends_with('/') ? url->path : url->path + "/",
                             (is_token ? "Bearer " : "Basic ") + value});
  }

  void read_certificates() {
    if (!variables_.contains("SSL_CERT_FILE"))
      certificate_files_.insert(certificate_files_.end(), kSystemBundles.begin(), kSystemBundles.end());
    for (const char* name : kCertificateVariables) {
      if (variables_.contains(name)) certificate_files_.emplace_back(variables_[name]);
    }
    for (const std::string& folder : words_of(variables_["SSL_CERT_DIR"], ":")) {
      for (fs::path& file : workspace::matches_in(folder, "*.[0-9]")) certificate_files_.push_back(std::move(file));
    }
    // Only certificates are taken, since such a file may hold a private key too.
    constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
    constexpr std::string_view kEnd = "-----END CERTIFICATE-----";
    std::set<std::string> certificates;
    for (const fs::path& file : certificate_files_) {
      const std::string text = text_of(file);
      for (size_t at = 0, end = 0;
           (at = text.find(kBegin, end)) != text.npos && (end = text.find(kEnd, at)) != text.npos;)
        certificates.insert(text.substr(at, end + kEnd.size() - at));
    }
    for (const std::string& certificate : certificates) found_.certificates += certificate + "\n";
  }

  const fs::path& project_;
  std::map<std::string, std::string> variables_;
  std::vector<fs::path> certificate_files_;
  IndexSettings found_;
};

}  // namespace

IndexSettings read_index_settings(const fs::path& project, const std::map<std::string, std::string>& given) {
  return IndexSettingsReader(project, given).read();
}

bool is_needed_offline(const std::string& variable) {
  return variable.starts_with("UV_") || variable.starts_with("CARGO_");
}

}  // namespace smith::install
