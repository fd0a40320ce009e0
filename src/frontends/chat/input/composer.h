#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/chat/input/completion.h"
#include "frontends/chat/input/editor.h"
#include "frontends/chat/input/history.h"

namespace smith::chat {

struct Choice {
  std::string key;  ///< What is typed for it, such as "y". The first word of the label does too.
  std::string label;
  std::string note;
};

/// What the user wants, once a key has had its effect on the input.
struct Intent {
  enum class Kind { nothing, send, choose, interrupt, leave };
  Kind kind = Kind::nothing;
  std::string text;
  size_t choice = 0;
};

/// The input: the editor with its history and its completions, and the choices of a question if one is open.
///
/// No single key answers a question, since it may open in the middle of a sentence. A choice is made with the arrows,
/// or by typing its key into an empty input, and then takes Enter. Any other text stays a message.
class Composer {
 public:
  /// Either may be null.
  Composer(InputHistory* history, Completer* completer) : history_(history), completer_(completer) {}

  /// `columns` is the width of the screen's text.
  Intent press(const KeyPress& press, size_t columns);

  /// An empty list closes the question.
  void offer(std::vector<Choice> choices);
  /// Puts text in front of what is being typed.
  void put_back(const std::string& text);

  [[nodiscard]] Lines choice_rows(size_t columns) const;
  /// At most `max_rows` around the cursor. `hint` is shown while there is no text.
  [[nodiscard]] Editor::Layout input_rows(size_t columns, size_t max_rows, std::string_view hint) const;
  /// The completions, or a hint about the last key. Either takes the place of the status line.
  Lines rows_below(size_t columns);

 private:
  Intent press_enter();
  Intent press_control_c(bool is_second);
  void press_arrow(const KeyPress& press, size_t columns);
  void recall(const std::optional<std::string>& entry);
  void refresh_suggestions();
  [[nodiscard]] bool enter_completes() const;
  void complete();
  [[nodiscard]] std::optional<size_t> typed_choice() const;

  InputHistory* history_;
  Completer* completer_;
  Editor editor_;
  bool follows_control_c_ = false;
  bool is_too_long_ = false;  ///< The last key was refused.

  Suggestions suggestions_;
  std::optional<size_t> picked_suggestion_;  ///< With the arrows. Otherwise the first one counts.
  bool wants_suggestions_ = false;

  std::vector<Choice> choices_;
  std::optional<size_t> picked_choice_;  ///< With the arrows.
  bool text_may_choose_ = false;         ///< All of it was typed since the question opened.
};

}  // namespace smith::chat
