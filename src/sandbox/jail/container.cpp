#include "sandbox/jail/container.h"

#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>

#include "base/environment.h"
#include "base/io.h"
#include "base/random.h"
#include "base/text.h"
#include "sandbox/jail/temp_store.h"

namespace smith::jail {
namespace {

constexpr const char* kControlPath = "/run/smith.sock";
constexpr const char* kHelpersInContainer = "/opt/smith/libexec/smith";

std::string image_name() { return environment("SMITH_IMAGE").value_or("localhost/agent-smith-sandbox"); }

// What an engine needs to find its settings and its daemon. It gets no model key.
std::vector<std::string> engine_environment() {
  std::vector<std::string> variables = whole_environment();
  std::erase_if(variables, [](const std::string& variable) {
    const auto prefixes = {"PATH=", "HOME=", "USER=", "TMPDIR=", "XDG_", "DBUS_", "DOCKER_", "CONTAINERS_"};
    return std::ranges::none_of(prefixes, [&](const char* prefix) { return variable.starts_with(prefix); });
  });
  return variables;
}

// Both engines read a mount as one line of CSV, so a quoted field may hold any path.
std::string bind_flag(const std::string& source, const std::string& target, bool writable) {
  return fmt::format(R"(--mount=type=bind,"source={}","target={}"{})", replace_all(source, "\"", "\"\""),
                     replace_all(target, "\"", "\"\""), writable ? "" : ",readonly");
}

std::vector<std::string> locked_down_run(const std::string& engine, const Policy& policy, const fs::path& socket) {
  return {engine,
          "run",
          "--rm",
          "--pull=never",
          "--name=smith-" + random_hex(8),
          "--network=none",
          "--cap-drop=ALL",
          "--security-opt=no-new-privileges",
          "--log-driver=none",
          fmt::format("--pids-limit={}", policy.resources.processes + 2),
          fmt::format("--memory={}m", hard_memory_limit_mb(policy) + 16),
          bind_flag(socket, kControlPath, true)};
}

std::vector<std::string> image_arguments(const ImageContainer& container, const fs::path& tree,
                                         const fs::path& socket) {
  const Policy policy{.profile = Profile::commands, .resources = container.resources};
  std::vector<std::string> argv = locked_down_run(container.engine, policy, socket);
  argv.insert(argv.end(),
              {"--user=0:0", "--cap-add=DAC_OVERRIDE", "--cap-add=FOWNER", "--workdir=/", "--no-healthcheck",
               bind_flag(helper_folder(), kHelperPath, false), bind_flag(tree, kTestbed, true)});
  for (const Mount& mount : container.mounts) {
    if (mount.access == Access::read) argv.push_back(bind_flag(mount.source, mount.target, false));
  }
  argv.insert(argv.end(), {"--entrypoint=" + container.box.front(), container.image});
  argv.insert(argv.end(), container.box.begin() + 1, container.box.end());
  argv.emplace_back(kControlPath);
  return argv;
}

std::vector<std::string> run_arguments(const std::string& engine, const Policy& policy, const fs::path& socket) {
  const bool root = ::getuid() == 0;
  std::vector<std::string> argv = locked_down_run(engine, policy, socket);
  argv.insert(argv.end(),
              {"--read-only", root ? "--user=65534:65534" : fmt::format("--user={}:{}", ::getuid(), ::getgid()),
               fmt::format("--tmpfs=/tmp:rw,exec,nosuid,nodev,mode=1777,size={}m", policy.resources.scratch_mb),
               bind_flag(helper_folder(), kHelpersInContainer, false)});
  if (engine == "podman" && !root) argv.emplace_back("--userns=keep-id");

  std::map<std::string, bool> shown;  // Each source once, and whether it is writable.
  const std::vector<Mount> system = system_mounts();
  for (const Mount& mount : policy.mounts) {
    const auto holds_it = [&](const Mount& folder) { return is_within(mount.source, folder.source); };
    std::error_code error;
    if (!fs::exists(mount.source, error) || std::ranges::any_of(system, holds_it)) continue;
    shown[mount.source] |= mount.access == Access::write;
  }
  for (const auto& [source, writable] : shown) argv.push_back(bind_flag(source, source, writable));
  argv.insert(argv.end(), {fmt::format("--entrypoint={}/smith-box", kHelpersInContainer), image_name(), kControlPath});
  return argv;
}

// Anyone may connect, because the container's user is not ours. The private folder around it keeps others out.
Result<Fd> listen_at(const fs::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.native().size() >= sizeof address.sun_path) return fail(Cause::system, "TMPDIR is too long for a socket");
  path.native().copy(address.sun_path, sizeof address.sun_path);
  Fd listener(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (::bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      ::chmod(path.c_str(), 0666) != 0 || ::listen(listener.get(), 1) != 0) {
    return fail_errno("cannot listen at {}", path.string());
  }
  return listener;
}

// Docker passes no descriptors to a container, so smith-box connects to a socket of ours and receives them there.
// `arguments` makes the engine's command from the socket's path, and `explain` makes a message from the engine's error.
template <class Arguments, class Explain>
Result<std::unique_ptr<Box>> start_and_accept(Arguments arguments, Explain explain, const Deadline& deadline) {
  const TempStore folder = SMITH_TRY(TempStore::make());
  const fs::path path = folder.path() / "control";
  const Fd listener = SMITH_TRY(listen_at(path));
  Pipe errors = SMITH_TRY(make_pipe());
  Child process = SMITH_TRY(
      Child::spawn({.argv = arguments(path), .environment = engine_environment(), .fds = {{2, errors.write.get()}}}));
  errors.write.reset();

  std::array<pollfd, 2> watched{{{listener.get(), POLLIN, 0}, {process.fd(), POLLIN, 0}}};
  const Result<> woken = deadline.wait(watched);
  if (woken && watched[0].revents == 0) {
    const auto said = read_all(errors.read.get(), 1 << 16, deadline.within(Seconds(5)));
    return fail(Cause::system, "{}", explain(printable(trim(said.value_or("")))));
  }
  if (!woken) {
    // With nobody listening the container ends by itself, and an engine that is killed would not remove it.
    ::shutdown(listener.get(), SHUT_RDWR);
    Fd(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)).reset();
    ignore(process.wait(Deadline::after(Seconds(10))));
    return fail(woken.error());
  }
  Fd socket(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!socket) return fail_errno("cannot accept the container's call");
  return std::make_unique<Box>(std::move(process), std::move(socket));
}

}  // namespace

