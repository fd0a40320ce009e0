#include "sandbox/jail/box/init.h"

#include <linux/capability.h>
#include <poll.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <memory>

#include "sandbox/jail/box/attributes.h"
#include "sandbox/jail/box/broker/broker.h"
#include "sandbox/jail/box/kept.h"
#include "sandbox/jail/box/program.h"
#include "sandbox/jail/box/renames.h"
#include "sandbox/jail/box/suspender.h"
#include "sandbox/jail/box/watchdog.h"

namespace smith::jail {
namespace {

// An image's programs expect root to ignore a file's mode. These capabilities apply only to the jail's own user's
// files.
constexpr uint32_t kOverFiles = (1U << CAP_DAC_OVERRIDE) | (1U << CAP_FOWNER);

Result<> drop_capabilities(uint32_t kept) {
  // This fails for a user who has no capabilities. Then `no_new_privs` keeps the program from gaining any.
  for (int capability = 0; capability < 64; ++capability) {
    if (((uint64_t{kept} >> capability) & 1) == 0 && ::prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) != 0) break;
  }
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> left{{{.effective = kept, .permitted = kept}}};
  if (::syscall(SYS_capset, &header, left.data()) != 0) return fail_errno("cannot drop capabilities");
  // Keeps the program, which has our uid, from our memory and descriptors.
  if (::prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0) return fail_errno("cannot protect the jail's first process");
  return {};
}

// A signal can interrupt a call until we have taken it. Since Linux 6.6, the caller can hand us its processor for that.
void wake_at_once(int listener) {
  constexpr unsigned long kSetFlags = SECCOMP_IOW(4, __u64);  // SECCOMP_IOCTL_NOTIF_SET_FLAGS
  constexpr unsigned long kSyncWakeUp = 1;                    // SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP
  ::ioctl(listener, kSetFlags, kSyncWakeUp);
}

class Init {
 public:
  Init(int control, const Plan& plan, StartedProgram started, std::unique_ptr<Broker> broker = nullptr)
      : control_(control),
        plan_(plan),
        program_(started.pid),
        group_(started.pid),
        listener_(std::move(started.listener)),
        broker_(std::move(broker)),
        memory_kills_(plan.cgroup != nullptr ? plan.cgroup->memory_kills() : 0) {
    if (listener_) wake_at_once(listener_.get());
  }

  Result<> serve(int child_signals) {
    SMITH_TRY(send(control_, BoxReply{.walls = plan_.walls, .places = plan_.places}));
    SMITH_TRY(reap());  // It may have ended before anyone listened.
    while (true) {
      std::array<pollfd, 4> watched{{{control_, POLLIN, 0},
                                     {child_signals, POLLIN, 0},
                                     {listener_.get(), POLLIN, 0},
                                     {plan_.smith.get(), POLLIN, 0}}};
      const std::optional<Seconds> interval = watchdog_.interval();
      Deadline wake = interval ? Deadline::after(*interval) : Deadline{};
      if (plan_.smith_stat) wake = wake.within(suspender_.follow_smith());
      ignore(wake.wait(watched));
      if (watched[3].revents != 0) return {};
      enforce_limits();
      if (signalfd_siginfo signal{}; ::read(child_signals, &signal, sizeof signal) > 0) SMITH_TRY(reap());
      if ((watched[2].revents & POLLIN) != 0) {
        answer_notification();
      } else if (watched[2].revents != 0) {
        listener_.reset();
      }
      if (watched[0].revents == 0) continue;
      std::vector<Fd> passed;
      const Result<BoxRequest> request = receive_request(control_, passed, Deadline{});
      if (!request) return {};
      const bool is_done = SMITH_TRY(carry_out(*request, passed));
      SMITH_TRY(send(control_, BoxReply{is_done ? BoxReply::Kind::done : BoxReply::Kind::failed}));
    }
  }

  /// 0 once the program has been reaped.
  [[nodiscard]] pid_t program() const { return program_; }

 private:
  Result<bool> carry_out(const BoxRequest& request, const std::vector<Fd>& passed) {
    const pid_t pid = request.survivor;
    if (request.kind == BoxRequest::Kind::keep) return is_living_child(pid) && pid != group_ && kept_.keep(pid);
    if (request.kind == BoxRequest::Kind::drop) return kept_.drop(pid);
    if (request.kind == BoxRequest::Kind::kill_others) return kill_others();
    return kill_all_but(pid) && (passed.empty() || send_descriptors(plan_.revival.get(), std::array{passed[0].get()}));
  }

  // A process may fork just before it is killed, so the jail is listed again until only the program is left.
  Result<bool> kill_others() {
    constexpr int kMostRounds = 2000;
    int round = 0;
    for (; round < kMostRounds; ++round) {
      SMITH_TRY(reap());
      std::vector<Process> others = descendants();
      std::erase_if(others, [&](const Process& process) { return process.pid == program_; });
      if (others.empty()) break;
      for (const Process& process : others) ::kill(process.pid, SIGKILL);
      ::usleep(500);
    }
    return round > 0;
  }

  void enforce_limits() {
    const std::optional<Seconds> interval = watchdog_.interval();
    if (!interval || Clock::now() - last_check_ < *interval) return;
    if (std::string limit = watchdog_.enforce(program_); !limit.empty()) passed_limit_ = std::move(limit);
    last_check_ = Clock::now();
  }

