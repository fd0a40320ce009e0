#include "journal/journal.h"

#include <fcntl.h>

#include <ctime>

#include <fmt/chrono.h>

#include "schema/codec.h"

namespace smith::journal {
namespace {

std::string line_of(const Event& event, const std::string& time) {
  const auto [name, fields] =
      std::visit([](const auto& each) { return std::pair(each.kName, schema::write(each)); }, event);
  Json line = {{"type", name}, {"time", time}};
  if (std::holds_alternative<event::RunStarted>(event)) {
    line["format_version"] = kFormatVersion;
    line["smith_version"] = SMITH_VERSION;
  }
  line.update(fields);
  return to_text(line) + "\n";
}

}  // namespace

std::string timestamp(std::chrono::system_clock::time_point time) {
  const auto milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
  return fmt::format("{:%FT%T}.{:03}+00:00", fmt::gmtime(std::time_t{milliseconds / 1000}), milliseconds % 1000);
}

Result<Writer> Writer::create(const fs::path& path, uint64_t max_bytes) {
  Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666));
  if (!file && errno == EEXIST)
    return fail(Cause::input, "{} already holds a run; choose another folder", path.parent_path().string());
  if (!file) return fail_errno("cannot create {}", path.string());
  return Writer(path, std::move(file), max_bytes);
}

Result<> Writer::append(const Event& event, const std::string& time) {
  if (failure_) return fail(*failure_);
  const std::string line = line_of(event, time);
  Result<> written = fail(Cause::system, "it has reached its size limit");
  if (line.size() <= room_) written = append_to(file_.get(), line);
  if (written) {
    room_ -= line.size();
    return {};
  }
  failure_ = std::move(written).context("the journal " + path_.string()).error();
  return fail(*failure_);
}

}  // namespace smith::journal
