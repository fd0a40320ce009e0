#include "frontends/chat/screen/terminal.h"

#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "base/environment.h"
#include "base/io.h"
#include "base/text.h"

namespace smith::chat {
namespace {

constexpr std::string_view kBracketedPasteOn = "\033[?2004h";
/// Also undoes what a frame that was cut short may have left: synchronised output, no wrapping and no cursor.
constexpr std::string_view kUsualModes = "\033[?2004l\033[?2026l\033[?7h\033[?25h";
constexpr std::array kWatchedSignals = {SIGWINCH, SIGTSTP, SIGCONT};
constexpr std::array kFatalSignals = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGQUIT, SIGSEGV};

/// What the signal handlers share with the terminal's owner.
struct SignalState {
  std::atomic<int> wakeup = -1;
  std::atomic<bool> must_stop = false;
  std::atomic<bool> has_continued = false;
  termios original{};
  std::array<struct sigaction, NSIG> previous{};
} signal_state;

void on_watched_signal(int number) {
  const int saved = errno;
  if (number == SIGTSTP) signal_state.must_stop = true;
  if (number == SIGCONT) signal_state.has_continued = true;
  ::eventfd_write(signal_state.wakeup, 1);
  errno = saved;
}

void restore_handler(int number) { ::sigaction(number, &signal_state.previous[static_cast<size_t>(number)], nullptr); }

void on_fatal_signal(int number) {
  ::tcsetattr(STDIN_FILENO, TCSANOW, &signal_state.original);
  ignore(::write(STDOUT_FILENO, kUsualModes.data(), kUsualModes.size()));
  restore_handler(number);
  ::raise(number);
}

void install_handler(int number, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigaction(number, &action, &signal_state.previous[static_cast<size_t>(number)]);
}

}  // namespace

Result<std::unique_ptr<Terminal>> Terminal::open(const Deadline& until) {
  // In the background this stops the process until `fg`, so that the modes which are read next are not the shell's own.
  ::tcdrain(STDIN_FILENO);
  termios original{};
  if (::tcgetattr(STDIN_FILENO, &original) != 0) return fail_errno("cannot use the terminal");
  Fd wakeup(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!wakeup) return fail_errno("cannot use the terminal");
  return std::unique_ptr<Terminal>(new Terminal(original, std::move(wakeup), until));
}

Terminal::Terminal(termios original, Fd wakeup, Deadline until)
    : original_(original),
      wakeup_(std::move(wakeup)),
      until_(std::move(until)),
      is_dumb_(environment("TERM") == "dumb"),
      has_colours_(!is_dumb_ && !environment("NO_COLOR")),
      display_({.can_redraw = !is_dumb_,
                .has_colours = has_colours_,
                .rewraps = !environment("XTERM_VERSION") && environment("TERM") != "linux"}) {
  measure();
  if (is_dumb_) return;
  signal_state.wakeup = wakeup_.get();
  signal_state.original = original_;
  for (const int number : kWatchedSignals) install_handler(number, on_watched_signal);
  for (const int number : kFatalSignals) install_handler(number, on_fatal_signal);
  take_over();
}

Terminal::~Terminal() {
  if (is_dumb_) return;
  give_back();
  for (const int number : kWatchedSignals) restore_handler(number);
  for (const int number : kFatalSignals) restore_handler(number);
  signal_state.wakeup = -1;
}

void Terminal::send(std::string_view bytes) const {
  // A terminal that is gone shows when it is read.
  ignore(write_all(STDOUT_FILENO, bytes, until_.cancelled() ? Deadline::after(Seconds(1)) : until_));
}

void Terminal::take_over() {
  termios raw = original_;
  raw.c_iflag &= ~static_cast<tcflag_t>(ICRNL | INLCR | IGNCR | ISTRIP | IXON);
  raw.c_lflag &= ~static_cast<tcflag_t>(ECHO | ICANON | IEXTEN | ISIG);
  raw.c_cc[VMIN] = 1;
  raw.c_cc[VTIME] = 0;
  ::tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  send(kBracketedPasteOn);
}

void Terminal::give_back() {
  show({}, {});
  send(kUsualModes);
  ::tcsetattr(STDIN_FILENO, TCSANOW, &original_);
}

void Terminal::measure() {
  winsize size{};
  const bool is_known = ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0;
  size_ = is_known ? ScreenSize{std::max<size_t>(size.ws_col, 8), size.ws_row} : ScreenSize{};
}

void Terminal::show(const Lines& lines, const LiveArea& live) { send(display_.frame(lines, live, size_)); }

void Terminal::ring_bell() { send("\a"); }

void Terminal::clear_screen() {
  if (is_dumb_) return;
  show({}, {});
  send("\033[H\033[2J");
}

void Terminal::suspend() {
  if (is_dumb_) return;
  give_back();
  restore_handler(SIGTSTP);
  // The whole job stops, as it does when the terminal sends the signal. A wrapper script is part of that.
  ::kill(0, SIGTSTP);
  install_handler(SIGTSTP, on_watched_signal);
  take_over();
  signal_state.has_continued = false;
  measure();
}

void Terminal::wake() const { ::eventfd_write(wakeup_.get(), 1); }

void Terminal::heed_signals() {
  eventfd_t count = 0;
  ::eventfd_read(wakeup_.get(), &count);
  if (signal_state.must_stop.exchange(false)) suspend();
  if (signal_state.has_continued.exchange(false)) {
    // After SIGSTOP, the shell may have set its own modes and written below the live area.
    take_over();
    display_.forget_live_area();
  }
  measure();
}

Result<std::vector<KeyPress>> Terminal::read_keys(std::optional<Seconds> timeout) {
  Deadline deadline = timeout ? until_.within(*timeout) : until_;
  const std::optional<Seconds> patience = decoder_.patience();
  if (patience) deadline = deadline.within(std::max<Seconds>(*patience - (Clock::now() - last_input_), Seconds(0.005)));
  std::array<pollfd, 2> fds{{{STDIN_FILENO, POLLIN, 0}, {wakeup_.get(), POLLIN, 0}}};
  ignore(deadline.wait(fds));
  SMITH_TRY(until_.check());
  heed_signals();

  // The wait may have ended for another reason, just as bytes came.
  if (::poll(fds.data(), 1, 0) <= 0) {
    if (patience && Clock::now() - last_input_ >= *patience) return decoder_.flush();
    return {};
  }
  std::string bytes;
  const size_t count = SMITH_TRY(read_some(STDIN_FILENO, bytes, until_));
  last_input_ = Clock::now();
  if (count == 0) return fail(Cause::input, "the terminal's input has ended");
  if (!is_dumb_) return decoder_.add(bytes);
  display_.forget_live_area();
  return decoder_.add(replace_all(bytes, "\n", "\r"));
}

}  // namespace smith::chat
