#pragma once

#include <span>

#include "base/deadline.h"
#include "base/fd.h"
#include "sandbox/jail/policy.h"

/// The messages between `smith` and `smith-box`. The jailed program never holds their socket. Closing it ends the jail.
namespace smith::jail {

/// With this first argument, `smith-box` runs the other arguments as the program of a `ForkServer`.
inline constexpr const char* kForkServerFlag = "--fork-server";

/// In `BoxRequest::fds`, this marks a descriptor for the supervisor: the `stat` file of `smith` under /proc. It tells
/// the supervisor whether `smith` is suspended, even from inside a container.
inline constexpr int kSmithStatFd = -1;

/// In `BoxRequest::fds` and `Launch::fds`, this marks a socket for the jail's init. It passes on there the descriptor
/// that comes with `kill_all_but`, so `smith` need not hold one more for each jail.
inline constexpr int kRevivalFd = -2;

struct BoxRequest {
  enum class Kind {
    run,           ///< Start `program` under `policy`.
    share_tree,    ///< Mount `overlays` in `folder`, and remove it when the socket closes.
    kill_all_but,  ///< See `Jail::kill_all_but`.
    keep,          ///< See `Jail::keep`. The pid is in `survivor`, as for the next.
    drop,          ///< See `Jail::drop`.
    kill_others,   ///< See `Jail::kill_others`.
    /// Be a container's fork server: fork a `smith-box` for each socket that `send_descriptors` brings, with the
    /// container as its jail. Empty `folder` at the end.
    serve_forks,
  };
  Kind kind = Kind::run;
  Policy policy;
  Program program;
  /// The program's number for each descriptor that comes with the request. Any further ones are namespaces to join.
  std::vector<int> fds;
  std::string folder;
  std::vector<Overlay> overlays;
  int survivor = 0;

  friend constexpr auto names_of(Kind /*kind*/) {
    return schema::names("run", "share_tree", "kill_all_but", "keep", "drop", "kill_others", "serve_forks");
  }
  static constexpr auto fields() {
    using schema::required;
    return std::tuple{required("kind", &BoxRequest::kind),        required("policy", &BoxRequest::policy),
                      required("program", &BoxRequest::program),  required("fds", &BoxRequest::fds),
                      required("folder", &BoxRequest::folder),    required("overlays", &BoxRequest::overlays),
                      required("survivor", &BoxRequest::survivor)};
  }
};

struct BoxReply {
  enum class Kind {
    done,    ///< The request was carried out.
    failed,  ///< It failed, for the reason in `message`.
    exited,  ///< The program has ended, with `wait_status`. `message` names a limit that it was killed for.
  };
  Kind kind = Kind::done;
  std::string message;
  Walls walls;
  Places places;
  int wait_status = 0;
  std::map<std::string, std::string> refused;  ///< Why each optional overlay is missing, by its folder.

  friend constexpr auto names_of(Kind /*kind*/) { return schema::names("done", "failed", "exited"); }
  static constexpr auto fields() {
    using schema::required;
    return std::tuple{required("kind", &BoxReply::kind),
                      required("message", &BoxReply::message),
                      required("walls", &BoxReply::walls),
                      required("places", &BoxReply::places),
                      required("wait_status", &BoxReply::wait_status),
                      required("refused", &BoxReply::refused)};
  }
};

Result<> send(int socket, const BoxRequest& request, std::span<const int> fds = {});
Result<> send(int socket, const BoxReply& reply, std::span<const int> fds = {});
/// Sends a reply of failure, if anyone still listens.
void send_failure(int socket, const Error& error);

/// Descriptors that came with the message are appended to `fds`. The end of the stream is an error with code EPIPE.
Result<BoxRequest> receive_request(int socket, std::vector<Fd>& fds, const Deadline& deadline);
Result<BoxReply> receive_reply(int socket, std::vector<Fd>& fds, const Deadline& deadline);

/// Sends one byte with `fds` attached.
Result<> send_descriptors(int socket, std::span<const int> fds);
Result<> receive_descriptors(int socket, std::vector<Fd>& fds, const Deadline& deadline);

}  // namespace smith::jail
