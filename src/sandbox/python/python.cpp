#include "sandbox/python/python.h"

#include <charconv>

#include "base/running_clock.h"
#include "base/text.h"
#include "sandbox/python/files.h"
#include "sandbox/python/guest.h"
#include "sandbox/python/launch.h"
#include "sandbox/python/output.h"

namespace smith::sandbox {
namespace {

constexpr size_t kMaxCodeBytes = 4 << 20;
constexpr int kOutOfMemoryExit = 77;  // As in runner/session.py.
constexpr const char* kBrokeProtocol = "broke its connection to the sandbox";

Guest::OutputSink into(StepOutput& output) {
  return [&output](std::string_view bytes) { output.append(bytes); };
}

std::string describe(const Death& death, const Config& config) {
  if (death.passed_limit == "memory" || (death.exit && death.exit->code == kOutOfMemoryExit)) {
    return fmt::format("ran out of memory (MemoryError; the limit is {} MB)", config.max_memory_mb);
  }
  if (death.passed_limit == "disk") return fmt::format("wrote past the limit of {} MB", config.max_disk_mb);
  if (death.passed_limit == "processes") return fmt::format("passed the limit of {} processes", config.max_processes);
  if (!death.exit) return kBrokeProtocol;
  return "crashed: Python " + death.exit->describe();
}

// ["done", end, report] and perhaps [answer, function] or [the reason for giving up] or [exit status].
std::optional<StepEnd> end_of(const Frame& frame) {
  if (frame[0] != "done" || frame.size() < 3 || frame.size() > 5) return std::nullopt;
  if (frame[1] == "exited" && frame.size() == 4) return frame[2].empty() ? StepEnd::completed : StepEnd::raised;
  for (const StepEnd end : {StepEnd::completed, StepEnd::raised, StepEnd::refused}) {
    if (frame[1] == schema::name_of(end)) return end;
  }
  return std::nullopt;
}

bool is_png_in_base64(std::string_view data) {
  constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const std::string_view padding = data.substr(std::min(data.find_first_not_of(kAlphabet), data.size()));
  return data.starts_with("iVBORw0KGgo") && data.size() % 4 == 0 && std::string_view("==").starts_with(padding);
}

}  // namespace

Python::Python(const Setup& setup, Surroundings surroundings) : setup_(setup), surroundings_(std::move(surroundings)) {}

Python::~Python() = default;

void Python::reset() { guest_.reset(); }

void Python::reset_if_ended() {
  if (guest_ && guest_->has_ended()) reset();
}

StepOutput Python::new_output() const {
  const std::optional<int64_t> configured = setup_.config.max_output_bytes;
  return {configured ? static_cast<size_t>(*configured) : surroundings_.output_bytes, surroundings_.on_output};
}

Result<jail::Walls> Python::start(const Deadline& deadline) {
  if (!guest_) {
    const Deadline soon = deadline.within(Seconds(120));
    std::unique_ptr<Guest> guest = SMITH_TRY(Guest::spawn(interpreter_launch(setup_, surroundings_), soon));
    StepOutput output(2000, {});
    const auto first =
        SMITH_TRY(guest->exchange(runner_settings(setup_, surroundings_, guest->jail().places()), into(output), soon));
    if (const Death* death = std::get_if<Death>(&first)) {
      return fail(Cause::system, "{} {} as it started in the sandbox. {}", setup_.python.executable,
                  death->exit ? death->exit->describe() : kBrokeProtocol, trim(output.finish("")));
    }
    guest_ = std::move(guest);
    kept_.clear();
    note_checkpoint(std::get<Frame>(first));
    for (const std::string& file : surroundings_.use == Use::checking ? std::vector<std::string>() : setup_.files) {
      const Result<> copied = copy_in(*this, file, soon).context("--file " + file);
      if (!copied) reset();
      SMITH_TRY(copied);
    }
  }
  return with_python_walls(guest_->jail().walls(), setup_.config);
}

bool Python::note_checkpoint(const Frame& ready) {
  if (ready.size() != 2 || ready[0] != "ready") return false;
  checkpoint_ = 0;
  std::from_chars(ready[1].data(), ready[1].data() + ready[1].size(), *checkpoint_);
  return true;
}

// The runner takes its checkpoint after it has answered, so that nobody waits for the fork. Gives false if it never
// did.
Result<bool> Python::await_checkpoint(StepOutput& output, const Deadline& deadline) {
  if (checkpoint_) return true;
  const auto next = guest_->exchange({}, into(output), deadline.within(Seconds(10)));
  if (!next) SMITH_TRY(deadline.check());
  return next && std::holds_alternative<Frame>(*next) && note_checkpoint(std::get<Frame>(*next));
}

// The code may have killed its checkpoint, so only an answer from the woken copy counts.
bool Python::roll_back(StepOutput& output) {
  const int survivor = std::exchange(checkpoint_, std::nullopt).value_or(0);
  if (guest_->revive(survivor, into(output)) && await_checkpoint(output, Deadline{}).value_or(false)) return true;
  guest_.reset();
  return false;
}

Result<bool> Python::keep_checkpoint(int64_t id, const Deadline& deadline) {
  StepOutput output(0, {});
  const Ending ending = SMITH_TRY(send_and_serve_tools({"keep"}, output, deadline));
  if (!ending || ending->size() != 2 || ending->front() != "kept") {
    roll_back(output);
    return false;
  }
  int pid = 0;
  std::from_chars(ending->back().data(), ending->back().data() + ending->back().size(), pid);
  const bool is_kept = SMITH_TRY(guest_->jail().keep(pid, Deadline::after(Seconds(10))));
  if (!is_kept) return false;
  std::erase_if(kept_, [&](const auto& ended) { return ended.second == pid; });
  kept_[id] = pid;
  return true;
}

bool Python::return_to(int64_t id) {
  const auto kept = kept_.extract(id);
  if (!kept || !guest_) return false;
  checkpoint_ = kept.mapped();
  StepOutput output(0, {});
  return roll_back(output);
}

void Python::drop_checkpoint(int64_t id) {
  if (const auto kept = kept_.extract(id); kept && guest_)
    ignore(guest_->jail().drop(kept.mapped(), Deadline::after(Seconds(10))));
}

void Python::add_image(Image image, StepOutput& output) {
  if (images_.size() < kMaxStepImages && image.data.size() <= kMaxImageBytes) {
    images_.push_back(std::move(image));
  } else {
    output.append(fmt::format("[An image was left out: a step may give {}, of {} MB each in base64.]\n", kMaxStepImages,
                              kMaxImageBytes >> 20));
  }
}

Result<Python::Ending> Python::send_and_serve_tools(Frame request, StepOutput& output, const Deadline& deadline) {
  SMITH_TRY(start(deadline));
  const bool ready = SMITH_TRY(await_checkpoint(output, deadline));
  if (!ready) return Ending(tl::unexpect, "found that Python had stopped since the last step");

  const double limit = setup_.config.max_execution_time_seconds;
  Seconds left(limit);
  while (true) {
    const Clock::time_point resumed = running_now();
    auto next = guest_->exchange(request, into(output), deadline.within(left));
    left -= running_now() - resumed;
    if (!next) {
      if (next.error().cause == Cause::timeout && deadline.check()) {
        return Ending(tl::unexpect, fmt::format("timed out: it ran past the time limit of {:g} s", limit));
      }
      roll_back(output);
      return fail(next.error());
    }
    if (const Death* death = std::get_if<Death>(&*next)) {
      if (!death->from_outside || surroundings_.use != Use::checking) {
        return Ending(tl::unexpect, describe(*death, setup_.config));
      }
      reset();
      return fail(Cause::system, "the sandbox was killed from outside during a check");
    }
    Frame& frame = std::get<Frame>(*next);
    if (frame[0] == "png") {
      if (frame.size() != 2 || !is_png_in_base64(frame[1])) return Ending(tl::unexpect, kBrokeProtocol);
      add_image({"image/png", std::move(frame[1])}, output);
      request.clear();
      continue;
    }
    if (frame[0] != "tool") return Ending(std::move(frame));
    if (frame.size() != 3 || surroundings_.tools == nullptr) return Ending(tl::unexpect, kBrokeProtocol);
    // A tool's time counts against the task, not the step.
    ToolReply reply = surroundings_.tools->call(frame[1], frame[2], deadline);
    request = {reply.is_error ? "error" : "text", valid_utf8(reply.text), std::move(reply.fields)};
    for (Image& image : reply.images) add_image(std::move(image), output);
  }
}

Result<Execution> Python::run(const std::string& code, const Deadline& deadline) {
  exit_status_.reset();
  images_.clear();
  if (code.size() > kMaxCodeBytes) {
    return Execution{StepEnd::refused,
                     fmt::format("Refused; nothing ran. Code may be {} MB at most.", kMaxCodeBytes >> 20)};
  }
  StepOutput output = new_output();
  Result<Ending> answered = send_and_serve_tools({"run", code}, output, deadline);
  if (!answered) cut_output_ = output.finish("");
  const Ending ending = SMITH_TRY(std::move(answered));
  if (const std::optional<StepEnd> end = ending ? end_of(*ending) : std::nullopt) {
    const Frame& frame = *ending;
    checkpoint_.reset();
    Execution execution{.end = *end, .output = output.finish(frame[2]), .images = std::move(images_)};
    if (frame[1] == "exited") {
      std::from_chars(frame[3].data(), frame[3].data() + frame[3].size(), exit_status_.emplace(1));
      return execution;
    }
    if (frame.size() == 4) execution.gave_up = valid_utf8(frame[3]);
    if (frame.size() == 5) execution.answer = Answer{valid_utf8(frame[3]), valid_utf8(frame[4])};
    return execution;
  }

  const bool undone = roll_back(output);
  std::string report = fmt::format("The code {}.", ending ? kBrokeProtocol : ending.error());
  if (surroundings_.use != Use::checking) {
    report += undone ? " It was undone: variables are as they were before it. Files and tool calls are not undone."
                     : " State lost: Python starts afresh, with no variables.";
    if (!undone && setup_.has_files()) report += fmt::format(" What you wrote in {} is gone.", kScratch);
  }
  return Execution{
      .end = undone ? StepEnd::undone : StepEnd::lost, .output = output.finish(report), .images = std::move(images_)};
}

Result<Frame> Python::call(const std::string& module, const std::string& function, const Frame& arguments,
                           const Deadline& deadline) {
  Frame request{"call", module, function};
  request.insert(request.end(), arguments.begin(), arguments.end());
  StepOutput output = new_output();
  Ending ending = SMITH_TRY(send_and_serve_tools(std::move(request), output, deadline));
  if (ending && ending->front() == "return") return Frame(ending->begin() + 1, ending->end());
  if (ending && ending->front() == "raised") return fail(Cause::input, "{}", printable(clip(ending->back(), 1000)));
  roll_back(output);
  return fail(Cause::input, "The code {}.", ending ? kBrokeProtocol : ending.error());
}

std::vector<std::string> warnings_about(const jail::Walls& walls) {
  std::vector<std::string> warnings;
  for (const auto& [wall, reason] : walls.missing) {
    if (wall == "cgroup") continue;  // Most hosts delegate none, and limits and the watchdog stand in.
    warnings.push_back(
        wall == "namespaces"
            ? fmt::format("the sandbox runs in the landlock tier, without namespaces ({}); see `smith doctor`", reason)
            : fmt::format("the sandbox lacks its {} wall: {}", wall, reason));
  }
  return warnings;
}

}  // namespace smith::sandbox
