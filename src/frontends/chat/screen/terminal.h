#pragma once

#include <termios.h>

#include <memory>
#include <optional>
#include <vector>

#include "base/deadline.h"
#include "base/fd.h"
#include "frontends/chat/input/keys.h"
#include "frontends/chat/screen/display.h"

namespace smith::chat {

/// Owns the terminal on standard input and output: its modes, its signals and what it shows. It gives the terminal back
/// as it found it when it is destroyed, while the process is stopped, and if the process crashes. Only one may exist.
///
/// A dumb terminal keeps its own line editing, and gets no escape codes.
class Terminal {
 public:
  /// Once `until` is cancelled nothing more is read, and a write waits only a moment.
  static Result<std::unique_ptr<Terminal>> open(const Deadline& until);
  Terminal(const Terminal&) = delete;
  ~Terminal();

  [[nodiscard]] bool is_dumb() const { return is_dumb_; }
  [[nodiscard]] bool has_colours() const { return has_colours_; }
  /// The room for text. It leaves out the last column, where terminals differ about when to wrap.
  [[nodiscard]] size_t columns() const { return size_.columns - 1; }
  [[nodiscard]] size_t rows() const { return size_.rows; }

  /// Prints `lines` for good, and shows `live` below them, in place of the last one.
  void show(const Lines& lines, const LiveArea& live);
  void ring_bell();
  void clear_screen();
  /// Stops the process, as Ctrl-Z does, and returns after `fg`.
  void suspend();

  /// Waits for keys. It gives none after `timeout`, after `wake`, and when the screen has to be drawn again. It fails
  /// if the terminal is gone or `until` is cancelled.
  Result<std::vector<KeyPress>> read_keys(std::optional<Seconds> timeout = {});
  /// Any thread may call this.
  void wake() const;

 private:
  Terminal(termios original, Fd wakeup, Deadline until);
  void send(std::string_view bytes) const;
  void take_over();
  void give_back();
  void measure();
  void heed_signals();

  termios original_;
  Fd wakeup_;
  Deadline until_;
  bool is_dumb_;
  bool has_colours_;
  ScreenSize size_;
  Display display_;
  KeyDecoder decoder_;
  Clock::time_point last_input_;
};

}  // namespace smith::chat
