#include "tasks/function/judges.h"

#include <thread>

namespace smith::functions {
namespace {

// The user's limits are for the model's code. A judge must still be able to import what a test does.
sandbox::Setup judge_setup(sandbox::Setup setup) {
  const sandbox::Config usual;
  sandbox::Config& config = setup.config;
  config.max_execution_time_seconds = std::max(config.max_execution_time_seconds, usual.max_execution_time_seconds);
  config.max_memory_mb = std::max(config.max_memory_mb, usual.max_memory_mb);
  return sandbox::with_kernel_walls_alone(std::move(setup));
}

// More than the cores, so that a few slow calls hold up no others.
size_t most_judges() {
  static const size_t most = 8 + 2 * size_t{std::thread::hardware_concurrency()};
  return most;
}

}  // namespace

sandbox::Surroundings for_checking() {
  return {.output_bytes = 600, .on_output = [](std::string_view) {}, .use = sandbox::Use::checking};
}

Judges::Judges(const sandbox::Setup& setup) : fresh_(judge_setup(setup), for_checking()) { fresh_.prewarm(); }

Result<std::unique_ptr<sandbox::Python>> Judges::borrow(const Deadline& deadline) {
  std::unique_lock lock(mutex_);
  while (idle_.empty() && made_ == most_judges()) {
    SMITH_TRY(deadline.check());
    returned_.wait_for(lock, std::chrono::milliseconds(100));
  }
  if (idle_.empty()) {
    ++made_;
    lock.unlock();
    Result<std::unique_ptr<sandbox::Python>> judge = fresh_.take(deadline);
    lock.lock();
    if (!judge) --made_;
    return judge;
  }
  std::unique_ptr<sandbox::Python> judge = std::move(idle_.back());
  idle_.pop_back();
  judge->reset_if_ended();
  return judge;
}

Result<sandbox::Frame> Judges::call(const std::string& module, const std::string& function,
                                    const sandbox::Frame& arguments, const Deadline& deadline) {
  std::unique_ptr<sandbox::Python> judge = SMITH_TRY(borrow(deadline));
  Result<sandbox::Frame> answer = judge->call(module, function, arguments, deadline);
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(judge));
  returned_.notify_one();
  return answer;
}

}  // namespace smith::functions
