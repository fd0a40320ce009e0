#include "tools/command.h"

#include "base/clip.h"
#include "base/io.h"
#include "base/text.h"

namespace smith::tools {
namespace {

constexpr size_t kCommandOutputBytes = 8000;
constexpr size_t kMaxHeldLineBytes = 1 << 16;

/// Makes a pipeline fail if any part of it does. In `pytest | head`, pytest would then die of SIGPIPE before its result
/// is known, so `head` is wrapped to read and discard up to 64 MB more of a pipe. This is all on one line, so that the
/// line numbers in bash's messages stay right.
constexpr std::string_view kStrictPipes =
    "set -o pipefail; head() { command head \"$@\" || return; "
    "if [[ -p /dev/stdin && $* != *[!-nc0-9\\ ]* ]]; then command head -c 67108864 >/dev/null; fi; }; ";

std::vector<std::string> shell_argv(const PathMap& paths, const std::string& command) {
  if (::access("/bin/bash", X_OK) != 0) return {"/bin/sh", "-c", paths.to_real(command)};
  return {"/bin/bash", "-c", std::string(kStrictPipes) + paths.to_real(command)};
}

bool failed_on_tmp(const PathMap& paths, std::string_view command, std::string_view output) {
  return paths.scratch() != "/tmp" && contains(command, "/tmp") && contains(output, "/tmp") &&
         (contains(output, "Permission denied") || contains(output, "No such file"));
}

}  // namespace

Result<std::string> run_command(const PathMap& paths, const RunCommand& request, const Deadline& deadline) {
  const fs::path folder = paths.resolve(request.workdir);
  std::error_code error;
  if (!fs::is_directory(folder, error)) return fail(Cause::input, "{} is not a folder", paths.show(folder));
  if (request.command.find('\0') != std::string::npos) return fail(Cause::input, "a command cannot hold a NUL byte");

  Clip output(kCommandOutputBytes);
  const auto keep = [&](std::string_view bytes) {
    output.append(bytes);
    return true;
  };
  const Result<Exit> exit =
      stream(shell_argv(paths, request.command), folder, keep, deadline.within(Seconds(request.timeout)));
  if (!exit && exit.error().cause != Cause::timeout) return fail(exit.error());

  std::string text = paths.to_shown(trim_end(printable(output.text())));
  if (!text.empty()) text += '\n';
  if (failed_on_tmp(paths, request.command, text)) text += "[commands cannot use /tmp here; use $TMPDIR]\n";
  if (!exit)
    return text + fmt::format("[killed after {:g} s; raise timeout, or end the command with &]", request.timeout);
  if (exit->signal != 0) return text + fmt::format("[the command {}]", exit->describe());
  return text + fmt::format("[exit code {}]", exit->code);
}

Result<Exit> relay_command(const PathMap& paths, const std::string& command, int fd) {
  std::string held;
  const auto pass = [&](size_t count) {
    const bool passed = write_all(fd, paths.to_shown(std::string_view(held).substr(0, count)), Deadline{}).has_value();
    held.erase(0, count);
    return passed;
  };
  // Output is passed on in whole lines, so that no path is cut in two before it is translated.
  const auto relay = [&](std::string_view bytes) {
    held += bytes;
    return pass(held.size() > kMaxHeldLineBytes ? held.size() : held.rfind('\n') + 1);
  };
  Result<Exit> exit = stream(shell_argv(paths, command), paths.root(), relay, Deadline{});
  if (!pass(held.size())) return fail(Cause::system, "cannot pass the command's output on");
  return exit;
}

}  // namespace smith::tools
