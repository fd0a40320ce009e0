#include "schema/parquet.h"

#include <fcntl.h>

#include <array>

#include "base/child.h"
#include "base/environment.h"
#include "base/inherited_variables.h"
#include "base/text.h"
#include "embedded/src/schema/parquet_install.py.h"
#include "embedded/src/schema/parquet_rows.py.h"

namespace smith {
namespace {

fs::path parquet_reader_folder() { return cache_folder() / "parquet/arro3-0.9.1"; }

/// Runs a script with the reader's folder as its argument, and with no packages or modules of the user's.
Command parquet_command(std::string_view script) {
  return {{"python3", "-I", "-S", "-c", std::string(script), parquet_reader_folder()}, variables_for_pip(), "/"};
}

std::string why_python_failed(const Captured& ran) {
  return trim(ran.err).empty() ? "python3 " + ran.exit.describe() : printable(last_bytes(trim(ran.err), 600));
}

}  // namespace

bool is_parquet(const fs::path& path) {
  if (std::error_code error; !fs::is_regular_file(path, error)) return false;
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 4> start{};
  return ::pread(file.get(), start.data(), start.size(), 0) > 0 && std::string_view(start.data(), 4) == "PAR1";
}

Result<> install_parquet_reader(const Progress& progress, const Deadline& deadline) {
  const fs::path folder = parquet_reader_folder();
  if (std::error_code error; fs::is_directory(folder, error)) return {};
  SMITH_TRY(make_folders(folder.parent_path()));
  progress.notice(fmt::format("Installing the Parquet reader into {} (12 MB to fetch, once).", folder.string()));
  const Result<Captured> ran = capture(parquet_command(embedded::parquet_install), deadline.within(Seconds(900)));
  SMITH_TRY(deadline.check());
  if (ran && ran->exit.ok()) return {};
  return fail(Cause::system,
              "cannot install the Parquet reader: {}\nThat takes python3 with venv, and a package index that pip can "
              "reach. A file of JSON Lines needs no reader",
              ran ? why_python_failed(*ran) : ran.error().message);
}

Result<std::string> parquet_as_json_lines(const fs::path& path, size_t max_bytes, const Deadline& deadline) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return fail_errno("cannot open");
  SMITH_TRY(install_parquet_reader({}, deadline));
  Command reader = parquet_command(embedded::parquet_rows);
  reader.fds[STDIN_FILENO] = file.get();
  Captured ran = SMITH_TRY(capture(reader, deadline.within(Seconds(900)), max_bytes));
  if (ran.exit.ok()) return std::move(ran.out);
  return fail(Cause::input, "cannot be read as Parquet: {}", why_python_failed(ran));
}

}  // namespace smith
