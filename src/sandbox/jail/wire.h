#pragma once

#include <span>

#include "base/deadline.h"
#include "base/fd.h"
#include "sandbox/jail/policy.h"

/// What `smith` and `smith-box` say to each other over their socket. The jailed program never holds it. Closing it
/// ends the jail.
namespace smith::jail {

/// The first argument of a `smith-box` that is to become the template which the others name.
inline constexpr const char* kTemplateFlag = "--template";
/// The template's socket on which keepers that have finished offer themselves again.
inline constexpr int kOffersFd = 5;

struct Order {
  enum class Kind {
    run,           ///< Start `program` under `policy`.
    hold,          ///< Keep `folder`, with `overlays` mounted.
    kill_all_but,  ///< See `Jail::kill_all_but`.
    /// As a container's first process: take each socket that `send_descriptors` brings as that of a new `smith-box`,
    /// whose jail is the container. At the end, empty `folder`.
    branch,
  };
  Kind kind = Kind::run;
  Policy policy;
  Program program;
  /// The program's number for each descriptor that comes with the order. Any further ones are namespaces to join.
  std::vector<int> fds;
  std::string folder;
  std::vector<Overlay> overlays;
  int heir = 0;

  friend constexpr auto names_of(Kind /*kind*/) { return schema::names("run", "hold", "kill_all_but", "branch"); }
  static constexpr auto fields() {
    using schema::required;
    return std::tuple{required("kind", &Order::kind),       required("policy", &Order::policy),
                      required("program", &Order::program), required("fds", &Order::fds),
                      required("folder", &Order::folder),   required("overlays", &Order::overlays),
                      required("heir", &Order::heir)};
  }
};

struct Report {
  enum class Kind {
    done,    ///< The order was carried out.
    failed,  ///< It was not, for the reason in `message`.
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
    return std::tuple{required("kind", &Report::kind),
                      required("message", &Report::message),
                      required("walls", &Report::walls),
                      required("places", &Report::places),
                      required("wait_status", &Report::wait_status),
                      required("refused", &Report::refused)};
  }
};

Result<> send(int socket, const Order& order, std::span<const int> fds = {});
Result<> send(int socket, const Report& report, std::span<const int> fds = {});

/// Descriptors that came with the message are appended to `fds`. The end of the stream is an error with code EPIPE.
Result<Order> receive_order(int socket, std::vector<Fd>& fds, const Deadline& deadline);
Result<Report> receive_report(int socket, std::vector<Fd>& fds, const Deadline& deadline);

/// Sends one byte with `fds` attached.
Result<> send_descriptors(int socket, std::span<const int> fds);
Result<> receive_descriptors(int socket, std::vector<Fd>& fds, const Deadline& deadline);

}  // namespace smith::jail
