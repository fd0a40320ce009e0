#include "workspace/secrets/credentials.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/text.h"

namespace smith::workspace {
namespace {

constexpr std::string_view kWordLetters = "abcdefghijklmnopqrstuvwxyz0123456789_-";
constexpr std::array kPasswordEndings = {"password", "passwd", "passphrase", "_pass", "_pwd"};
constexpr std::array kTokenEndings = {"token", "secret",   "apikey", "accesskey", "secretkey",    "privatekey",
                                      "_key",  "key_data", "_pat",   "auth",      "authorization"};
constexpr std::array kTokenPrefixes = {"ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "sk-", "xoxb-", "xoxp-"};
constexpr size_t kShortestToken = 8;
constexpr size_t kShortestPrefixedToken = 20;

std::string_view after_any_of(std::string_view text, std::string_view letters) {
  return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

/// The value that `rest` gives to the name just before it. The value of a flag may be the next item of a list.
std::string_view value_in(std::string_view rest, bool is_flag) {
  rest = after_any_of(rest, "\"' \t");
  if (!is_flag && !rest.starts_with(':') && !rest.starts_with('=')) return {};
  rest = after_any_of(rest, is_flag ? "=, \t\r\n" : ":= \t");
  if (rest.starts_with('"') || rest.starts_with('\'')) return rest.substr(1, rest.find(rest[0], 1) - 1);
  return trim(rest.substr(0, rest.find_first_of("\"',&}\n")));
}

bool is_placeholder(std::string_view value) {
  return value.empty() || contains("$<{[", value.substr(0, 1)) || value.starts_with("your") || value == "null" ||
         value == "true" || value == "false";
}

bool is_credential(std::string_view word, std::string_view rest) {
  const auto starts = [&](const char* prefix) { return word.starts_with(prefix); };
  if (word.size() >= kShortestPrefixedToken && std::ranges::any_of(kTokenPrefixes, starts)) return true;
  const std::string name = replace_all(word, "-", "_");
  const auto ends = [&](const char* ending) { return name.ends_with(ending); };
  const bool is_password = std::ranges::any_of(kPasswordEndings, ends);
  if (!is_password && std::ranges::none_of(kTokenEndings, ends)) return false;

  std::string_view value = value_in(rest, word.starts_with("--"));
  for (const std::string_view scheme : {"bearer ", "basic ", "token "}) {
    if (value.starts_with(scheme)) value.remove_prefix(scheme.size());
  }
  if (is_placeholder(value)) return false;
  if (is_password) return value != "password" && !contains(value, " password");
  const bool names_key_file = word == "client-key";
  return value.size() >= kShortestToken && !contains(value, " ") && !names_key_file;
}

/// Whether `rest` goes on from a scheme as "://user:password@host" does.
bool is_address_with_password(std::string_view rest) {
  if (!rest.starts_with("://")) return false;
  const std::string_view authority = rest.substr(3, rest.find_first_of("/\"' \n", 3) - 3);
  const size_t colon = authority.find(':');
  const size_t at = authority.rfind('@');
  return at != std::string_view::npos && colon < at && !is_placeholder(authority.substr(colon + 1, at - colon - 1));
}

}  // namespace

bool gives_credential(std::string_view text) {
  if (contains(text, "PRIVATE KEY-----")) return true;
  const std::string lower = to_lower(text);
  for (std::string_view rest = lower; !rest.empty();) {
    rest.remove_prefix(std::min(rest.find_first_of(kWordLetters), rest.size()));
    const std::string_view word = rest.substr(0, rest.find_first_not_of(kWordLetters));
    rest.remove_prefix(word.size());
    if (is_credential(word, rest) || is_address_with_password(rest)) return true;
  }
  return false;
}

}  // namespace smith::workspace
