#include "tools/document.h"

#include <algorithm>
#include <deque>
#include <map>
#include <unordered_map>

#include "base/text.h"

namespace smith::tools {
namespace {

bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

/// One character at the start of some bytes: its size there, and its size in the readable text.
struct Unit {
  size_t stored;
  size_t shown;

  [[nodiscard]] bool is_stray() const { return stored < shown; }
};

/// How one file's bytes are read.
struct Reading {
  LineEnds ends;
  bool is_latin1 = false;  ///< Then every byte beyond ASCII is a stray one, even where some happen to form UTF-8.
};

Unit first_unit(std::string_view bytes, Reading reading) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return {lead == '\r' && reading.ends == LineEnds::folded && bytes.starts_with("\r\n") ? 2U : 1U, 1};
  const std::string_view character = bytes.substr(0, lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2);
  return !reading.is_latin1 && valid_utf8(character) == character ? Unit{character.size(), character.size()}
                                                                  : Unit{1, 2};
}

/// A few stray bytes in a file that is otherwise UTF-8 do not make it Latin-1.
Reading reading_of(std::string_view bytes, LineEnds ends) {
  if (is_utf8(bytes)) return {ends};
  int64_t balance = 0;
  while (!bytes.empty()) {
    const Unit unit = first_unit(bytes, {ends});
    if (unit.shown > 1) balance += unit.is_stray() ? 1 : -1;
    bytes.remove_prefix(unit.stored);
  }
  return {ends, balance > 0};
}

std::string read_as(std::string_view bytes, Reading reading) {
  if (!reading.is_latin1 && is_utf8(bytes)) {
    return reading.ends == LineEnds::folded ? replace_all(bytes, "\r\n", "\n") : std::string(bytes);
  }
  std::string text;
  text.reserve(bytes.size());
  for (size_t at = 0; at < bytes.size();) {
    const Unit unit = first_unit(bytes.substr(at), reading);
    if (unit.is_stray()) {
      const auto byte = static_cast<unsigned char>(bytes[at]);
      text += {static_cast<char>(0xC0 | (byte >> 6)), static_cast<char>(0x80 | (byte & 0x3F))};
    } else {
      text += bytes.substr(at + unit.stored - unit.shown, unit.shown);
    }
    at += unit.stored;
  }
  return text;
}

/// The offset in `bytes` that lies `shown` bytes of readable text after `at`.
size_t skip_shown(std::string_view bytes, size_t at, size_t shown, Reading reading) {
  for (size_t passed = 0; passed < shown && at < bytes.size();) {
    const Unit unit = first_unit(bytes.substr(at), reading);
    at += unit.stored;
    passed += unit.shown;
  }
  return at;
}

/// Gives new text the bytes that one file has for such text.
class Rewriter {
 public:
  Rewriter(std::string_view file, Reading reading) : reading_(reading) {
    if (is_utf8(file)) return;
    while (!file.empty()) {
      const std::string_view stored = file.substr(0, first_unit(file, reading_).stored);
      if (static_cast<unsigned char>(stored[0]) >= 0x80) forms_.try_emplace(read_as(stored, reading_), stored);
      file.remove_prefix(stored.size());
    }
  }

  /// The bytes that store `text` in place of `old`. `newline` ends a line that has no ending to take over.
  [[nodiscard]] Result<std::string> rewrite(std::string_view old, std::string_view text,
                                            std::string_view newline) const {
    const std::string old_text = read_as(old, reading_);
    if (old.empty()) return rewrite_characters(old, text, newline);
    const std::vector<std::string_view> stored_lines = lines_with_ends(old);
    const std::vector<std::string_view> old_lines = lines_with_ends(old_text);
    const std::vector<std::string_view> lines = lines_with_ends(text);
    const std::vector<size_t> pairs = pair_lines(old_lines, lines);
    std::string stored;
    for (size_t at = 0; at < lines.size(); ++at) {
      const std::string_view before = stored_lines[pairs[at]];
      const std::string_view shown = old_lines[pairs[at]];
      const size_t head = common_prefix(shown, lines[at]);
      const size_t tail = common_suffix(shown.substr(head), lines[at].substr(head));
      const size_t from = skip_shown(before, 0, head, reading_);
      const size_t to = skip_shown(before, from, shown.size() - head - tail, reading_);
      const std::string middle = SMITH_TRY(rewrite_characters(
          before.substr(from, to - from), lines[at].substr(head, lines[at].size() - head - tail), newline));
      stored.append(before.substr(0, from)).append(middle).append(before.substr(to));
    }
    return stored;
  }

