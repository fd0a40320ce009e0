#include "sandbox/library/sandbox.h"

#include <algorithm>

#include "base/text.h"
#include "sandbox/library/state.h"
#include "sandbox/python/launch.h"

namespace smith::sandbox {
namespace {

constexpr int64_t kDefaultStreamBytes = 4 << 20;
constexpr size_t kMaxStepErrorBytes = 100'000;
constexpr size_t kMaxLibraryImages = 1000;  // As in runner/plots.py.
constexpr size_t kMaxLibraryImageBytes = 64 << 20;

std::string as_error_text(std::string_view untrusted) { return printable(clip(untrusted, kMaxStepErrorBytes)); }

/// Gives a notice if there is no room for it. A program takes far more than a model is shown.
std::string add_library_image(std::vector<Image>& images, Image image) {
  size_t bytes = image.data.size();
  for (const Image& each : images) bytes += each.data.size();
  if (images.size() >= kMaxLibraryImages || bytes > kMaxLibraryImageBytes) {
    return fmt::format("[An image was left out: a step may give {}, of {} MB together in base64.]\n", kMaxLibraryImages,
                       kMaxLibraryImageBytes >> 20);
  }
  images.push_back(std::move(image));
  return {};
}

}  // namespace

Result<> Sandbox::State::start(const Deadline& deadline) {
  if (runner_) return {};
  runner_ = SMITH_TRY(factory_->start_runner(deadline));
  walls_ = with_python_walls(runner_->jail().walls(), factory_->setup().config);
  return {};
}

Result<> Sandbox::State::prepare(const Deadline& deadline) {
  if (is_running_ || !events_.empty()) return fail(Cause::input, "the sandbox is still running a step");
  is_interrupted_ = false;
  return start(deadline);
}

Result<> Sandbox::State::begin(Step step, const Deadline& deadline) {
  if (step.code.size() > kMaxCodeBytes) return fail(Cause::input, "code may be {} MB at most", kMaxCodeBytes >> 20);
  for (const std::string& name : step.functions) {
    if (!is_module_name(name) || contains(name, ".")) {
      return fail(Cause::input, "a host function needs a Python name, and '{}' is none", printable(name));
    }
  }
  SMITH_TRY(prepare(deadline));
  const Config& config = factory_->setup().config;
  // The rest of the limit is for the end of a longer output.
  const auto most = static_cast<size_t>(config.max_output_bytes.value_or(kDefaultStreamBytes));
  const size_t head = most - std::min(most / 2, kOverflowBytes);
  out_.emplace(head, [this](std::string_view text) { add_text(text, false); });
  err_.emplace(head, [this](std::string_view text) { add_text(text, true); });
  result_ = {};
  streams_ = step.streams;
  functions_ = std::move(step.functions);
  is_running_ = true;
  runner_->ask(frame_of("run", std::move(step.code), std::move(step.variables), join(functions_, " ")),
               Seconds(config.max_execution_time_seconds));
  return {};
}

void Sandbox::State::add_text(std::string_view text, bool is_err) {
  (is_err ? result_.err : result_.out) += text;
  if (streams_ && !text.empty()) events_.emplace_back(Printed{is_err, std::string(text)});
}

Result<StepEvent> Sandbox::State::next(Seconds patience) {
  if (!is_running_ && events_.empty()) return fail(Cause::input, "no step is running");
  const Clock::time_point start = Clock::now();
  for (Seconds left = patience; events_.empty(); left = patience - (Clock::now() - start)) {
    if (is_interrupted_) {
      end_by({.what = "was interrupted"}, "KeyboardInterrupt");
      break;
    }
    if (awaits_reply_ || left < Seconds(0)) return StillRunning{};
    Result<Runner::Progress> progress =
        runner_->await(sink_, Deadline::after(std::clamp(left, Seconds(1e-3), kInterruptionInterval)));
    if (!progress && progress.error().cause == Cause::timeout) continue;
    if (!progress) {
      abort();
      return fail(progress.error());
    }
    if (Frame* frame = std::get_if<Frame>(&*progress)) take(std::move(*frame));
    if (const Kill* kill = std::get_if<Kill>(&*progress)) end_by(*kill);
  }
  StepEvent event = std::move(events_.front());
  events_.pop_front();
  return event;
}

// The frames are described in runner/library.py.
void Sandbox::State::take(Frame frame) {
  if (frame[0] == "host" && frame.size() == 3 && std::ranges::count(functions_, frame[1]) > 0) {
    awaits_reply_ = true;
    events_.emplace_back(HostCall{std::move(frame[1]), std::move(frame[2])});
    return;
  }
  if (frame[0] == "png") {
    std::optional<Image> image = png_in(std::move(frame));
    return image ? err_->append(add_library_image(result_.images, std::move(*image))) : end_by(Kill{});
  }
  if (frame[0] == "done" && frame.size() == 3 && frame[1] == "completed") {
    result_.value = std::move(frame[2]);
  } else if (frame[0] == "done" && frame.size() == 5 && (frame[1] == "raised" || frame[1] == "refused")) {
    result_.end = frame[1] == "raised" ? StepEnd::raised : StepEnd::refused;
    result_.error = StepError{as_error_text(frame[2]), as_error_text(frame[3]), as_error_text(frame[4])};
  } else {
    return end_by(Kill{});
  }
  runner_->commit();
  finish();
}

void Sandbox::State::reply(Frame frame) {
  if (std::exchange(awaits_reply_, false)) runner_->answer(std::move(frame));
}

bool Sandbox::State::roll_back(const OutputSink& sink) {
  if (!runner_->roll_back(sink)) runner_.reset();
  return runner_ != nullptr;
}

void Sandbox::State::end_by(const Kill& kill) {
  if (kill.reason == Kill::Reason::time) return end_by(kill, "TimeoutError");
  end_by(kill, kill.reason == Kill::Reason::memory ? "MemoryError" : "SandboxCrash");
}

void Sandbox::State::end_by(const Kill& kill, const char* name) {
  const bool is_undone = roll_back(sink_);
  const std::string message = fmt::format(
      "The code {}. {}", kill.what,
      is_undone ? "It was undone: variables are as they were before it. Files and host calls are not undone."
                : "State lost: Python starts afresh, with no variables and no files.");
  result_.end = is_undone ? StepEnd::undone : StepEnd::lost;
  result_.error = StepError{name, message, fmt::format("{}: {}", name, message)};
  finish();
}

void Sandbox::State::finish() {
  out_->finish("");
  err_->finish("");
  is_running_ = awaits_reply_ = false;
  events_.emplace_back(std::exchange(result_, {}));
}

StepResult Sandbox::State::abort() {
  if (is_running_) end_by({.what = "was interrupted"}, "KeyboardInterrupt");
  StepResult result = events_.empty() ? StepResult{} : std::get<StepResult>(std::move(events_.back()));
  events_.clear();
  return result;
}

Sandbox::Sandbox(std::unique_ptr<State> state) : state_(std::move(state)) {}
Sandbox::~Sandbox() = default;

Result<std::unique_ptr<Sandbox>> Sandbox::start(std::shared_ptr<const SandboxFactory> factory,
                                                const Deadline& deadline) {
  auto state = std::make_unique<State>(std::move(factory));
  SMITH_TRY(state->start(deadline));
  return std::unique_ptr<Sandbox>(new Sandbox(std::move(state)));
}

Result<> Sandbox::begin(Step step, const Deadline& deadline) { return state_->begin(std::move(step), deadline); }
Result<StepEvent> Sandbox::next(Seconds patience) { return state_->next(patience); }
void Sandbox::reply(std::string value) { state_->reply(frame_of("value", std::move(value))); }

void Sandbox::reply(HostError error) {
  state_->reply(frame_of("error", std::move(error.name), std::move(error.base), std::move(error.message),
                         std::move(error.arguments)));
}

StepResult Sandbox::abort() { return state_->abort(); }
void Sandbox::interrupt() { state_->interrupt(); }
const jail::Walls& Sandbox::walls() const { return state_->walls(); }
bool Sandbox::has_ended() const { return state_->runner() != nullptr && state_->runner()->has_ended(); }

}  // namespace smith::sandbox
