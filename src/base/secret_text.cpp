#include "base/secret_text.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include "base/environment.h"
#include "base/text.h"

namespace smith {
namespace {

constexpr size_t kShortestKnownSecret = 8;
constexpr size_t kShortestRandomWord = 20;

bool is_named_like_a_secret(std::string_view name) {
  constexpr std::array kMarks = {"key", "token", "secret", "pass", "auth", "bearer", "credential", "signature"};
  // A name such as max_tokens is not that of a secret.
  const std::string lower = replace_all(to_lower(name), "tokens", "");
  return std::ranges::any_of(kMarks, [&](const char* mark) { return contains(lower, mark); });
}

/// The runs of letters, digits and the bytes of `also`.
std::vector<std::string_view> runs_in(std::string_view text, std::string_view also) {
  std::vector<std::string_view> runs;
  size_t start = 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || contains(also, {&text[at], 1})))
      continue;
    if (at > start) runs.push_back(text.substr(start, at - start));
    start = at + 1;
  }
  return runs;
}

/// NAME=value, "name": value, --name value, or Bearer value.
bool has_named_secret(std::string_view text) {
  return std::ranges::any_of(runs_in(text, "_-"), [&](std::string_view name) {
    if (!is_named_like_a_secret(name)) return false;
    const std::string_view rest = text.substr(static_cast<size_t>(name.data() - text.data()) + name.size());
    const size_t value = rest.find_first_not_of("\"'\\=: \t");
    if (value == 0 || value == std::string_view::npos || rest[value] == '$') return false;
    return name.starts_with('-') || to_lower(name) == "bearer" || rest.find_first_of("=:") < value;
  });
}

bool has_secret_in_url(std::string_view text) {
  for (size_t at = 0; (at = text.find("://", at)) != std::string_view::npos;) {
    at += 3;
    const std::string_view url = text.substr(at, text.find_first_of(" \"'", at) - at);
    if (contains(url.substr(0, url.find('/')), "@")) return true;
    const auto is_long = [](std::string_view run) { return run.size() >= kShortestRandomWord; };
    if (std::ranges::any_of(runs_in(url.substr(std::min(url.find('?'), url.size())), "_-.%+/"), is_long)) return true;
  }
  return false;
}

bool looks_random(std::string_view word) {
  const auto digits = std::ranges::count_if(word, [](unsigned char byte) { return std::isdigit(byte) != 0; });
  const bool is_uuid = word.size() == 36 && std::ranges::count(word, '-') == 4 && word[8] == '-' && word[13] == '-';
  const auto is_long = [](std::string_view part) { return part.size() >= kShortestRandomWord; };
  return digits > 0 && (is_uuid || word.starts_with("sk-") || std::ranges::any_of(split(word, '-'), is_long));
}

}  // namespace

bool may_hold_secret(std::string_view text, const std::map<std::string, std::string>& variables) {
  std::vector<std::string> pairs = whole_environment();
  for (const auto& [name, value] : variables) pairs.push_back(fmt::format("{}={}", name, value));
  const auto is_quoted = [&](std::string_view pair) {
    const size_t equals = pair.find('=');
    return is_named_like_a_secret(pair.substr(0, equals)) &&
           std::ranges::any_of(split(pair.substr(equals + 1), ','), [&](std::string_view value) {
             return value.size() >= kShortestKnownSecret && contains(text, value);
           });
  };
  return std::ranges::any_of(pairs, is_quoted) || has_named_secret(text) || has_secret_in_url(text) ||
         std::ranges::any_of(runs_in(text, "-"), looks_random);
}

}  // namespace smith
