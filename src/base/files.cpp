#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/environment.h"
#include "base/io.h"
#include "base/random.h"

namespace smith {

Result<std::string> read_file(const fs::path& path, size_t max_bytes) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  Result<std::string> bytes = file ? read_all(file.get(), max_bytes, Deadline{}) : fail_errno("cannot open");
  if (!bytes) bytes.error().cause = Cause::input;
  return std::move(bytes).context(path.string());
}

Result<> append_to(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return fail_errno("cannot write");
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
  return {};
}

namespace {

Result<> open_and_write(const fs::path& path, int flags, std::string_view bytes) {
  Fd file(::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY | flags, 0666));
  if (!file) return fail_errno("cannot write");
  SMITH_TRY(append_to(file.get(), bytes));
  // A network file system reports a full disk only here.
  if (::close(file.release()) != 0) return fail_errno("cannot write");
  return {};
}

}  // namespace

Result<> write_file(const fs::path& path, std::string_view bytes) {
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) return open_and_write(path, 0, bytes).context(path.string());

  std::error_code missing;
  const fs::path resolved = fs::canonical(path, missing);
  const fs::path& target = missing ? path : resolved;
  const fs::path draft = target.parent_path() / (".smith-" + random_hex(8));
  Result<> written = open_and_write(draft, O_CREAT | O_EXCL, bytes);
  if (written && exists) ::chmod(draft.c_str(), old.st_mode & 07777);
  if (written && ::rename(draft.c_str(), target.c_str()) != 0) written = fail_errno("cannot write");
  if (!written) ::unlink(draft.c_str());
  return std::move(written).context(path.string());
}

Result<> make_folders(const fs::path& path) {
  if (::mkdir(path.c_str(), 0777) == 0) return {};
  std::error_code error;
  fs::create_directories(path, error);
  if (!error) return {};
  return fail(Error{Cause::system, fmt::format("cannot make the folder {}: {}", path.string(), error.message()),
                    error.value()});
}

namespace {

void make_removable(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(fs::symlink_status(path, error))) return;
  ::chmod(path.c_str(), 0700);
  for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    make_removable(entry->path());
  }
}

}  // namespace

void remove_tree(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return;
  make_removable(path);
  fs::remove_all(path, error);
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_normal().lexically_relative(folder.lexically_normal());
  return !relative.empty() && *relative.begin() != "..";
}

Result<TempFolder> TempFolder::make(const fs::path& parent) {
  const fs::path place = parent.empty() ? fs::path(environment("TMPDIR").value_or("/tmp")) : parent;
  std::string name = (place / "smith-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr) return fail_errno("cannot make a folder in {}", place.string());
  return TempFolder(name);
}

TempFolder::~TempFolder() {
  if (!path_.empty()) remove_tree(path_);
}

}  // namespace smith
