#include "session/out_dir.h"

#include <fcntl.h>

#include <algorithm>
#include <functional>

#include "base/fd.h"
#include "base/first_few.h"
#include "fetch/digest.h"
#include "sandbox/python/files.h"
#include "schema/json.h"

namespace smith::session {
namespace {

constexpr size_t kMaxSavedFiles = 1000;
constexpr size_t kMaxSavedNameBytes = 200;
constexpr size_t kMaxSavedPathBytes = 1000;
constexpr Seconds kSavingTime{120};

/// A leading dot could make ".." or a file that a program obeys, such as .envrc. A leading dash could make an option.
std::string harmless_name(std::string_view given) {
  std::string name(last_bytes(printable(given), kMaxSavedNameBytes));
  std::ranges::replace_if(name, [](char letter) { return letter == '\n' || letter == '\t'; }, '_');
  if (name.empty() || name[0] == '.' || name[0] == '-') name.replace(0, 1, "_");
  return name;
}

/// "plot.png", then "plot.1.png" and so on.
fs::path with_number(const fs::path& path, int number) {
  if (number == 0) return path;
  return path.parent_path() / fmt::format("{}.{}{}", path.stem().string(), number, path.extension().string());
}

std::string quoted_path(std::string_view path) { return to_text(printable(first_bytes(path, kMaxSavedNameBytes))); }

Result<> create_new_file(const fs::path& path, std::string_view bytes) {
  const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) return fail_errno("cannot create {}", path.string());
  Result<> written = append_to(file.get(), bytes).context(path.string());
  if (!written) ::unlink(path.c_str());
  return written;
}

class FileSaver {
 public:
  using Reader = std::function<Result<std::string>(const sandbox::LeftFile&, const Deadline&)>;

  FileSaver(Reader read, const sandbox::Setup& setup, std::vector<SavedFile> earlier)
      : read_(std::move(read)), setup_(setup), earlier_(std::move(earlier)) {}

  Result<SavedFiles> save_all(Result<std::vector<sandbox::LeftFile>> left) {
    if (!left) return fail(Cause::system, "they cannot be listed. {}", left.error().message);
    if (left->size() > kMaxSavedFiles) {
      left->pop_back();
      saved_.warnings.push_back(fmt::format("--out-dir: only the first {} files were saved", kMaxSavedFiles));
    }
    for (const sandbox::LeftFile& file : *left) SMITH_TRY(save(file));
    if (!skipped_.empty()) saved_.warnings.push_back("--out-dir: not saved: " + first_few(skipped_));
    if (!renamed_.empty()) {
      saved_.warnings.push_back("--out-dir: a name that was taken or unsafe was changed: " + first_few(renamed_));
    }
    return std::move(saved_);
  }

 private:
  Result<> skip(const sandbox::LeftFile& file, std::string_view reason) {
    skipped_.push_back(fmt::format("{} ({})", quoted_path(file.path), reason));
    return {};
  }

  Result<> save(const sandbox::LeftFile& file) {
    if (!file.size) return skip(file, "not a plain file");
    if (file.path.size() > kMaxSavedPathBytes) return skip(file, "its path is too long");
    // Holes and hard links let files hold more than the sandbox's disk does.
    if (*file.size > room_) return skip(file, fmt::format("past {} MB in all", setup_.config.max_disk_mb));
    room_ -= *file.size;
    const Result<std::string> bytes = read_(file, deadline_);
    if (!bytes) return bytes.error().cause == Cause::input ? skip(file, "it cannot be read") : fail(bytes.error());

    const std::string digest = fetch::sha256_of_text(*bytes);
    const auto is_its_source = [&](const fs::path& input) {
      return input.filename() == file.path && digest_of(input) == digest;
    };
    if (std::ranges::any_of(setup_.files, is_its_source)) return {};
    const fs::path wanted = SMITH_TRY(make_folders_for(file.path));
    SavedFile saved = SMITH_TRY(write_at_free_name(wanted, *bytes, digest));
    const std::string name = fs::path(saved.path).lexically_relative(setup_.out_dir);
    if (name != file.path) renamed_.push_back(fmt::format("{} is {}", quoted_path(file.path), quoted_path(name)));
    saved_.files.push_back(std::move(saved));
    return {};
  }

