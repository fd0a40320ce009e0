#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/deadline.h"
#include "base/running_clock.h"

namespace smith::mcp {

struct SessionLimits {
  size_t most = 32;
  Seconds idle{1800};
  /// A session counts as busy for this long after its last use, since a model may think for minutes between two calls.
  Seconds evict_after{300};
};

/// Sessions by id. A session expires when it has not been used for `SessionLimits::idle`. Many clients never end
/// theirs, so a full table evicts the least recently used session to make room. If that one still counts as busy, the
/// new session is refused.
///
/// A session is destroyed once it is removed and no longer in use, never under the table's lock. Any thread may use the
/// table.
template <class Session>
class SessionTable {
 public:
  explicit SessionTable(SessionLimits limits) : limits_(limits), reaper_([this] { reap(); }) {}
  ~SessionTable() { closing_.request(); }

  /// Null if there is none. While the pointer lives, the session is in use.
  std::shared_ptr<Session> find(const std::string& id) {
    const std::scoped_lock lock(mutex_);
    const auto found = slots_.find(id);
    return found == slots_.end() ? nullptr : hold(found->second);
  }

  /// The session `id`, which is constructed from `arguments` if there is none.
  template <class... Arguments>
  Result<std::shared_ptr<Session>> open(const std::string& id, Arguments&&... arguments) {
    std::shared_ptr<Slot> displaced;
    const std::scoped_lock lock(mutex_);
    if (const auto found = slots_.find(id); found != slots_.end()) return hold(found->second);
    if (slots_.size() >= limits_.most) {
      const auto idlest =
          std::ranges::min_element(slots_, {}, [](const auto& each) { return expendable_since(each.second); });
      if (!has_lasted(expendable_since(idlest->second), limits_.evict_after)) {
        return fail(Cause::system, "the server is full: all {} sessions are in use. Try again later", limits_.most);
      }
      displaced = std::move(slots_.extract(idlest).mapped());
    }
    return hold(slots_[id] = std::make_shared<Slot>(std::forward<Arguments>(arguments)...));
  }

  /// Protects a session from eviction. It can still expire.
  void keep(const std::string& id, bool kept = true) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = slots_.find(id); found != slots_.end()) found->second->kept = kept;
  }

  bool is_kept(const std::string& id) {
    const std::scoped_lock lock(mutex_);
    const auto found = slots_.find(id);
    return found != slots_.end() && found->second->kept;
  }

  /// The sessions that are not in use, with their ids, least recently used first. This does not count as using them.
  std::vector<std::pair<std::string, std::shared_ptr<Session>>> idle() {
    const std::scoped_lock lock(mutex_);
    std::multimap<Clock::time_point, typename Slots::iterator> by_age;
    for (auto each = slots_.begin(); each != slots_.end(); ++each) {
      if (each->second->users == 0) by_age.emplace(idle_since(each->second), each);
    }
    std::vector<std::pair<std::string, std::shared_ptr<Session>>> found;
    for (const auto& [since, each] : by_age) {
      found.emplace_back(each->first, std::shared_ptr<Session>(each->second, &each->second->session));
    }
    return found;
  }

  void remove(const std::string& id) {
    typename Slots::node_type removed;
    const std::scoped_lock lock(mutex_);
    removed = slots_.extract(id);
  }

  /// Removes the session unless it is in use, and says whether it did.
  bool remove_if_idle(const std::string& id) {
    typename Slots::node_type removed;
    const std::scoped_lock lock(mutex_);
    const auto found = slots_.find(id);
    if (found == slots_.end() || found->second->users > 0) return false;
    removed = slots_.extract(found);
    return true;
  }

 private:
  struct Slot {
    template <class... Arguments>
    explicit Slot(Arguments&&... arguments) : session(std::forward<Arguments>(arguments)...) {}
    Session session;
    std::atomic<Clock::time_point> released = running_now();
    std::atomic<int> users = 0;
    bool kept = false;
  };
  using Slots = std::map<std::string, std::shared_ptr<Slot>>;

  static std::shared_ptr<Session> hold(const std::shared_ptr<Slot>& slot) {
    ++slot->users;
    const auto release = [slot](Session* /*session*/) {
      slot->released = running_now();
      --slot->users;
    };
    return {&slot->session, release};
  }

  static bool has_lasted(Clock::time_point since, Seconds duration) {
    return since != Clock::time_point::max() && running_now() - since >= duration;
  }

  static Clock::time_point idle_since(const std::shared_ptr<Slot>& slot) {
    return slot->users > 0 ? Clock::time_point::max() : slot->released.load();
  }

  static Clock::time_point expendable_since(const std::shared_ptr<Slot>& slot) {
    return slot->kept ? Clock::time_point::max() : idle_since(slot);
  }

  void reap() {
    while (Deadline{}.or_when(closing_).sleep(std::min(limits_.idle / 4, Seconds(30)))) {
      std::vector<std::shared_ptr<Slot>> expired;
      const std::scoped_lock lock(mutex_);
      std::erase_if(slots_, [&](const auto& each) {
        if (!has_lasted(idle_since(each.second), limits_.idle)) return false;
        expired.push_back(each.second);
        return true;
      });
    }
  }

  SessionLimits limits_;
  std::mutex mutex_;
  Slots slots_;
  Cancellation closing_;
  std::jthread reaper_;  // Last, so that it is joined first.
};

}  // namespace smith::mcp