  void answer_notification() {
    seccomp_notif* request = nullptr;
    seccomp_notif_resp* response = nullptr;
    if (seccomp_notify_alloc(&request, &response) != 0) return;
    const bool received = seccomp_notify_receive(listener_.get(), request) == 0;
    if (received && broker_ && Broker::answers(request->data)) {
      broker_->answer({listener_.get(), *request});
    } else if (received) {
      *response = {.id = request->id};
      notification_ = request->id;
      if (is_rename(request->data)) {
        copier_.prepare_rename(*request);
        response->flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
      } else {
        response->error = -change_attributes(*request, plan_.writable);
      }
      seccomp_notify_respond(listener_.get(), response);
    }
    seccomp_notify_free(request, response);
  }

  // Copying a folder takes time. Meanwhile the limits hold, and neither smith nor a killed caller is kept waiting.
  bool may_go_on_copying() {
    enforce_limits();
    pollfd from_smith{control_, POLLIN, 0};
    return ::poll(&from_smith, 1, 0) == 0 && seccomp_notify_id_valid(listener_.get(), notification_) == 0;
  }

  Result<> reap() {
    int status = 0;
    for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
      kept_.forget(pid);
      if (pid != program_) continue;
      program_ = 0;
      if (broker_ && status != 0) broker_->explain_failure();
      if (plan_.cgroup != nullptr && plan_.cgroup->memory_kills() > memory_kills_) passed_limit_ = "memory";
      SMITH_TRY(
          send(control_, BoxReply{.kind = BoxReply::Kind::exited, .message = passed_limit_, .wait_status = status}));
    }
    return {};
  }

  // The seccomp filter lets no interpreter change its process group, but we can, for a child that has not called exec.
  // So we move the survivor out, and one signal to the group kills all the rest, however quickly they fork.
  bool kill_all_but(pid_t survivor) {
    const bool spared = is_living_child(survivor) && survivor != group_ && ::setpgid(survivor, survivor) == 0;
    if (has_members(group_)) ::kill(-group_, SIGKILL);
    while (::waitpid(-group_, nullptr, __WALL) > 0) {
    }
    kept_.release(survivor);
    program_ = spared ? survivor : 0;
    if (spared) group_ = survivor;
    passed_limit_.clear();
    if (plan_.cgroup != nullptr) memory_kills_ = plan_.cgroup->memory_kills();
    return spared;
  }

  // With no pid namespace, the id of an empty group may have been reused by an unrelated process.
  static bool has_members(pid_t group) {
    siginfo_t ignored{};
    return ::waitid(P_PGID, static_cast<id_t>(group), &ignored, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
  }

  int control_;
  const Plan& plan_;
  pid_t program_;
  pid_t group_;
  Fd listener_;
  std::unique_ptr<Broker> broker_;
  uint64_t notification_ = 0;  ///< The id of the one that is being answered.
  FolderCopier copier_{plan_, [this] { return may_go_on_copying(); }};
  Watchdog watchdog_{plan_};
  KeptProcesses kept_{plan_.policy};
  Clock::time_point last_check_ = Clock::now();
  Suspender suspender_{plan_.smith_stat.get(), 0};  ///< Used only where the supervisor acts as init.
  std::string passed_limit_;
  int64_t memory_kills_;
};

Result<Fd> watch_children() {
  sigset_t children;
  sigemptyset(&children);
  sigaddset(&children, SIGCHLD);
  ::sigprocmask(SIG_BLOCK, &children, nullptr);
  Fd signals(::signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals) return fail_errno("cannot watch the program");
  return signals;
}

}  // namespace

Result<> run_init(int control, Plan& plan) {
  ::setsid();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  SMITH_TRY(drop_capabilities(plan.is_root() ? kOverFiles : 0));
  const Fd child_signals = SMITH_TRY(watch_children());
  auto broker = plan.needs_broker() ? std::make_unique<Broker>(plan) : nullptr;
  StartedProgram started = SMITH_TRY(start_program(plan));
  plan.fds.clear();
  Init init(control, plan, std::move(started), std::move(broker));
  Result<> served = init.serve(child_signals.get());
  if (plan.needs_broker()) kill_callers_of(::getpid());
  return served;
}

void exec_as_first_process(const Plan& plan, Fd status) {
  ::setsid();
  if (const Result<> dropped = drop_capabilities(0); !dropped) {
    send_failure(status.get(), dropped.error());
    ::_exit(127);
  }
  ::prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);  // Nothing else would end it if its supervisor were killed.
  exec_program(plan, std::move(status));
}

Result<> act_as_init_from_outside(int control, Plan& plan, pid_t program, Fd status) {
  plan.fds.clear();
  Init init(control, plan, {program});
  const Result<> served = [&]() -> Result<> {
    const Fd child_signals = SMITH_TRY(watch_children());
    SMITH_TRY(await_program(status.get()));
    return init.serve(child_signals.get());
  }();
  if (init.program() != 0) {
    ::kill(program, SIGKILL);
    ::waitpid(program, nullptr, 0);
  }
  return served;
}

}  // namespace smith::jail
