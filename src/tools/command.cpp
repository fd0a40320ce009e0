#include "tools/command.h"

#include <csignal>

#include "base/clip.h"
#include "base/io.h"
#include "base/text.h"
#include "tools/document.h"

namespace smith::tools {
namespace {

constexpr size_t kCommandOutputBytes = 8000;
/// As the timeout program has it.
constexpr int kTimedOutCode = 124;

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

/// Keeps a stream until it is past `limit`.
void keep_up_to(std::string& kept, std::string_view bytes, size_t limit) {
  if (kept.size() <= limit) kept += bytes;
}

std::string as_displayed(const PathMap& paths, std::string_view output) {
  const std::string text = paths.to_shown(trim_end(printable(output)));
  return text.empty() ? text : text + '\n';
}

/// A field may be written to a file, so a path in it is translated only where the real one is a temporary folder.
std::string as_field(const PathMap& paths, std::string_view bytes) {
  const std::string text = readable(bytes, LineEnds::exact);
  return paths.has_real_mounts() ? text : paths.to_shown(text);
}

}  // namespace

Result<Reply> run_command(const PathMap& paths, const RunCommand& request, const Deadline& deadline) {
  const fs::path folder = paths.resolve(request.workdir);
  std::error_code error;
  if (!fs::is_directory(folder, error)) return fail(Cause::input, "{} is not a folder", paths.show(folder));
  if (request.command.find('\0') != std::string::npos) return fail(Cause::input, "a command cannot hold a NUL byte");

  Clip clipped(kCommandOutputBytes);
  std::string both;
  std::string out;
  std::string err;
  const auto into = [&](std::string& kept) -> Sink {
    return [&clipped, &both, &kept](std::string_view bytes) {
      clipped.append(bytes);
      keep_up_to(both, bytes, 2 * kMaxFieldBytes);
      keep_up_to(kept, bytes, kMaxFieldBytes);
      return true;
    };
  };
  const Result<Exit> exit = stream(shell_argv(paths, request.command), folder, into(out), into(err),
                                   deadline.within(Seconds(request.timeout)));
  if (!exit && exit.error().cause != Cause::timeout) return fail(exit.error());

  Reply reply{.shown = as_displayed(paths, clipped.text())};
  for (const auto& [field, bytes] : {std::pair{"stdout", &out}, std::pair{"stderr", &err}}) {
    // What was cut must not come under the limit by being translated.
    reply.set_text(field, bytes->size() > kMaxFieldBytes ? *bytes : as_field(paths, *bytes),
                   "send the output to a file, and read that in parts");
  }
  reply.fields["exit_code"] = !exit ? kTimedOutCode : exit->signal != 0 ? 128 + exit->signal : exit->code;

  std::string ending;
  if (failed_on_tmp(paths, request.command, reply.shown)) ending += "[commands cannot use /tmp here; use $TMPDIR]\n";
  if (contains(request.command, "git mv") && contains(reply.shown, "sparse-checkout definition"))
    ending += "[those files are hidden or not checked out, and stay where they are; git mv --sparse moves the rest]\n";
  if (reply.fields["exit_code"] == 128 + SIGPIPE)
    ending += "[141 is SIGPIPE: a pipe's reader, such as head or grep -q, stopped early. The writer did not fail]\n";
  if (out.size() <= kMaxFieldBytes && !is_utf8(out)) {
    ending += "[not UTF-8: in stdout, other bytes are read as Latin-1]\n";
    reply.undecoded = out;
  }
  if (!exit) {
    ending += fmt::format("[killed after {:g} s; raise timeout, or end the command with &]", request.timeout);
  } else {
    ending += exit->signal != 0 ? fmt::format("[the command {}]", exit->describe())
                                : fmt::format("[exit code {}]", exit->code);
  }
  if (clipped.total_bytes() == both.size()) {
    reply.whole = as_field(paths, both) + (both.empty() || both.ends_with('\n') ? "" : "\n") + ending;
  }
  if (clipped.total_bytes() > kCommandOutputBytes) {
    const bool has_all = reply.fields.contains("stdout") && reply.fields.contains("stderr");
    reply.shown +=
        has_all ? "[the result's stdout and stderr fields are whole]\n" : "[to see it all, send it to a file]\n";
  }
  reply.shown += ending;
  return reply;
}

Result<Exit> relay_command(const PathMap& paths, const std::string& command, int fd) {
  std::string held;
  const auto pass = [&](size_t count) {
    const bool passed = write_all(fd, paths.to_shown(std::string_view(held).substr(0, count)), Deadline{}).has_value();
    held.erase(0, count);
    return passed;
  };
  // Only what may be the start of a path is held back, so that no path is cut in two before it is translated.
  const auto relay = [&](std::string_view bytes) {
    held += bytes;
    return pass(paths.translatable_size(held));
  };
  Result<Exit> exit = stream(shell_argv(paths, command), paths.root(), relay, Deadline{});
  if (!pass(held.size())) return fail(Cause::system, "cannot pass the command's output on");
  return exit;
}

}  // namespace smith::tools
