#include "journal/command_secrets.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/environment.h"
#include "base/text.h"

namespace smith::journal {
namespace {

constexpr std::string_view kShellWordEnds = " \t\r\n\"';&|<>()`";

bool is_ascii_alnum(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }
bool is_secret_name_letter(char c) { return is_ascii_alnum(c) || c == '_' || c == '-'; }

bool has_one_of(std::string_view text, std::string_view letters) {
  return text.find_first_of(letters) != std::string_view::npos;
}

bool ends_with_one_of(std::string_view text, std::initializer_list<std::string_view> ends) {
  return std::ranges::any_of(ends, [&](std::string_view end) { return text.ends_with(end); });
}

bool starts_with_one_of(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

/// Whether it has a long run of mixed letters and digits, as words and names seldom do.
bool looks_generated(std::string_view value) {
  for (auto start = value.begin(); start != value.end();) {
    const auto end = std::find_if_not(start, value.end(), is_ascii_alnum);
    const std::string_view run(start, end);
    const bool is_mixed =
        has_one_of(run, "0123456789") && run.find_first_not_of("0123456789") != std::string_view::npos;
    if (run.size() >= 20 || (run.size() >= 8 && is_mixed)) return true;
    start = end == value.end() ? end : end + 1;
  }
  return false;
}

enum class NameSays {
  nothing,
  perhaps,  ///< A name such as CACHE_KEY: whether it is a secret depends on the value.
  secret,
};

NameSays what_name_says(std::string_view name) {
  const std::string lower = "_" + replace_all(to_lower(name), "-", "_");
  if (name == "PWD" || name == "OLDPWD") return NameSays::nothing;
  if (ends_with_one_of(lower, {"password", "passwd",      "passphrase", "secret",       "token",      "_pass",
                               "dbpass",   "pgpass",      "sshpass",    "_pwd",         "_pw",        "apikey",
                               "api_key",  "accesskey",   "access_key", "secretkey",    "secret_key", "private_key",
                               "auth_key", "license_key", "master_key", "rediscli_auth"})) {
    return NameSays::secret;
  }
  if (ends_with_one_of(lower, {"_file", "_path", "_dir", "_url", "_id", "_name", "_sock"})) return NameSays::nothing;
  const auto has = [&](std::string_view part) { return contains(lower, part); };
  constexpr std::array kParts = {"password", "secret", "token_", "credential", "cookie"};
  const bool may_be =
      std::ranges::any_of(kParts, has) || ends_with_one_of(lower, {"key", "auth", "_pat", "_sig", "signature", "_jwt"});
  return may_be && !has("cache") ? NameSays::perhaps : NameSays::nothing;
}

/// A switch, a path or a placeholder is no secret, whatever its name.
bool is_plain_setting(std::string_view value) {
  constexpr std::array kSwitches = {"", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null"};
  const bool is_path = starts_with_one_of(value, {"./", "../", "~/"}) ||
                       (value.starts_with('/') && (value == to_lower(value) || contains(value, ".")));
  return is_path || std::ranges::count(kSwitches, to_lower(value)) > 0 || value.starts_with("[redacted]");
}

class SecretFinder {
 public:
  explicit SecretFinder(std::string_view command) : text_(command) {}

  std::vector<CommandSecret> find() && {
    for (size_t at = 0; at < text_.size(); ++at) {
      size_t end = at;
      while (end < text_.size() && is_secret_name_letter(text_[end])) ++end;
      if (end > at) look_at_word(at, end);
      at = end;
    }
    for (size_t at = 0; (at = text_.find("://", at)) != std::string_view::npos; at += 3) look_at_url(at + 3);
    look_for_variables();
    return std::move(found_);
  }

 private:
  /// The value that starts at `at`, without its quotes. Empty if the shell will compute it.
  [[nodiscard]] std::string_view value_at(size_t at, char enclosing_quote = 0) const {
    std::string_view rest = text_.substr(std::min(at, text_.size()));
    if (rest.starts_with("\\\"")) return rest.substr(2, rest.find("\\\"", 2) - 2);
    if (rest.starts_with('\'')) return rest.substr(1, rest.find('\'', 1) - 1);
    std::string_view ends = enclosing_quote != 0 ? " \t\r\n\"'" : kShellWordEnds;
    if (rest.starts_with('"')) {
      rest.remove_prefix(1);
      ends = "\"";
    }
    size_t end = 0;
    while (end < rest.size() && !contains(ends, rest.substr(end, 1))) end += rest[end] == '\\' ? 2 : 1;
    return starts_with_one_of(rest, {"$", "`", "="}) ? "" : rest.substr(0, end);
  }

  /// `value` is a part of the command, and its label starts at `label_start`.
  void add(size_t label_start, std::string_view value) {
    if (is_plain_setting(value)) return;
    std::string_view label = text_.substr(label_start, static_cast<size_t>(value.data() - text_.data()) - label_start);
    while (ends_with_one_of(label, {"\"", "'", "\\"})) label.remove_suffix(1);
    found_.push_back({std::string(value), std::string(label)});
    if (contains(value, "\\")) found_.push_back({replace_all(value, "\\", ""), std::string(label)});
  }

  [[nodiscard]] size_t after_blanks(size_t at) const {
    return std::min(text_.find_first_not_of(" \t", at), text_.size());
  }

  /// Whether the simple command that reaches `at` names one of `programs` before it.
  [[nodiscard]] bool is_argument_of(size_t at, std::initializer_list<std::string_view> programs) const {
    const std::string_view before = text_.substr(0, at);
    const std::string_view command = before.substr(before.find_last_of(";&|\n") + 1);
    return std::ranges::any_of(split(command, ' '), [&](std::string_view word) {
      return starts_with_one_of(word.substr(word.find_last_of("/'\"") + 1), programs);
    });
  }

  void look_at_word(size_t start, size_t end) {
    const std::string_view word = text_.substr(start, end - start);
    const std::string lower = to_lower(word);
    if (word.size() >= 20 && looks_generated(word) &&
        starts_with_one_of(word, {"ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-", "npm_", "pypi-Ag",
                                  "sk-", "sk_live_", "sk_test_", "rk_live_", "xoxb-", "xoxp-", "hf_", "AIza", "eyJ"})) {
      add(start, word.starts_with("eyJ") ? value_at(start) : word);
    }
    if (word.starts_with('-')) look_at_option(start, end);
    if (lower == "authorization" && text_.substr(end).starts_with(':')) {
      // The value may follow a scheme, such as Basic.
      const size_t first = after_blanks(end + 1);
      const size_t next = first + value_at(first).size();
      const bool has_scheme = next > first && text_.substr(std::min(next, text_.size())).starts_with(' ');
      add(start, value_at(has_scheme ? after_blanks(next) : first));
    } else if (lower == "bearer" && looks_generated(value_at(after_blanks(end)))) {
      add(start, value_at(after_blanks(end)));
    } else if (const NameSays says = what_name_says(word); says != NameSays::nothing) {
      look_after_name(start, end, says);
    }
  }

  /// NAME=value, --name value, Some-Header: value, or "name": value.
  void look_after_name(size_t start, size_t end, NameSays says) {
    const std::string_view name = text_.substr(start, end - start);
    const std::string_view rest = text_.substr(end);
    bool is_sure = says == NameSays::secret;
    std::string_view value;
    if (rest.starts_with('=')) {
      value = value_at(end + 1, start > 0 && has_one_of(text_.substr(start - 1, 1), "\"'") ? text_[start - 1] : '\0');
    } else if (starts_with_one_of(rest, {"\":", "':", "\\\":"}) || (rest.starts_with(':') && contains(name, "-"))) {
      value = value_at(after_blanks(text_.find(':', end) + 1));
    } else if (starts_with_one_of(rest, {" ", "\t", ": "}) && is_sure && !name.starts_with("test")) {
      size_t at = after_blanks(end + 1);
      if (text_.substr(at).starts_with("= ")) at = after_blanks(at + 1);
      value = value_at(at);
      is_sure = name.starts_with('-') && !starts_with_one_of(name, {"--no-", "--with", "--skip-", "--ask-", "--use-"});
      if (value.starts_with('-') || (!is_sure && (has_one_of(value, "/.") || value.starts_with("test")))) return;
    }
    if (!value.empty() && (is_sure || looks_generated(value))) add(start, value);
  }

  /// Finds passwords in options that mean a password only to certain programs.
  void look_at_option(size_t start, size_t end) {
    const std::string_view option = text_.substr(start, end - start);
    const std::string_view next = value_at(after_blanks(end + (text_.substr(end).starts_with('=') ? 1 : 0)));
    if (option.starts_with("-p") && is_argument_of(start, {"mysql", "mariadb"})) {
      add(start, value_at(start + 2));
    } else if ((option == "-p" && is_argument_of(start, {"sshpass", "login", "twine", "mongo"})) ||
               (option == "-a" && is_argument_of(start, {"redis-cli"}))) {
      add(start, next);
    } else if ((option == "--user" || option == "--proxy-user" || option == "--auth" || option.ends_with('u')) &&
               is_argument_of(start, {"curl", "http"}) && contains(next, ":") && !contains(next, "://")) {
      add_user_and_password(next);
    }
  }

  void look_at_url(size_t start) {
    const std::string_view authority = text_.substr(start, text_.find_first_of("/ \t\r\n\"'", start) - start);
    if (const size_t at = authority.rfind('@'); at != std::string_view::npos)
      add_user_and_password(authority.substr(0, at));
  }

  /// USER:PASSWORD, where a token may stand in place of the user.
  void add_user_and_password(std::string_view both) {
    const auto start = static_cast<size_t>(both.data() - text_.data());
    const std::string_view user = both.substr(0, both.find(':'));
    if (user.size() >= 16 && looks_generated(user) && !user.starts_with('$')) add(start, user);
    if (user.size() == both.size()) return;
    if (const std::string_view password = both.substr(user.size() + 1); !password.starts_with('$'))
      add(start, password);
  }

  /// The user's shell may have put a variable's value anywhere.
  void look_for_variables() {
    for (const std::string& entry : whole_environment()) {
      const size_t equals = entry.find('=');
      const std::string value = entry.substr(equals + 1);
      const NameSays says = what_name_says(std::string_view(entry).substr(0, equals));
      const bool is_secret =
          says == NameSays::secret ? value.size() >= 8 : says == NameSays::perhaps && looks_generated(value);
      if (const size_t at = text_.find(value); is_secret && at != std::string_view::npos)
        add(at, text_.substr(at, value.size()));
    }
  }

  std::string_view text_;
  std::vector<CommandSecret> found_;
};

}  // namespace

std::vector<CommandSecret> secrets_in_command(std::string_view command) { return SecretFinder(command).find(); }

}  // namespace smith::journal
