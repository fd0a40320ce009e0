#include "sandbox/python/python.h"

#include <charconv>

#include "base/text.h"
#include "sandbox/jail/remedy.h"
#include "sandbox/python/files.h"
#include "sandbox/python/launch.h"
#include "sandbox/python/output.h"
#include "sandbox/python/runner.h"

namespace smith::sandbox {
namespace {

OutputSink into(StepOutput& output) {
  return [&output](std::string_view bytes, bool /*is_err*/) { output.append(bytes); };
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

}  // namespace

Python::Python(const Setup& setup, Surroundings surroundings) : setup_(setup), surroundings_(std::move(surroundings)) {}

Python::~Python() = default;

void Python::reset() { runner_.reset(); }

void Python::reset_if_ended() {
  if (runner_ && runner_->has_ended()) reset();
}

StepOutput Python::new_output() const {
  const std::optional<int64_t> configured = setup_.config.max_output_bytes;
  return {configured ? static_cast<size_t>(*configured) : surroundings_.output_bytes, surroundings_.on_output};
}

Result<jail::Walls> Python::start(const Deadline& deadline) {
  if (!runner_) {
    const Deadline soon = deadline.within(Seconds(120));
    runner_ = SMITH_TRY(Runner::start(interpreter_launch(setup_, surroundings_), setup_, surroundings_, soon));
    kept_.clear();
    for (const std::string& file : surroundings_.use == Use::checking ? std::vector<std::string>() : setup_.files) {
      const Result<> copied = copy_in(*this, file, soon).context("--file " + file);
      if (!copied) reset();
      SMITH_TRY(copied);
    }
  }
  return with_python_walls(runner_->jail().walls(), setup_.config);
}

bool Python::roll_back(StepOutput& output) {
  if (!runner_->roll_back(into(output))) reset();
  return running();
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
  const bool is_kept = SMITH_TRY(runner_->jail().keep(pid, Deadline::after(Seconds(10))));
  if (!is_kept) return false;
  std::erase_if(kept_, [&](const auto& ended) { return ended.second == pid; });
  kept_[id] = pid;
  return true;
}

bool Python::return_to(int64_t id) {
  const auto kept = kept_.extract(id);
  if (!kept || !runner_) return false;
  StepOutput output(0, {});
  if (!runner_->return_to(kept.mapped(), into(output))) reset();
  return running();
}

void Python::drop_checkpoint(int64_t id) {
  if (const auto kept = kept_.extract(id); kept && runner_)
    ignore(runner_->jail().drop(kept.mapped(), Deadline::after(Seconds(10))));
}

Result<Python::Ending> Python::send_and_serve_tools(Frame request, StepOutput& output, const Deadline& deadline) {
  if (!runner_) SMITH_TRY(start(deadline));
  runner_->ask(std::move(request), Seconds(setup_.config.max_execution_time_seconds));
  while (true) {
    auto next = runner_->await_frame(into(output), deadline);
    if (!next) {
      roll_back(output);
      return fail(next.error());
    }
    if (!*next) {
      if (!next->error().from_outside || surroundings_.use != Use::checking) {
        return Ending(tl::unexpect, next->error().what);
      }
      reset();
      return fail(Cause::system, "the sandbox was killed from outside during a check");
    }
    Frame& frame = **next;
    if (frame[0] == "png") {
      std::optional<Image> image = png_in(std::move(frame));
      if (!image) return Ending(tl::unexpect, Kill().what);
      output.append(add_step_image(images_, std::move(*image)));
      continue;
    }
    if (frame[0] != "tool") return Ending(std::move(frame));
    if (frame.size() != 3 || surroundings_.tools == nullptr) return Ending(tl::unexpect, Kill().what);
    // A tool's time counts against the task, not the step.
    ToolReply reply = surroundings_.tools->call(frame[1], frame[2], deadline);
    for (Image& image : reply.images) output.append(add_step_image(images_, std::move(image)));
    runner_->answer({reply.is_error ? "error" : "text", valid_utf8(reply.text), std::move(reply.fields)});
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
    runner_->commit();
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
  std::string report = fmt::format("The code {}.", ending ? Kill().what : ending.error());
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
  return fail(Cause::input, "The code {}.", ending ? Kill().what : ending.error());
}

std::vector<std::string> warnings_about(const jail::Walls& walls) {
  std::vector<std::string> warnings;
  for (const auto& [wall, reason] : walls.missing) {
    if (wall == "cgroup") continue;  // Most hosts delegate none, and limits and the watchdog stand in.
    warnings.push_back(
        wall == "namespaces"
            ? fmt::format(
                  "the sandbox runs in the landlock tier, without namespaces ({}), so commands have no loopback "
                  "network and no /tmp. To fix it, {}",
                  reason, jail::namespaces_fix(reason))
            : fmt::format("the sandbox lacks its {} wall: {}", wall, reason));
  }
  return warnings;
}

}  // namespace smith::sandbox
