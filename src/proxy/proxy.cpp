#include "proxy/proxy.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <list>

namespace smith::proxy {
namespace {

constexpr size_t kMaxProxyConnections = 128;
constexpr size_t kMaxProxyHosts = 32;
constexpr Seconds kPauseWhileFull{0.02};

struct ConnectionThread {
  std::atomic<bool> has_ended = false;
  std::jthread thread;
};

/// OpenSSL writes without MSG_NOSIGNAL. New threads inherit the mask.
void block_broken_pipes() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

Proxy::Proxy(const Rules& rules)
    : context_{rules, [this](const Endpoint& target) { return await_decision(target); },
               [this](Failure failure) { note(std::move(failure)); }},
      wake_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

Proxy::~Proxy() {
  {
    const std::scoped_lock lock(mutex_);
    stop_.request();
  }
  decided_.notify_all();
  if (acceptor_.joinable()) acceptor_.join();
}

void Proxy::start(std::vector<Entrance> entrances) {
  acceptor_ = std::thread([this, entrances = std::move(entrances)] { accept_connections(entrances); });
}

void Proxy::accept_connections(const std::vector<Entrance>& entrances) {
  block_broken_pipes();
  const Deadline until = Deadline{}.or_when(stop_);
  std::vector<pollfd> watched;
  for (const Entrance& entrance : entrances) {
    ::fcntl(entrance.listener.get(), F_SETFL, O_NONBLOCK);
    watched.push_back({entrance.listener.get(), POLLIN, 0});
  }
  std::list<ConnectionThread> threads;
  while (until.wait(watched)) {
    threads.remove_if([](const ConnectionThread& one) { return one.has_ended.load(); });
    for (size_t at = 0; at < entrances.size(); ++at) {
      if (watched[at].revents == 0) continue;
      const bool has_room = threads.size() < kMaxProxyConnections;
      Fd client(has_room ? ::accept4(watched[at].fd, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK) : -1);
      if (!client) {
        ignore(until.sleep(kPauseWhileFull));
        continue;
      }
      const int on = 1;
      ::setsockopt(client.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      ConnectionThread& one = threads.emplace_back();
      one.thread = std::jthread([this, &one, &until, &target = entrances[at].target, client = std::move(client)] {
        serve_connection(client.get(), target, context_, until);
        one.has_ended = true;
      });
    }
  }
}

bool Proxy::await_decision(const Endpoint& target) {
  std::unique_lock lock(mutex_);
  if (!decisions_.contains(target) && decisions_.size() == kMaxProxyHosts) return false;
  const auto [entry, is_new] = decisions_.try_emplace(target);
  const std::optional<bool>& decision = entry->second;
  if (is_new) ::eventfd_write(wake_.get(), 1);
  decided_.wait(lock, [&] { return decision || stop_.requested(); });
  return decision.value_or(false);
}

Result<> Proxy::decide(const std::function<Result<bool>(const Endpoint&)>& is_allowed) {
  eventfd_t count = 0;
  ::eventfd_read(wake_.get(), &count);
  while (true) {
    std::unique_lock lock(mutex_);
    const auto waiting = std::ranges::find_if(decisions_, [](const auto& entry) { return !entry.second; });
    if (waiting == decisions_.end()) return {};
    lock.unlock();
    const bool decision = SMITH_TRY(is_allowed(waiting->first));
    lock.lock();
    waiting->second = decision;
    decided_.notify_all();
  }
}

void Proxy::note(Failure failure) {
  const std::scoped_lock lock(mutex_);
  if (failures_.size() < kMaxProxyHosts && std::ranges::count(failures_, failure) == 0)
    failures_.push_back(std::move(failure));
}

std::vector<Failure> Proxy::failures() const {
  const std::scoped_lock lock(mutex_);
  return failures_;
}

}  // namespace smith::proxy
