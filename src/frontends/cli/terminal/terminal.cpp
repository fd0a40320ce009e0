#include "frontends/cli/terminal/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/text.h"
#include "frontends/cli/terminal/output.h"

namespace smith::cli {

bool is_styled_terminal(int fd) {
  return ::isatty(fd) != 0 && !environment("NO_COLOR") && environment("TERM") != "dumb";
}

std::optional<size_t> terminal_columns(int fd) {
  winsize size{};
  if (::ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return size.ws_col;
}

void tell_on_stderr(std::string_view line) { write_to_stderr(printable(line) + "\n"); }

}  // namespace smith::cli
