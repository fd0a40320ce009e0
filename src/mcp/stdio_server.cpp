#include "mcp/stdio_server.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "base/io.h"
#include "mcp/lines.h"
#include "mcp/pending.h"

namespace smith::mcp {
namespace {

/// Lets `printf ... | server` have its answers, though the input ends at once.
constexpr Seconds kGraceAtEnd{3};
constexpr size_t kMaxWorkers = 16;

/// Runs the jobs of each lane in order, on threads that are started as they are needed. Destruction waits for them.
class Workers {
 public:
  ~Workers() {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
    changed_.notify_all();
  }

  void add(const std::string& lane, std::function<void()> job) {
    std::unique_lock lock(mutex_);
    const auto [entry, is_new] = lanes_.try_emplace(lane);
    entry->second.push_back(std::move(job));
    if (!is_new) return;
    unclaimed_.push_back(entry);
    if (threads_.size() < std::min(lanes_.size(), kMaxWorkers)) threads_.emplace_back([this] { work(); });
    lock.unlock();
    changed_.notify_one();
  }

 private:
  using Lanes = std::map<std::string, std::deque<std::function<void()>>>;

  void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return closing_ || !unclaimed_.empty(); });
      if (unclaimed_.empty()) return;
      const Lanes::iterator lane = unclaimed_.front();
      unclaimed_.pop_front();
      for (auto& jobs = lane->second; !jobs.empty(); jobs.pop_front()) {
        const std::function<void()> job = std::move(jobs.front());
        lock.unlock();
        job();
        lock.lock();
      }
      lanes_.erase(lane);
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  Lanes lanes_;  ///< Those with a job that is waiting or running.
  std::deque<Lanes::iterator> unclaimed_;
  bool closing_ = false;
  std::vector<std::jthread> threads_;  // Last, so that they are joined first.
};

class Conversation {
 public:
  Conversation(const Server& server, int output, const Deadline& until, const LaneOf& lane_of)
      : server_(server), lane_of_(lane_of), output_(output), until_(until.or_when(over_)) {}
  ~Conversation() { over_.request(); }

  Result<> read(int input) {
    LineReader lines(kMaxMessageBytes);
    while (true) {
      const Result<size_t> count = lines.fill(input, until_);
      if (over_.requested()) return {};
      if (!count) return fail(count.error());
      while (const auto line = lines.next()) {
        if (*line) {
          take(**line);
        } else {
          send(error_response({}, kInvalidRequest, line->error().message));
        }
      }
      if (*count == 0) break;
    }
    await_answers();
    too_late_.request();
    await_answers();  // Those that were still at work now say that they were stopped.
    return {};
  }

 private:
  void await_answers() {
    const Deadline grace = until_.within(kGraceAtEnd);
    while (unanswered_ > 0 && grace.check()) {
      // With no events asked for, the output is ready only once its reader has gone.
      if (grace.within(Seconds(0.01)).wait(output_, 0)) break;
    }
  }

  void take(std::string_view line) {
    auto message = parse_message(line);
    if (!message) return send(message.error().response);
    if (!message->is_request()) return pending_.hear(*message);
    if (!message->is_work()) return send(answer(*message, until_));
    std::string lane = lane_of_ ? lane_of_(*message) : "";
    if (lane == kQuickLane && unanswered_ == 0) return send(answer(*message, until_));
    if (lane == kQuickLane) lane.clear();
    const Result<Cancellation> cancellation = pending_.begin(message->id);
    if (!cancellation) return send(error_response(message->id, kInvalidRequest, cancellation.error().message));
    ++unanswered_;
    workers_.add(lane, [this, request = std::move(*message), deadline = until_.or_when(*cancellation)] {
      const Deadline in_time = deadline.or_when(too_late_);
      Json response = in_time.cancelled() ? Json() : answer(request, in_time);
      if (too_late_.requested()) {
        response = error_response(request.id, kInternalError,
                                  fmt::format("stopped {} s after the input ended: keep it open until the answer comes",
                                              kGraceAtEnd.count()));
      }
      pending_.end(request.id);  // First, since the client may use the id again once it has the response.
      if (!deadline.cancelled()) send(response);
      --unanswered_;
    });
  }

  Json answer(const Message& request, const Deadline& deadline) {
    return server_.answer(request, {.deadline = deadline, .session = "stdio"}, [&](const Json& notification) {
      if (!deadline.cancelled()) send(notification);
    });
  }

  void send(const Json& message) {
    const std::scoped_lock lock(writing_);
    if (!write_all(output_, to_text(message) + '\n', until_)) over_.request();
  }

  const Server& server_;
  const LaneOf& lane_of_;
  int output_;
  Cancellation over_;
  Cancellation too_late_;
  Deadline until_;
  std::mutex writing_;
  std::atomic<size_t> unanswered_ = 0;
  Pending pending_;
  Workers workers_;  // Last, since its jobs use the rest.
};

}  // namespace

Result<> serve(const Server& server, int input, int output, const Deadline& until, const LaneOf& lane_of) {
  return Conversation(server, output, until, lane_of).read(input);
}

}  // namespace smith::mcp
