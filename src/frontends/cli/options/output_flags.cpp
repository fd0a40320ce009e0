#include "frontends/cli/options/output_flags.h"

#include <unistd.h>

#include "base/text.h"
#include "frontends/cli/terminal/output.h"
#include "frontends/cli/terminal/progress.h"

namespace smith::cli {

session::Destination OutputFlags::apply_to(session::Destination destination) const {
  if (quiet) hide_progress();
  if (json) {
    destination.on_line = [on_terminal = ::isatty(STDOUT_FILENO) != 0](std::string_view line) {
      write_to_stdout((on_terminal ? printable(line) : std::string(line)) + "\n");
    };
  }
  return destination;
}

void add_output_flags(Flags& command, OutputFlags& flags) {
  command.add("--json", flags.json, "Print the journal's events as they happen, one a line, in place of the answer");
  command.add("-q,--quiet", flags.quiet, "Show no progress: only warnings, errors and the result");
}

}  // namespace smith::cli
