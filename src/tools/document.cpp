#include "tools/document.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace smith::tools {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool is_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

/// One character at the start of some bytes: its size there, and its size in the readable text.
struct Unit {
  size_t stored;
  size_t shown;
};

Unit first_unit(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return {bytes.starts_with("\r\n") ? 2U : 1U, 1};
  const std::string_view character = bytes.substr(0, lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2);
  return valid_utf8(character) == character ? Unit{character.size(), character.size()} : Unit{1, 2};
}

size_t text_start(std::string_view bytes) { return bytes.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0; }

/// The offset in `bytes` that lies `shown` bytes of readable text after `at`.
size_t skip_shown(std::string_view bytes, size_t at, size_t shown) {
  for (size_t passed = 0; passed < shown && at < bytes.size();) {
    const Unit unit = first_unit(bytes.substr(at));
    at += unit.stored;
    passed += unit.shown;
  }
  return at;
}

/// A stray byte in a file that is otherwise UTF-8 does not make it Latin-1.
bool is_latin1(std::string_view bytes) {
  int64_t balance = 0;
  for (size_t at = 0; at < bytes.size();) {
    const Unit unit = first_unit(bytes.substr(at));
    if (unit.shown > 1) balance += unit.stored == 1 ? 1 : -1;
    at += unit.stored;
  }
  return balance > 0;
}

Result<std::string> to_latin1(std::string_view text) {
  std::string bytes;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto lead = static_cast<unsigned char>(text[at]);
    if (lead > 0xC3) {
      return fail(Cause::input, "the file is Latin-1, which cannot hold '{}'; write it as an escape",
                  text.substr(at, first_unit(text.substr(at)).stored));
    }
    bytes += lead < 0x80 ? text[at] : static_cast<char>((lead << 6) | (text[++at] & 0x3F));
  }
  return bytes;
}

bool uses_crlf_at(std::string_view bytes, size_t at) {
  size_t end = bytes.find('\n', at);
  if (end == std::string_view::npos) end = bytes.rfind('\n');
  return end != std::string_view::npos && end > 0 && bytes[end - 1] == '\r';
}

/// The bytes that store `text` in place of `[from, to)`.
Result<std::string> stored_form(std::string_view bytes, size_t from, size_t to, std::string_view text) {
  // Maps the readable text of each line that the change touches to its bytes. Equal lines stay in their order.
  const size_t first = std::max(bytes.substr(0, from).rfind('\n') + 1, text_start(bytes));
  std::multimap<std::string, std::string_view> old_lines;
  for (size_t at = first, end = 0; at <= to && (end = bytes.find('\n', at)) != std::string_view::npos; at = end + 1) {
    const std::string_view line = bytes.substr(at, end + 1 - at);
    if (text_start(line) == 0) old_lines.emplace(readable(line), line);
  }

  const bool wants_latin1 = is_latin1(bytes);
  std::string stored;
  std::string lead = readable(bytes.substr(first, from - first));
  for (size_t place = from; !text.empty(); lead.clear()) {
    std::string line(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(line.size());
    std::string_view kept;
    if (const auto old = old_lines.lower_bound(lead + line); old != old_lines.end() && old->first == lead + line) {
      kept = old->second;
      place = static_cast<size_t>(kept.data() - bytes.data());
      old_lines.erase(old);
    }
    if (!kept.empty() && lead.empty()) {
      stored += kept;
    } else {
      if (uses_crlf_at(bytes, place)) line = replace_all(line, "\n", "\r\n");
      if (wants_latin1) line = SMITH_TRY(to_latin1(line));
      stored += line;
    }
    place = std::min(std::min(bytes.find('\n', place), to) + 1, to);
  }
  return stored;
}

}  // namespace

std::string readable(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for (size_t at = text_start(bytes); at < bytes.size();) {
    const Unit unit = first_unit(bytes.substr(at));
    if (unit.stored < unit.shown) {
      const auto byte = static_cast<unsigned char>(bytes[at]);
      text += {static_cast<char>(0xC0 | (byte >> 6)), static_cast<char>(0x80 | (byte & 0x3F))};
    } else {
      text += bytes.substr(at + unit.stored - unit.shown, unit.shown);
    }
    at += unit.stored;
  }
  return text;
}

Result<std::string> splice(std::string_view bytes, size_t start, size_t length, std::string_view replacement) {
  const std::string text = readable(bytes);
  std::string_view old = std::string_view(text).substr(start, length);

  auto head = static_cast<size_t>(std::ranges::mismatch(old, replacement).in1 - old.begin());
  while (head > 0 && head < old.size() && is_continuation(old[head])) --head;
  old.remove_prefix(head);
  replacement.remove_prefix(head);
  auto tail = static_cast<size_t>(
      std::mismatch(old.rbegin(), old.rend(), replacement.rbegin(), replacement.rend()).first - old.rbegin());
  while (tail > 0 && is_continuation(old[old.size() - tail])) --tail;
  old.remove_suffix(tail);
  replacement.remove_suffix(tail);

  const size_t from = skip_shown(bytes, text_start(bytes), start + head);
  const size_t to = skip_shown(bytes, from, old.size());
  const std::string middle = SMITH_TRY(stored_form(bytes, from, to, replacement));
  return fmt::format("{}{}{}", bytes.substr(0, from), middle, bytes.substr(to));
}

std::string shorten(std::string_view line, size_t max_bytes) {
  if (line.size() <= max_bytes) return std::string(line);
  const std::string_view kept = first_bytes(line, max_bytes);
  return fmt::format("{} [... {} more bytes]", kept, with_commas(static_cast<int64_t>(line.size() - kept.size())));
}

}  // namespace smith::tools
