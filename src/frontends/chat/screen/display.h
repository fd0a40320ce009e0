#pragma once

#include <string>
#include <vector>

#include "frontends/chat/input/editor.h"
#include "frontends/chat/text/line.h"

namespace smith::chat {

struct ScreenSize {
  size_t columns = 80;
  size_t rows = 24;
};

/// The rows at the bottom that are drawn again and again, and never enter the scrollback.
struct LiveArea {
  Lines rows;
  Position cursor;
};

/// Makes the bytes that keep a live area below text which is printed once.
class Display {
 public:
  struct Abilities {
    bool can_redraw = true;  ///< Otherwise a live area is printed like a prompt, whenever it has changed.
    bool has_colours = true;
    bool rewraps = true;  ///< A window that gets narrower wraps its rows anew. Otherwise it cuts them.
  };

  explicit Display(Abilities abilities) : abilities_(abilities) {}

  /// Erases the last live area, prints `lines`, and draws as much of `live` as fits. Empty if nothing would change.
  std::string frame(const Lines& lines, LiveArea live, ScreenSize size);
  /// Something else has moved the cursor to a new line. The next frame starts there.
  void forget_live_area();

 private:
  [[nodiscard]] std::string encoded(const Line& line) const;
  [[nodiscard]] size_t rows_above_cursor(size_t columns) const;
  std::string frame_without_redrawing(const Lines& lines, const LiveArea& live);

  Abilities abilities_;
  LiveArea shown_;
  std::string shown_bytes_;
};

}  // namespace smith::chat