 private:
  /// A character that `old` has too takes its bytes from there, in order.
  [[nodiscard]] Result<std::string> rewrite_characters(std::string_view old, std::string_view text,
                                                       std::string_view newline) const {
    if (forms_.empty()) return replace_all(text, "\n", newline);
    std::map<std::string, std::deque<std::string_view>, std::less<>> kept;
    while (!old.empty()) {
      const Unit unit = first_unit(old, reading_);
      if (unit.shown > 1) kept[read_as(old.substr(0, unit.stored), reading_)].push_back(old.substr(0, unit.stored));
      old.remove_prefix(unit.stored);
    }
    std::string stored;
    for (std::string_view next; !(next = first_character_of(text)).empty(); text.remove_prefix(next.size())) {
      const auto same = kept.find(next);
      if (next.size() == 1) {
        stored += next == "\n" ? newline : next;
      } else if (same != kept.end() && !same->second.empty()) {
        stored += same->second.front();
        same->second.pop_front();
      } else if (const auto known = forms_.find(next); known != forms_.end()) {
        stored += known->second;
      } else if (!reading_.is_latin1) {
        stored += next;
      } else if (const auto lead = static_cast<unsigned char>(next[0]); lead <= 0xC3) {
        stored += static_cast<char>((lead << 6) | (next[1] & 0x3F));
      } else {
        return fail(Cause::input,
                    "it is not UTF-8, so it is read as Latin-1, which cannot hold '{}'; pass its encoding=", next);
      }
    }
    return stored;
  }

  Reading reading_;
  /// How the file first stores each character beyond ASCII. Empty if the file is UTF-8.
  std::map<std::string, std::string_view, std::less<>> forms_;
};

}  // namespace

bool is_utf8(std::string_view bytes) {
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  return std::ranges::all_of(bytes, is_ascii) || valid_utf8(bytes) == bytes;
}

std::string readable(std::string_view bytes, LineEnds ends) { return read_as(bytes, reading_of(bytes, ends)); }

Result<std::string> splice(std::string_view bytes, const std::vector<Change>& changes, LineEnds ends) {
  const Reading reading = reading_of(bytes, ends);
  const Rewriter rewriter(bytes, reading);
  const size_t last_newline = bytes.rfind('\n');
  std::string stored;
  size_t to = 0;
  size_t shown = 0;
  size_t line_end = bytes.find('\n');
  for (const Change& change : changes) {
    const size_t from = skip_shown(bytes, to, change.start - shown, reading);
    stored += bytes.substr(to, from - to);
    to = skip_shown(bytes, from, change.length, reading);
    shown = change.start + change.length;
    if (line_end < to) line_end = bytes.find('\n', to);
    const size_t near = std::min(line_end, last_newline);
    const bool is_crlf = ends == LineEnds::folded && near < bytes.size() && near > 0 && bytes[near - 1] == '\r';
    const std::string middle =
        SMITH_TRY(rewriter.rewrite(bytes.substr(from, to - from), change.replacement, is_crlf ? "\r\n" : "\n"));
    stored += middle;
  }
  return stored.append(bytes.substr(to));
}

std::vector<std::string_view> lines_with_ends(std::string_view text) {
  std::vector<std::string_view> lines;
  for (; !text.empty(); text.remove_prefix(lines.back().size())) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
  }
  return lines;
}

std::vector<size_t> pair_lines(const std::vector<std::string_view>& before,
                               const std::vector<std::string_view>& after) {
  const auto head = static_cast<size_t>(std::ranges::mismatch(before, after).in1 - before.begin());
  size_t tail = 0;
  while (head + tail < std::min(before.size(), after.size()) && before.rbegin()[tail] == after.rbegin()[tail]) ++tail;
  // Where no line came or went, each stands where it stood. Otherwise equal lines are paired in their order.
  std::unordered_map<std::string_view, std::vector<size_t>> unpaired;
  if (before.size() != after.size()) {
    for (size_t at = before.size() - tail; at > head; --at) unpaired[before[at - 1]].push_back(at - 1);
  }
  std::vector<size_t> pairs;
  for (size_t at = 0, next = 0; at < after.size(); ++at, ++next) {
    if (at + tail >= after.size()) {
      next = before.size() - (after.size() - at);
    } else if (const auto same = unpaired.find(after[at]);
               at >= head && same != unpaired.end() && !same->second.empty()) {
      next = same->second.back();
      same->second.pop_back();
    }
    pairs.push_back(std::min(next, before.size() - 1));
  }
  return pairs;
}

size_t common_prefix(std::string_view left, std::string_view right) {
  auto size = static_cast<size_t>(std::ranges::mismatch(left, right).in1 - left.begin());
  while (size > 0 && size < left.size() && continues_character(left[size])) --size;
  return size;
}

size_t common_suffix(std::string_view left, std::string_view right) {
  auto size = static_cast<size_t>(std::mismatch(left.rbegin(), left.rend(), right.rbegin(), right.rend()).first -
                                  left.rbegin());
  while (size > 0 && continues_character(left[left.size() - size])) --size;
  return size;
}

std::string_view first_character_of(std::string_view text) {
  size_t size = 1;
  while (size < text.size() && continues_character(text[size])) ++size;
  return text.substr(0, size);
}

std::string shorten(std::string_view line, size_t max_bytes) {
  if (line.size() <= max_bytes) return std::string(line);
  const std::string_view kept = first_bytes(line, max_bytes);
  return fmt::format("{} [... {} more bytes]", kept, with_commas(static_cast<int64_t>(line.size() - kept.size())));
}

}  // namespace smith::tools
