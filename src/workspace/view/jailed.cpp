#include "workspace/view/jailed.h"

#include <array>

#include "base/clip.h"
#include "base/io.h"
#include "base/text.h"
#include "workspace/view/disk_room.h"

namespace smith::workspace {
namespace {

constexpr size_t kMaxDifferBytes = 256 << 20;

/// Public tables that libraries read. Under Landlock one that is not granted still exists, which libraries take worse
/// than its absence.
constexpr std::array kPublicSettings = {
    "/etc/mime.types", "/etc/apache2/mime.types", "/etc/os-release", "/etc/debian_version", "/etc/timezone",
    "/etc/services",   "/etc/protocols",          "/etc/fonts",      "/etc/ssl/certs",      "/etc/ssl/openssl.cnf"};

}  // namespace

jail::Policy command_policy(const std::vector<std::string>& disabled_walls) {
  std::vector<jail::Mount> mounts = jail::system_mounts();
  for (const char* path : kPublicSettings) mounts.push_back({jail::Access::read, path, path});
  return {.profile = jail::Profile::commands,
          .mounts = std::move(mounts),
          .resources = {.memory_mb = 8192, .processes = 2048, .scratch_mb = 4096},
          .disabled_walls = disabled_walls};
}

Result<Exit> run_jailed(jail::Launch launch, std::string_view input, const std::function<void(std::string_view)>& sink,
                        const Deadline& deadline, const std::vector<Watched>& others) {
  const Fd in = SMITH_TRY(file_in_memory(input));
  Pipe out = SMITH_TRY(make_pipe());
  launch.fds.insert({{0, in.get()}, {1, out.write.get()}, {2, out.write.get()}});
  jail::Jail jail = SMITH_TRY(jail::Jail::start(launch, deadline));
  out.write.reset();

  bool said_full = false;
  std::vector<pollfd> watched = {{out.read.get(), POLLIN, 0}, {jail.fd(), POLLIN, 0}};
  for (const Watched& other : others) watched.push_back({other.fd, POLLIN, 0});
  while (true) {
    SMITH_TRY(deadline.wait(watched));
    if (watched[0].revents == 0 && watched[1].revents != 0) break;
    for (size_t at = 0; at < others.size(); ++at) {
      if (watched[2 + at].revents != 0) SMITH_TRY(others[at].on_ready());
    }
    if (watched[0].revents == 0) continue;
    std::string bytes;
    if (SMITH_TRY(read_some(out.read.get(), bytes, deadline)) == 0) watched[0].fd = -1;
    said_full = said_full || mentions_full_disk(bytes);
    sink(bytes);
  }
  const Exit exit = SMITH_TRY(jail.wait(deadline));
  // A check that fails on a full disk says nothing about the code, nor does a patch that cannot be applied there.
  if (!exit.ok()) SMITH_TRY(require_disk_room(said_full));
  return exit;
}

Result<std::string> why_no_namespaces(const std::vector<std::string>& disabled_walls, const Deadline& deadline) {
  const Result<jail::Jail> jail = jail::Jail::start({command_policy(disabled_walls), {{"/bin/true"}}}, deadline);
  SMITH_TRY(deadline.check());
  if (!jail) return jail.error().message;
  const auto why = jail->walls().missing.find("namespaces");
  return why == jail->walls().missing.end() ? "" : why->second;
}

Result<std::string> run_differ(jail::Launch launch, std::vector<std::string> arguments, std::string_view input,
                               const Deadline& deadline) {
  arguments.insert(arguments.begin(), fmt::format("{}/smith-diff", jail::kHelperPath));
  launch.program = {std::move(arguments), {"PATH=/usr/local/bin:/usr/bin:/bin", "TMPDIR=/tmp"}};
  std::string output;
  const auto keep = [&](std::string_view bytes) { output += bytes.substr(0, kMaxDifferBytes - output.size()); };
  const Exit exit = SMITH_TRY(run_jailed(std::move(launch), input, keep, deadline));
  if (exit.ok()) return output;
  if (output.empty()) return fail(Cause::system, "smith-diff {}", exit.describe());
  return fail(exit.code == 2 ? Cause::input : Cause::system, "{}", clip(trim(output), 2000));
}

}  // namespace smith::workspace
