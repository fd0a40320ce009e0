// Runs a command in a workspace with a proxy as its only way out.

#include <algorithm>

#include "base/clip.h"
#include "base/io.h"
#include "sandbox/jail/wire.h"
#include "workspace/view/workspace.h"

namespace smith::workspace {
namespace {

constexpr size_t kMaxInstallOutputBytes = 1 << 20;
constexpr int kListenersFd = 3;

}  // namespace

std::string Workspace::why_no_proxy() const { return backend().why_no_proxy(tree_); }

Result<Ran> Workspace::run_behind_proxy(const std::string& command, const ProxyAccess& access, Seconds limit,
                                        const std::function<void(std::string_view)>& watch,
                                        const Deadline& deadline) const {
  jail::Launch launch = backend().tools_launch(tree_, JailUse::install);
  for (const auto& [name, value] : access.variables) {
    const std::string start = name + "=";
    std::erase_if(launch.program.environment, [&](const std::string& entry) { return entry.starts_with(start); });
    launch.program.environment.push_back(start + value);
  }
  launch.program.argv.emplace_back("--run");
  for (const int port : access.ports) launch.program.argv.push_back(std::to_string(port));
  const SocketPair link = SMITH_TRY(make_socket_pair());
  launch.fds[kListenersFd] = link.theirs.get();

  bool has_listeners = false;
  const auto take_listeners = [&]() -> Result<> {
    std::vector<Fd> listeners;
    SMITH_TRY(jail::receive_descriptors(link.ours.get(), listeners, deadline));
    if (std::exchange(has_listeners, true) || listeners.size() != access.ports.size())
      return fail(Cause::system, "the jail did not open the proxy's ports");
    access.serve(std::move(listeners));
    return {};
  };
  Clip output(kMaxInstallOutputBytes);
  const auto keep = [&](std::string_view bytes) {
    output.append(bytes);
    if (watch) watch(bytes);
  };
  const Result<Exit> exit = run_jailed(std::move(launch), command, keep, deadline.within(limit),
                                       {{link.ours.get(), take_listeners}, access.questions});
  if (exit) return Ran{*exit, output.text()};
  SMITH_TRY(deadline.check());
  if (exit.error().cause != Cause::timeout) return fail(exit.error());
  return Ran{std::nullopt, output.text()};
}

}  // namespace smith::workspace
