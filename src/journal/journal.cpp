#include "journal/journal.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include <fmt/chrono.h>

#include "base/private_files.h"
#include "schema/codec.h"

namespace smith::journal {
namespace {

struct flock whole_file_lock() {
  struct flock lock{};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  return lock;
}

Result<uint64_t> end_of_last_line(int file, off_t size) {
  std::array<char, 16384> block{};
  for (off_t end = size; end > 0;) {
    const off_t start = std::max<off_t>(0, end - std::ssize(block));
    const ssize_t count = ::pread(file, block.data(), static_cast<size_t>(end - start), start);
    if (count < 0) return fail_errno("cannot read");
    const size_t at = std::string_view(block.data(), static_cast<size_t>(count)).find_last_of("\r\n");
    if (at != std::string_view::npos) return static_cast<uint64_t>(start) + at + 1;
    end = start;
  }
  return 0;
}

/// Whether the bytes from `start` to `end` are a whole line that lacks only its newline.
bool is_whole_json(int file, uint64_t start, uint64_t end) {
  std::string bytes(end - start, '\0');
  return ::pread(file, bytes.data(), bytes.size(), static_cast<off_t>(start)) == std::ssize(bytes) &&
         bytes.starts_with('{') && parse_json(bytes);
}

/// A gzipped or UTF-16 file can be read as a journal, but appending a line would corrupt it. A file with no whole line
/// may be replaced only if it holds the start of our own first line.
bool can_be_added_to(int file, bool has_whole_line) {
  constexpr std::string_view kStart = R"({"type":"run_started")";
  std::array<char, kStart.size()> bytes{};
  const ssize_t count = ::pread(file, bytes.data(), bytes.size(), 0);
  const std::string_view start(bytes.data(), static_cast<size_t>(std::max<ssize_t>(count, 0)));
  return has_whole_line ? !start.starts_with("\x1f\x8b") && start.find('\0') == std::string_view::npos
                        : kStart.starts_with(start);
}

}  // namespace

std::string timestamp(std::chrono::system_clock::time_point time) {
  const auto milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
  return fmt::format("{:%FT%T}.{:03}+00:00", fmt::gmtime(std::time_t{milliseconds / 1000}), milliseconds % 1000);
}

std::string line_of(const Event& event, const std::string& time, double clock, const LineSigner& sign) {
  const auto [name, fields] =
      std::visit([](const auto& each) { return std::pair(each.kName, schema::write(each)); }, event);
  Json line = {{"type", name}, {"time", time}};
  if (clock > 0) line["clock"] = std::round(clock * 1000) / 1000;
  if (std::holds_alternative<event::RunStarted>(event)) {
    line["format_version"] = kFormatVersion;
    line["smith_version"] = SMITH_VERSION;
  }
  line.update(fields);
  if (sign) sign(line);
  return to_text(line);
}

Result<Writer> Writer::create(const fs::path& path, uint64_t max_bytes) {
  Result<Writer> writer = open(path, max_bytes);
  if (writer ? writer->size_ == 0 : writer.error().cause != Cause::input) return writer;
  return fail(Cause::input, "{} already holds a run; choose another folder, or go on with `smith resume`",
              path.parent_path().string());
}

Result<Writer> Writer::open(const fs::path& path, uint64_t max_bytes) {
  Fd file = SMITH_TRY(open_private_file(path, O_RDWR | O_APPEND));
  // Some network file systems have no locks. The run then goes on without one.
  if (struct flock lock = whole_file_lock();
      ::fcntl(file.get(), F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES))
    return fail(Cause::input, "the run in {} is still going, in another process", path.parent_path().string());
  const off_t size = ::lseek(file.get(), 0, SEEK_END);
  if (size < 0) return fail_errno("cannot read {}", path.string());
  Writer writer(path, std::move(file), max_bytes);
  writer.size_ = SMITH_TRY(end_of_last_line(writer.file_.get(), size).context(path.string()));
  if (!can_be_added_to(writer.file_.get(), writer.size_ > 0))
    return fail(Cause::input, "{} is not a run's journal in plain UTF-8", path.string());
  const auto end = static_cast<uint64_t>(size);
  writer.lacks_newline_ = end <= max_bytes && is_whole_json(writer.file_.get(), writer.size_, end);
  if (writer.lacks_newline_) writer.size_ = end;
  writer.torn_ = writer.size_ != end;
  return writer;
}

Result<> Writer::write(std::string line) {
  if (std::exchange(lacks_newline_, false)) line.insert(0, "\n");
  if (size_ + line.size() > max_bytes_) return fail(Cause::system, "it has reached its size limit");
  if (std::exchange(torn_, false) && ::ftruncate(file_.get(), static_cast<off_t>(size_)) != 0)
    return fail_errno("cannot write");
  SMITH_TRY(append_to(file_.get(), line));
  size_ += line.size();
  return {};
}

Result<> Writer::append(const Event& event, const std::string& time, double clock, const LineSigner& sign) {
  if (failure_) return fail(*failure_);
  Result<> written = write(line_of(event, time, clock, sign) + "\n").context("the journal " + path_.string());
  if (!written) failure_ = written.error();
  return written;
}

bool has_writer(const fs::path& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct flock lock = whole_file_lock();
  return file && ::fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace smith::journal