  /// Gives the file's path on the host. A link in the user's folder is not followed, since it may lead anywhere.
  Result<fs::path> make_folders_for(std::string_view path) const {
    const std::vector<std::string_view> names = split(path, '/');
    fs::path folder = setup_.out_dir;
    for (size_t at = 0; at + 1 < names.size(); ++at) {
      const fs::path wanted = folder / harmless_name(names[at]);
      for (int number = 0;; ++number) {
        std::error_code ignored;
        const fs::file_status status = fs::symlink_status(folder = with_number(wanted, number), ignored);
        if (!fs::exists(status) || fs::is_directory(status)) break;
      }
    }
    SMITH_TRY(make_folders(folder));
    return folder / harmless_name(names.back());
  }

  Result<SavedFile> write_at_free_name(const fs::path& wanted, const std::string& bytes, const std::string& digest) {
    for (int number = 0;; ++number) {
      const fs::path path = with_number(wanted, number);
      SavedFile saved{path, static_cast<int64_t>(bytes.size()), digest};
      std::error_code ignored;
      const fs::file_status status = fs::symlink_status(path, ignored);
      if (!fs::exists(status)) {
        SMITH_TRY(create_new_file(path, bytes));
        return saved;
      }
      if (!fs::is_regular_file(status) || std::ranges::count(saved_.files, saved.path, &SavedFile::path) > 0) continue;
      const std::string there = digest_of(path);
      const auto is_it = [&](const SavedFile& old) { return old.path == saved.path && old.sha256 == there; };
      if (!there.empty() && std::ranges::any_of(earlier_, is_it)) {
        if (there != digest) SMITH_TRY(write_file(path, bytes));
        return saved;
      }
      if (there == digest) return SavedFile{saved.path, saved.bytes, ""};
    }
  }

  [[nodiscard]] std::string digest_of(const fs::path& path) const {
    return fetch::sha256_of_file(path, deadline_).value_or("");
  }

  Reader read_;
  const sandbox::Setup& setup_;
  std::vector<SavedFile> earlier_;
  // It is not the run's own, because the files are wanted most when that has passed or was cancelled.
  Deadline deadline_ = Deadline::after(kSavingTime);
  uint64_t room_ = static_cast<uint64_t>(setup_.config.max_disk_mb) << 20;
  SavedFiles saved_;
  std::vector<std::string> skipped_;
  std::vector<std::string> renamed_;
};

Result<SavedFiles> naming_out_dir(Result<SavedFiles> saved, const sandbox::Setup& setup) {
  if (saved) return saved;
  return fail(Cause::system, "the code's files were not all saved in {}: {}", setup.out_dir, saved.error().message);
}

}  // namespace

Result<SavedFiles> save_left_files(sandbox::Python& python, const sandbox::Setup& setup,
                                   const std::vector<SavedFile>& earlier) {
  if (setup.out_dir.empty() || !python.running()) return SavedFiles{};
  const auto read = [&](const sandbox::LeftFile& file, const Deadline& deadline) {
    return sandbox::read_left_file(python, file.path, *file.size, deadline);
  };
  auto left = sandbox::list_left_files(python, kMaxSavedFiles + 1, Deadline::after(kSavingTime));
  return naming_out_dir(FileSaver(read, setup, earlier).save_all(std::move(left)), setup);
}

Result<SavedFiles> copy_left_files(const fs::path& folder, const sandbox::Setup& setup,
                                   const std::vector<SavedFile>& earlier) {
  std::vector<sandbox::LeftFile> left;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (std::error_code ignored; entry->is_regular_file(ignored))
      left.push_back({entry->path().lexically_relative(folder), entry->file_size(ignored)});
  }
  std::ranges::sort(left, {}, &sandbox::LeftFile::path);
  const auto read = [&](const sandbox::LeftFile& file, const Deadline& /*deadline*/) {
    return read_file(folder / file.path, *file.size);
  };
  return naming_out_dir(FileSaver(read, setup, earlier).save_all(std::move(left)), setup);
}

}  // namespace smith::session
