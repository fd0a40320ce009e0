#include "sandbox/python/runner.h"

#include <charconv>

#include "base/clip.h"
#include "base/running_clock.h"
#include "base/text.h"
#include "sandbox/python/launch.h"
#include "sandbox/python/output.h"

namespace smith::sandbox {
namespace {

constexpr int kOutOfMemoryExit = 77;  // As in runner/session.py.
constexpr Seconds kCheckpointTime{10};
/// If the time ran out while our caller was busy, the answer may have been waiting. This is how long we look for it.
constexpr Seconds kGrace{0.05};

Clock::time_point running_now_plus(Seconds duration) {
  return running_now() + std::chrono::duration_cast<Clock::duration>(duration);
}

Result<Guest::Incoming> receive_past_output(Guest& guest, const OutputSink& sink, const Deadline& deadline) {
  while (true) {
    Guest::Incoming incoming = SMITH_TRY(guest.receive(sink, deadline));
    if (!std::holds_alternative<std::monostate>(incoming)) return incoming;
  }
}

}  // namespace

Runner::Runner(Guest guest, const Config& config, bool has_checkpoints)
    : guest_(std::move(guest)), config_(config), has_checkpoints_(has_checkpoints) {}

Result<std::unique_ptr<Runner>> Runner::start(const jail::Launch& launch, const Setup& setup,
                                              const Surroundings& surroundings, const Deadline& deadline) {
  const bool is_library = surroundings.use == Use::library;
  const GuestOptions options{.has_checkpoints = surroundings.has_checkpoints(),
                             .splits_streams = is_library,
                             .max_frame_bytes = is_library ? kMaxLibraryFrameBytes : kMaxFrameBytes};
  Guest guest = SMITH_TRY(Guest::spawn(launch, options, deadline));
  auto runner = std::make_unique<Runner>(std::move(guest), setup.config, options.has_checkpoints);
  runner->guest_.send(runner_settings(setup, surroundings, runner->jail().places()));
  StepOutput output(2000, {});
  const OutputSink sink = [&](std::string_view bytes, bool /*is_err*/) { output.append(bytes); };
  const Guest::Incoming first = SMITH_TRY(receive_past_output(runner->guest_, sink, deadline));
  if (runner->note_checkpoint(first)) return runner;
  if (const Frame* frame = std::get_if<Frame>(&first); frame != nullptr && frame->front() == "raised") {
    return fail(Cause::input, "{}", printable(clip(frame->back(), 1000)));
  }
  const Death* death = std::get_if<Death>(&first);
  return fail(Cause::system, "{} {} as it started in the sandbox. {}", setup.python.executable,
              death != nullptr && death->exit ? death->exit->describe() : Kill().what, trim(output.finish("")));
}

bool Runner::note_checkpoint(const Guest::Incoming& incoming) {
  const Frame* ready = std::get_if<Frame>(&incoming);
  checkpoint_ = 0;
  if (ready == nullptr || ready->size() != 2 || ready->front() != "ready") return false;
  std::from_chars(ready->back().data(), ready->back().data() + ready->back().size(), *checkpoint_);
  return true;
}

void Runner::ask(Frame request, Seconds limit) {
  request_ = std::move(request);
  limit_ = limit;
  had_grace_ = false;
  if (checkpoint_) return send_request();
  ends_at_ = running_now_plus(kCheckpointTime);
}

void Runner::send_request() {
  ends_at_ = running_now_plus(limit_);
  guest_.send(std::exchange(request_, {}));
}

void Runner::answer(Frame frame) {
  ends_at_ += running_now() - last_frame_at_;
  guest_.send(std::move(frame));
}

Result<Runner::Progress> Runner::await(const OutputSink& sink, const Deadline& deadline) {
  const Seconds left = ends_at_ - running_now();
  const bool has_grace = left <= Seconds(0) && !std::exchange(had_grace_, true);
  Result<Guest::Incoming> incoming = has_grace ? receive_past_output(guest_, sink, deadline.within(kGrace))
                                               : guest_.receive(sink, deadline.within(left));
  if (!incoming && (incoming.error().cause != Cause::timeout || running_now_plus(Seconds(1e-3)) < ends_at_)) {
    return fail(std::move(incoming.error()));
  }
  if (!incoming) SMITH_TRY(deadline.check());
  if (incoming && std::holds_alternative<std::monostate>(*incoming)) return Progress{};

  if (!checkpoint_) {
    if (!note_checkpoint(std::move(incoming).value_or(Guest::Incoming{}))) {
      return Kill{.what = "found that Python had stopped since the last step"};
    }
    had_grace_ = false;
    send_request();
    return Progress{};
  }
  if (!incoming) {
    return Kill{Kill::Reason::time, fmt::format("timed out: it ran past the time limit of {:g} s", limit_.count())};
  }
  if (const Death* death = std::get_if<Death>(&*incoming)) return describe(*death);
  last_frame_at_ = running_now();
  return std::get<Frame>(std::move(*incoming));
}

Result<tl::expected<Frame, Kill>> Runner::await_frame(const OutputSink& sink, const Deadline& deadline) {
  using Ending = tl::expected<Frame, Kill>;
  while (true) {
    Progress progress = SMITH_TRY(await(sink, deadline));
    if (Frame* frame = std::get_if<Frame>(&progress)) return Ending(std::move(*frame));
    if (Kill* kill = std::get_if<Kill>(&progress)) return Ending(tl::unexpect, std::move(*kill));
  }
}

Kill Runner::describe(const Death& death) const {
  Kill kill{.from_outside = death.from_outside};
  if (death.passed_limit == "memory" || (death.exit && death.exit->code == kOutOfMemoryExit)) {
    kill.reason = Kill::Reason::memory;
    kill.what = fmt::format("ran out of memory (MemoryError; the limit is {} MB)", config_.max_memory_mb);
  } else if (death.passed_limit == "disk") {
    kill.what = fmt::format("wrote past the limit of {} MB", config_.max_disk_mb);
  } else if (death.passed_limit == "processes") {
    kill.what = fmt::format("passed the limit of {} processes", config_.max_processes);
  } else if (death.exit) {
    kill.what = "crashed: Python " + death.exit->describe();
  }
  return kill;
}

// The runner keeps its last checkpoint until it gets this frame, so a step can be undone even as it ends.
void Runner::commit() {
  if (!has_checkpoints_) return;
  guest_.send({"checkpoint"});
  checkpoint_.reset();
}

bool Runner::await_checkpoint(const OutputSink& sink) {
  return note_checkpoint(
      receive_past_output(guest_, sink, Deadline::after(kCheckpointTime)).value_or(Guest::Incoming{}));
}

bool Runner::roll_back(const OutputSink& sink) {
  // The request was never sent, so there is nothing to undo.
  if (!checkpoint_) {
    request_.clear();
    return true;
  }
  return return_to(*checkpoint_, sink);
}

// The code may have killed its checkpoint, so only an answer from the woken copy counts.
bool Runner::return_to(int checkpoint, const OutputSink& sink) {
  request_.clear();
  return guest_.revive(checkpoint, sink) && await_checkpoint(sink);
}

std::optional<Image> png_in(Frame frame) {
  constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const std::string_view data = frame.back();
  const std::string_view padding = data.substr(std::min(data.find_first_not_of(kAlphabet), data.size()));
  const bool is_png =
      data.starts_with("iVBORw0KGgo") && data.size() % 4 == 0 && std::string_view("==").starts_with(padding);
  if (frame.size() != 2 || !is_png) return std::nullopt;
  return Image{"image/png", std::move(frame.back())};
}

std::string add_step_image(std::vector<Image>& images, Image image) {
  if (images.size() >= kMaxStepImages || image.data.size() > kMaxImageBytes) {
    return fmt::format("[An image was left out: a step may give {}, of {} MB each in base64.]\n", kMaxStepImages,
                       kMaxImageBytes >> 20);
  }
  images.push_back(std::move(image));
  return {};
}

}  // namespace smith::sandbox
