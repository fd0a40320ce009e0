#include "fetch/parent_death_pipe.h"

#include <algorithm>

#include "base/io.h"
#include "base/text.h"

namespace smith::fetch {

Result<ParentDeathPipe> kill_on_parent_death(Command& command) {
  // PR_SET_PDEATHSIG would reach neither the program's children nor past the end of the thread that started it.
  constexpr const char* kScript = R"({ read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 & exec "$@" 3<&-)";
  Pipe pipe = SMITH_TRY(make_pipe());
  command.argv.insert(command.argv.begin(), {"/bin/sh", "-c", kScript, "smith-parent-death"});
  command.fds[3] = pipe.read.get();
  return ParentDeathPipe{std::move(pipe.write), std::move(pipe.read)};
}

std::string last_words(std::string_view output) {
  constexpr size_t kLines = 5;
  const std::vector<std::string_view> lines = split_lines(trim(output));
  std::string words;
  for (size_t at = lines.size() - std::min(lines.size(), kLines); at < lines.size(); ++at) {
    words += "\n  " + printable(first_bytes(lines[at], 300));
  }
  return words;
}

}  // namespace smith::fetch
