#include "journal/secret_mask.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"
#include "schema/codec.h"

namespace smith::journal {
namespace {

/// A piece of a secret that is shorter than this could be ordinary text.
constexpr size_t kShortestMaskedPiece = 10;

bool may_be_ordinary_word(std::string_view value) {
  const auto is_small_letter = [](unsigned char c) { return std::islower(c) != 0; };
  return value.size() < 6 || (value.size() <= 8 && std::ranges::all_of(value, is_small_letter));
}

/// Sets `hidden` for each byte of `text` that belongs to the secret.
void mark_after_label(std::string_view text, const CommandSecret& secret, std::vector<bool>& hidden) {
  for (size_t at = 0; (at = text.find(secret.value, at)) != std::string_view::npos; ++at) {
    const std::string_view before = text.substr(0, at);
    if (before.substr(0, before.find_last_not_of("\"'\\") + 1).ends_with(secret.label))
      std::fill_n(hidden.begin() + static_cast<ptrdiff_t>(at), secret.value.size(), true);
  }
}

/// Marks each prefix and each suffix of `value` that is long enough, including the whole value.
void mark_everywhere(std::string_view text, std::string_view value, std::vector<bool>& hidden) {
  const size_t least = std::min(value.size(), kShortestMaskedPiece);
  for (size_t at = 0; (at = text.find(value.substr(0, least), at)) != std::string_view::npos; ++at) {
    const auto same = std::ranges::mismatch(value, text.substr(at)).in1 - value.begin();
    std::fill_n(hidden.begin() + static_cast<ptrdiff_t>(at), same, true);
  }
  for (size_t at = 0; (at = text.find(value.substr(value.size() - least), at)) != std::string_view::npos; ++at) {
    const std::string_view head = text.substr(0, at + least);
    const auto same = std::mismatch(value.rbegin(), value.rend(), head.rbegin(), head.rend()).first - value.rbegin();
    std::fill_n(hidden.begin() + std::ssize(head) - same, same, true);
  }
}

}  // namespace

SecretMask::SecretMask(const Json& task) {
  for (const char* name : {"setup", "check"}) {
    if (const std::string command = string_member(task, name); !command.empty()) add_secrets_of(command);
  }
}

void SecretMask::add_secrets_of(const std::string& command) {
  std::ranges::move(secrets_in_command(command), std::back_inserter(secrets_));
}

std::string SecretMask::text(std::string text) const {
  if (secrets_.empty()) return text;
  std::vector<bool> hidden(text.size());
  for (const CommandSecret& secret : secrets_) {
    if (may_be_ordinary_word(secret.value)) {
      mark_after_label(text, secret, hidden);
    } else {
      mark_everywhere(text, secret.value, hidden);
    }
  }
  std::string masked;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!hidden[at]) masked += text[at];
    if (hidden[at] && (at == 0 || !hidden[at - 1])) masked += kRedacted;
  }
  return masked;
}

Json SecretMask::json(Json value) const {
  if (value.is_string()) return text(value.get<std::string>());
  if (!value.is_structured()) return value;
  constexpr std::array kExact = {"solution", "answer",      "path",    "repository", "file",   "base",
                                 "task_id",  "base_url",    "model",   "end",        "advice", "finding",
                                 "kind",     "stop_reason", "actions", "mime_type",  "state"};
  for (const auto& item : value.items()) {
    if (item.value().is_string() && std::ranges::count(kExact, item.key()) > 0) continue;
    Json masked = json(item.value());
    // A provider refuses signed reasoning that was changed, so that goes altogether.
    item.value() = item.key() == "opaque" && masked != item.value() ? Json() : std::move(masked);
  }
  return value;
}

Event SecretMask::event(const Event& event) const {
  if (secrets_.empty()) return event;
  const auto masked = [&]<class Each>(const Each& each) -> Event {
    Result<Each> again = schema::read<Each>(json(schema::write(each)));
    if (!again) return event::Warning{fmt::format("a line of type {} could not be masked", Each::kName)};
    return std::move(*again);
  };
  return std::visit(masked, event);
}

}  // namespace smith::journal
