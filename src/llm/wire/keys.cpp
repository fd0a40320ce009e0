#include "llm/wire/keys.h"

#include <algorithm>

#include "base/text.h"

namespace smith::llm {

Result<std::vector<Key>> find_keys(const std::string& variable, const Variables& variables) {
  constexpr int kLastNumber = 20;
  std::vector<Key> keys;
  for (int number = 0; number <= kLastNumber && !variable.empty(); ++number) {
    const std::string name = number == 0 ? variable : fmt::format("{}_{}", variable, number);
    const std::string value = variables(name).value_or("");
    const std::vector<std::string_view> parts = split(value, ',');
    for (size_t at = 0; at < parts.size(); ++at) {
      const std::string secret(trim(parts[at]));
      if (secret.empty() || std::ranges::count(keys, secret, &Key::secret) > 0) continue;
      if (std::ranges::any_of(secret, [](unsigned char byte) { return byte <= ' ' || byte > '~'; })) {
        return fail(Cause::input,
                    "{} holds a space, a line break or a character outside ASCII. Copy the key again, "
                    "and put commas between several",
                    name);
      }
      keys.push_back({parts.size() > 1 ? fmt::format("{} (key {})", name, at + 1) : name, secret});
    }
  }
  return keys;
}

Redactor::Redactor(const std::vector<Key>& keys, size_t min_length) {
  for (const Key& key : keys) {
    if (key.secret.size() >= min_length) secrets_.push_back(key.secret);
  }
  // Longer keys go first, because one key may be a prefix of another.
  std::ranges::sort(secrets_, std::greater{}, &std::string::size);
}

std::string Redactor::operator()(std::string text) const {
  for (const std::string& secret : secrets_) text = replace_all(text, secret, "[redacted]");
  return text;
}

size_t Redactor::undecided(std::string_view text) const {
  size_t longest = 0;
  for (const std::string_view secret : secrets_) {
    for (size_t length = std::min(text.size(), secret.size()); length > longest; --length) {
      if (text.ends_with(secret.substr(0, length))) longest = length;
    }
  }
  // If the end of one key looks like the start of another, the first must not be cut in two.
  for (const std::string_view secret : secrets_) {
    const size_t cut = text.size() - longest;
    const size_t at = text.find(secret, cut - std::min(cut, secret.size() - 1));
    if (at < cut) longest = text.size() - at;
  }
  return longest;
}

}  // namespace smith::llm
