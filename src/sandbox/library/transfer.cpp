// A sandbox's files and its copies. They pass through the runner's channel, so the host opens no path that the code
// has made, and follows none of its links.

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "sandbox/library/state.h"

namespace smith::sandbox {
namespace {

/// Small enough for an interpreter whose memory is nearly full.
constexpr size_t kTransferPieceBytes = 1 << 20;
/// A short time limit for the code must not keep a large file from moving.
constexpr Seconds kLeastTransferTime{30};
constexpr size_t kMaxListedFiles = 40'000;

uint64_t most_bytes_held(const Config& config) {
  return static_cast<uint64_t>(config.max_memory_mb + config.max_disk_mb) << 20;
}

Result<> check_file_path(const std::string& path) {
  if (path.empty() || path.size() > 4000 || path.find('\0') != std::string::npos) {
    return fail(Error{Cause::input, "a path must have 1 to 4,000 bytes, and no zero byte", EINVAL});
  }
  return {};
}

}  // namespace

Result<> Sandbox::State::begin_transfer(const Deadline& deadline) {
  SMITH_TRY(prepare(deadline));
  const Seconds limit = std::max(kLeastTransferTime, Seconds(factory_->setup().config.max_execution_time_seconds));
  transfer_ends_at_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(limit);
  return {};
}

Result<Frame> Sandbox::State::call(const char* module, const char* function, Frame arguments,
                                   const Deadline& deadline) {
  // Between two calls, giving up costs no variable.
  if (is_interrupted_) return fail(Cause::cancelled, "interrupted");
  SMITH_TRY(deadline.check());
  const OutputSink discard = [](std::string_view /*bytes*/, bool /*is_err*/) {};
  arguments.insert(arguments.begin(), {"call with bytes", module, function});
  runner_->ask(std::move(arguments), std::chrono::ceil<std::chrono::seconds>(transfer_ends_at_ - Clock::now()));
  while (true) {
    auto ending = runner_->await_frame(discard, deadline.within(kInterruptionInterval));
    if (!ending && ending.error().cause == Cause::timeout && deadline.check() && !is_interrupted_) continue;
    if (ending && *ending) {
      Frame& frame = **ending;
      if (frame[0] == "raised") return fail(Cause::input, "{}", printable(clip(frame.back(), 1000)));
      if (frame[0] == "return" && Clock::now() < transfer_ends_at_) {
        frame.erase(frame.begin());
        return std::move(frame);
      }
      if (frame[0] == "return") return fail(Cause::timeout, "the sandbox took too long");
    }
    const char* lost = roll_back(discard) ? "" : ", and its variables and files are lost";
    if (!ending) return is_interrupted_ ? fail(Cause::cancelled, "interrupted{}", lost) : fail(ending.error());
    return fail(Cause::system, "the sandbox {}{}", *ending ? Kill().what : ending->error().what, lost);
  }
}

Result<std::string> Sandbox::State::checked_call(const char* module, const char* function, Frame arguments,
                                                 const Deadline& deadline) {
  Frame fields = SMITH_TRY(call(module, function, std::move(arguments), deadline));
  if (fields.size() != 2) return fail(Cause::system, "the sandbox {}", Kill().what);
  if (fields[0].empty()) return std::move(fields[1]);
  Error error{Cause::input, printable(clip(fields[1], 1000))};
  std::from_chars(fields[0].data(), fields[0].data() + fields[0].size(), error.code);
  return fail(std::move(error));
}

Result<> Sandbox::write_file(const std::string& path, std::string_view bytes, const Deadline& deadline) {
  SMITH_TRY(check_file_path(path));
  const int64_t megabytes = state_->factory()->setup().config.max_disk_mb;
  if (std::ssize(bytes) > megabytes << 20) {
    return fail(
        Error{Cause::input, fmt::format("{} does not fit in the sandbox's {} MB", printable(path), megabytes), ENOSPC});
  }
  SMITH_TRY(state_->begin_transfer(deadline));
  for (size_t at = 0; at == 0 || at < bytes.size(); at += kTransferPieceBytes) {
    const bool is_last = bytes.size() - at <= kTransferPieceBytes;
    Frame fields = frame_of(path, std::to_string(at), bytes.substr(at, kTransferPieceBytes), is_last ? "last" : "");
    SMITH_TRY(state_->checked_call("runner.transfer", "write", std::move(fields), deadline).context(printable(path)));
  }
  return {};
}

Result<std::string> Sandbox::read_file(const std::string& path, const Deadline& deadline) {
  SMITH_TRY(check_file_path(path));
  SMITH_TRY(state_->begin_transfer(deadline));
  const uint64_t most = most_bytes_held(state_->factory()->setup().config);
  std::string bytes;
  while (bytes.size() <= most) {
    const Frame fields = {path, std::to_string(bytes.size()), std::to_string(kTransferPieceBytes)};
    const std::string piece =
        SMITH_TRY(state_->checked_call("runner.transfer", "read", fields, deadline).context(printable(path)));
    bytes += piece;
    if (piece.size() < kTransferPieceBytes) return bytes;
  }
  return fail(Error{Cause::input, fmt::format("{} is larger than {} MB", printable(path), most >> 20), EFBIG});
}

Result<std::vector<std::string>> Sandbox::list_files(const Deadline& deadline) {
  SMITH_TRY(state_->begin_transfer(deadline));
  Frame fields = SMITH_TRY(state_->call("runner.files", "listing", {std::to_string(kMaxListedFiles + 1)}, deadline));
  if (fields.size() > 2 * kMaxListedFiles) return fail(Cause::input, "there are over {} files", kMaxListedFiles);
  std::vector<std::string> paths;
  for (size_t at = 0; at + 1 < fields.size(); at += 2) {
    // A caller may well join these to a folder of its own.
    const bool stays_inside = std::ranges::none_of(split(fields[at], '/'),
                                                   [](std::string_view part) { return part.empty() || part == ".."; });
    if (!fields[at + 1].empty() && stays_inside) paths.push_back(std::move(fields[at]));
  }
  return paths;
}

// A jailed process can neither make namespaces nor leave its own, and a copy made by `fork` could share memory with it.
// So the copy starts as any sandbox does, and then takes over what the first has serialised.
Result<std::unique_ptr<Sandbox>> Sandbox::fork(const Deadline& deadline) {
  constexpr const char* kCopying = "runner.copying";
  const Config& config = state_->factory()->setup().config;
  if (config.allowed_directories) return fail(Cause::input, "a sandbox with allowed_directories cannot be copied");
  SMITH_TRY(state_->begin_transfer(deadline));
  std::unique_ptr<Sandbox> copy = SMITH_TRY(start(state_->factory(), deadline));
  SMITH_TRY(copy->state_->begin_transfer(deadline));
  SMITH_TRY(state_->checked_call(kCopying, "save", {}, deadline));
  for (size_t size = kTransferPieceBytes, total = 0; size == kTransferPieceBytes; total += size) {
    if (total > most_bytes_held(config)) return fail(Cause::input, "the sandbox holds too much to be copied");
    std::string piece = SMITH_TRY(state_->checked_call(kCopying, "take", {std::to_string(size)}, deadline));
    size = piece.size();
    SMITH_TRY(copy->state_->checked_call(kCopying, "add", frame_of(std::move(piece)), deadline));
  }
  SMITH_TRY(copy->state_->checked_call(kCopying, "load", {}, deadline).context("cannot rebuild the variables"));
  copy->state_->runner()->commit();
  return copy;
}

}  // namespace smith::sandbox
