#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/deadline.h"

namespace smith::chat {

/// What a key asks for. keys.cpp has the bindings.
enum class Key : uint8_t {
  text,
  paste,
  enter,
  new_line,
  tab,
  escape,
  left,
  right,
  up,
  down,
  word_left,
  word_right,
  line_start,
  line_end,
  backspace,
  erase,
  cut_to_line_start,
  cut_to_line_end,
  cut_to_space,
  cut_word_left,
  cut_word_right,
  yank,
  search_history,
  show_whole,
  clear_screen,
  control_c,
  control_d,
  suspend,
};

struct KeyPress {
  Key key = Key::text;
  std::string text;  ///< Of `text` and `paste`. It is valid UTF-8, with LF for each line ending.

  bool operator==(const KeyPress&) const = default;
};

/// Turns what a terminal sends, in any pieces, into keys. A sequence that it does not know is dropped whole.
class KeyDecoder {
 public:
  std::vector<KeyPress> add(std::string_view bytes);

  /// If bytes are held back, how long to wait for the rest before calling `flush`. Only time tells the Esc key from
  /// the start of a sequence.
  [[nodiscard]] std::optional<Seconds> patience() const;
  std::vector<KeyPress> flush();

 private:
  KeyPress take_paste(size_t bytes);

  std::string held_;
  bool is_in_paste_ = false;
};

}  // namespace smith::chat
