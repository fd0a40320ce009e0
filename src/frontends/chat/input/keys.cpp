#include "frontends/chat/input/keys.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "base/text.h"

namespace smith::chat {
namespace {

constexpr std::string_view kPasteStart = "\033[200~";
constexpr std::string_view kPasteEnd = "\033[201~";

const std::map<std::string_view, Key>& key_bindings() {
  // clang-format off
  static const std::map<std::string_view, Key> bindings = {
      {"\r", Key::enter}, {"\033OM", Key::enter}, {"\t", Key::tab}, {"\033", Key::escape},
      // Ctrl-J, Alt-Enter, and Shift-Enter where the terminal tells that from Enter.
      {"\n", Key::new_line}, {"\033\r", Key::new_line}, {"\033[13;2u", Key::new_line}, {"\033[27;2;13~", Key::new_line},
      {"\x02", Key::left}, {"\033[D", Key::left}, {"\033OD", Key::left},
      {"\x06", Key::right}, {"\033[C", Key::right}, {"\033OC", Key::right},
      {"\x10", Key::up}, {"\033[A", Key::up}, {"\033OA", Key::up},
      {"\x0e", Key::down}, {"\033[B", Key::down}, {"\033OB", Key::down},
      {"\033b", Key::word_left}, {"\033[1;5D", Key::word_left}, {"\033[1;3D", Key::word_left},
      {"\033f", Key::word_right}, {"\033[1;5C", Key::word_right}, {"\033[1;3C", Key::word_right},
      {"\x01", Key::line_start}, {"\033[H", Key::line_start}, {"\033OH", Key::line_start},
      {"\033[1~", Key::line_start}, {"\033[7~", Key::line_start},
      {"\x05", Key::line_end}, {"\033[F", Key::line_end}, {"\033OF", Key::line_end},
      {"\033[4~", Key::line_end}, {"\033[8~", Key::line_end},
      {"\x7f", Key::backspace}, {"\b", Key::backspace}, {"\033[3~", Key::erase},
      {"\x15", Key::cut_to_line_start}, {"\x0b", Key::cut_to_line_end}, {"\x17", Key::cut_to_space},
      {"\033\x7f", Key::cut_word_left}, {"\033d", Key::cut_word_right}, {"\x19", Key::yank},
      {"\x12", Key::search_history}, {"\x0f", Key::show_whole}, {"\x0c", Key::clear_screen},
      {"\x03", Key::control_c}, {"\x04", Key::control_d}, {"\x1a", Key::suspend}};
  // clang-format on
  return bindings;
}

/// How many bytes the first key takes. 0 if not all of them have come.
size_t first_key_bytes(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  if (lead != 0x1B) {
    const size_t wanted = lead >= 0xC2 && lead <= 0xF4 ? static_cast<size_t>(std::countl_one(lead)) : 1;
    size_t end = 1;
    while (end < std::min(wanted, bytes.size()) && (bytes[end] & 0xC0) == 0x80) ++end;
    return end < wanted && end == bytes.size() ? 0 : end;
  }
  if (bytes.size() < 2) return 0;
  if (bytes[1] == '[' || bytes[1] == 'O') {
    const auto last = std::ranges::find_if(bytes.substr(2), [](char c) { return c < 0x20 || c >= 0x40; });
    return last == bytes.end() ? 0 : static_cast<size_t>(last - bytes.begin()) + 1;
  }
  const bool is_alt_key = bytes[1] == '\r' || (bytes[1] >= 0x20 && (bytes[1] & 0x80) == 0);
  return is_alt_key ? 2 : 1;
}

}  // namespace

KeyPress KeyDecoder::take_paste(size_t bytes) {
  const std::string text = replace_all(replace_all(std::string_view(held_).substr(0, bytes), "\r\n", "\n"), "\r", "\n");
  held_.erase(0, bytes + kPasteEnd.size());
  is_in_paste_ = false;
  return {Key::paste, valid_utf8(text)};
}

std::vector<KeyPress> KeyDecoder::add(std::string_view bytes) {
  size_t searched = held_.size() - std::min(held_.size(), kPasteEnd.size());
  held_ += bytes;
  std::vector<KeyPress> keys;
  while (!held_.empty()) {
    const size_t from = std::exchange(searched, 0);
    if (is_in_paste_) {
      const size_t end = held_.find(kPasteEnd, from);
      if (end == std::string::npos) break;
      keys.push_back(take_paste(end));
      continue;
    }
    const std::string key = held_.substr(0, first_key_bytes(held_));
    if (key.empty()) break;
    held_.erase(0, key.size());
    is_in_paste_ = key == kPasteStart;
    if (key_bindings().contains(key)) {
      keys.push_back({key_bindings().at(key)});
    } else if (static_cast<unsigned char>(key.front()) >= 0x20) {
      keys.push_back({Key::text, valid_utf8(key)});
    }
  }
  return keys;
}

std::optional<Seconds> KeyDecoder::patience() const {
  if (is_in_paste_) return Seconds(5);
  if (held_.empty()) return std::nullopt;
  return Seconds(held_ == "\033" ? 0.05 : 0.5);
}

std::vector<KeyPress> KeyDecoder::flush() {
  if (is_in_paste_) return {take_paste(held_.size())};
  if (std::exchange(held_, {}) == "\033") return {{Key::escape}};
  return {};
}

}  // namespace smith::chat