Result<std::unique_ptr<Box>> spawn_in_container(const std::string& engine, const Policy& policy,
                                                const Deadline& deadline) {
  if (::getuid() == 0 && std::ranges::count(policy.mounts, Access::write, &Mount::access) > 0) {
    return fail(Cause::input,
                "a container never runs as root, so it cannot write root's workspace: run smith as an ordinary user, "
                "or without --container");
  }
  const auto explain = [&](const std::string& said) {
    return fmt::format("{0} could not start {1}: {2}\nTo build the image: {0} build --target sandbox -t {1} - < {3}",
                       engine, image_name(), said, (helper_folder() / "Containerfile").string());
  };
  return start_and_accept([&](const fs::path& socket) { return run_arguments(engine, policy, socket); }, explain,
                          deadline);
}

Result<std::unique_ptr<Box>> spawn_in_image(const ImageContainer& container, const fs::path& tree,
                                            const Deadline& deadline) {
  const auto explain = [&](const std::string& said) {
    return fmt::format("{} could not start {}: {}", container.engine, container.image, said);
  };
  return start_and_accept([&](const fs::path& socket) { return image_arguments(container, tree, socket); }, explain,
                          deadline);
}

Result<std::string> ask_engine(const std::string& engine, std::vector<std::string> arguments,
                               const Deadline& deadline) {
  arguments.insert(arguments.begin(), engine);
  Captured ran = SMITH_TRY(capture({std::move(arguments), engine_environment()}, deadline));
  if (!ran.exit.ok()) return fail(Cause::system, "{} {}: {}", engine, ran.exit.describe(), printable(trim(ran.err)));
  return std::move(ran.out);
}

}  // namespace smith::jail
