#include "workspace/images/program.h"

#include <unistd.h>

#include "base/environment.h"
#include "base/inherited_variables.h"
#include "base/io.h"
#include "base/text.h"
#include "fetch/parent_death_pipe.h"
#include "workspace/images/manifest.h"

namespace smith::images {
namespace {

Result<std::string> read_back(const Fd& file, const Deadline& deadline) {
  ::lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get(), kMaxManifestBytes, deadline);
}

/// Go's logger writes `time="..." level=fatal msg="..."`.
std::string without_log_fields(std::string_view output) {
  constexpr std::string_view kFatal = "level=fatal msg=\"";
  const size_t at = output.rfind(kFatal);
  if (at == std::string_view::npos) return std::string(trim(last_bytes(output, 1000)));
  std::string_view message = trim(output.substr(at + kFatal.size()));
  if (message.ends_with('"')) message.remove_suffix(1);
  return replace_all(replace_all(first_bytes(message, 1000), "\\\"", "\""), "\\n", " ");
}

}  // namespace

Command image_command(std::vector<std::string> argv) {
  // From DBUS_ on, they are what Docker's credential helpers read.
  return {std::move(argv), inherited_variables({"PATH=",
                                                "HOME=",
                                                "USER=",
                                                "XDG_",
                                                "LD_LIBRARY_PATH=",
                                                "DOCKER_",
                                                "CONTAINER",
                                                "REGISTRY_AUTH_FILE=",
                                                "SSH_AUTH_SOCK=",
                                                "SSL_CERT_",
                                                "http_proxy=",
                                                "https_proxy=",
                                                "no_proxy=",
                                                "HTTP_PROXY=",
                                                "HTTPS_PROXY=",
                                                "NO_PROXY=",
                                                "DBUS_",
                                                "GNUPGHOME=",
                                                "PASSWORD_STORE_",
                                                "AWS_",
                                                "CLOUDSDK_",
                                                "GOOGLE_APPLICATION_"})};
}

Result<std::string> run_program(Command command, const Deadline& deadline, const std::function<Result<>()>& watch) {
  const std::string name = command.argv.at(0);
  const Fd out = SMITH_TRY(file_in_memory({}));
  const Fd err = SMITH_TRY(file_in_memory({}));
  command.fds = {{STDOUT_FILENO, out.get()}, {STDERR_FILENO, err.get()}};
  const fetch::ParentDeathPipe held = SMITH_TRY(fetch::kill_on_parent_death(command));
  const Child child = SMITH_TRY(Child::spawn(command));
  while (true) {
    const Result<Exit> exit = child.wait(deadline.within(Seconds(0.2)));
    if (exit && exit->ok()) return read_back(out, deadline).context(name);
    if (exit) {
      const std::string words = printable(without_log_fields(read_back(err, deadline).value_or("")));
      return fail(Cause::system, "{} {}", name, words.empty() ? exit->describe() : "says: " + words);
    }
    SMITH_TRY(deadline.check());
    if (exit.error().cause != Cause::timeout) return fail(exit.error());
    if (watch) SMITH_TRY(watch());
  }
}

}  // namespace smith::images
