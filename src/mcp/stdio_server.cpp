#include "mcp/stdio_server.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/io.h"
#include "mcp/lines.h"
#include "mcp/pending.h"

namespace smith::mcp {
namespace {

/// Lets `printf ... | server` have its answers, though the input ends at once.
constexpr Seconds kGraceAtEnd{3};

/// Threads that are started as they are needed. Destruction waits for every job.
class Workers {
 public:
  explicit Workers(size_t most) : most_(most) {}
  ~Workers() {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
    changed_.notify_all();
  }

  void add(std::function<void()> job) {
    {
      const std::scoped_lock lock(mutex_);
      jobs_.push_back(std::move(job));
      if (jobs_.size() > idle_ && threads_.size() < most_) threads_.emplace_back([this] { work(); });
    }
    changed_.notify_one();
  }

 private:
  void work() {
    while (const std::function<void()> job = take()) job();
  }

  std::function<void()> take() {
    std::unique_lock lock(mutex_);
    ++idle_;
    changed_.wait(lock, [this] { return closing_ || !jobs_.empty(); });
    --idle_;
    if (jobs_.empty()) return {};
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  size_t most_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  size_t idle_ = 0;
  bool closing_ = false;
  std::vector<std::jthread> threads_;  // Last, so that they are joined first.
};

class Conversation {
 public:
  Conversation(const Server& server, int output, const Deadline& until, size_t parallel)
      : server_(server), output_(output), until_(until.or_when(over_)), workers_(parallel) {}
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
    const Deadline grace = until_.within(kGraceAtEnd);
    while (unanswered_ > 0 && grace.check()) {
      // With no events asked for, the output is ready only once its reader has gone.
      if (grace.within(Seconds(0.01)).wait(output_, 0)) break;
    }
    return {};
  }

 private:
  void take(std::string_view line) {
    auto message = parse_message(line);
    if (!message) return send(message.error().response);
    if (!message->is_request()) return pending_.hear(*message);
    if (!message->is_work()) return send(answer(*message, until_));
    const Result<Cancellation> cancellation = pending_.begin(message->id);
    if (!cancellation) return send(error_response(message->id, kInvalidRequest, cancellation.error().message));
    ++unanswered_;
    workers_.add([this, request = std::move(*message), deadline = until_.or_when(*cancellation)] {
      const Json response = deadline.cancelled() ? Json() : answer(request, deadline);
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
  int output_;
  Cancellation over_;
  Deadline until_;
  std::mutex writing_;
  std::atomic<size_t> unanswered_ = 0;
  Pending pending_;
  Workers workers_;  // Last, since its jobs use the rest.
};

}  // namespace

Result<> serve(const Server& server, int input, int output, const Deadline& until, size_t parallel) {
  return Conversation(server, output, until, parallel).read(input);
}

}  // namespace smith::mcp
