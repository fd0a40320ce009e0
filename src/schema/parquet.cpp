#include "schema/parquet.h"

#include <fcntl.h>

#include <array>

#include "base/child.h"
#include "base/environment.h"
#include "base/text.h"
#include "embedded/src/schema/parquet_rows.py.h"

namespace smith {
namespace {

/// It starts in the root folder, because Python imports from the current one, which may be a repository that we do not
/// trust.
Command reader_command(std::vector<std::string> argv) {
  Command command{std::move(argv), {}, "/"};
  for (const std::string name : {"PATH", "HOME", "PYTHONPATH", "LD_LIBRARY_PATH", "PYENV_ROOT", "PYENV_VERSION"}) {
    if (const auto value = environment(name)) command.environment.push_back(name + "=" + *value);
  }
  return command;
}

/// It takes the file as its standard input, since DuckDB reads a path as a pattern.
std::optional<Command> find_parquet_reader(const Deadline& deadline) {
  constexpr const char* kProbe = "from importlib.util import find_spec as f; assert f('pyarrow') or f('duckdb')";
  const Result<Captured> probed = capture(reader_command({"python3", "-c", kProbe}), deadline.within(Seconds(60)));
  if (probed && probed->exit.ok()) return reader_command({"python3", "-c", std::string(embedded::parquet_rows)});
  if (!find_program("duckdb")) return std::nullopt;
  return reader_command({"duckdb", "-init", "/dev/null", "-batch", "-noheader", "-list", "-c",
                         "select to_json(t) from read_parquet('/dev/stdin') t"});
}

}  // namespace

bool is_parquet(const fs::path& path) {
  if (std::error_code error; !fs::is_regular_file(path, error)) return false;
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 4> start{};
  return ::pread(file.get(), start.data(), start.size(), 0) > 0 && std::string_view(start.data(), 4) == "PAR1";
}

bool can_read_parquet(const Deadline& deadline) { return find_parquet_reader(deadline).has_value(); }

Result<std::string> parquet_as_json_lines(const fs::path& path, size_t max_bytes, const Deadline& deadline) {
  std::optional<Command> reader = find_parquet_reader(deadline);
  SMITH_TRY(deadline.check());
  if (!reader) {
    return fail(Cause::input,
                "reading Parquet needs pyarrow or DuckDB. Run `python3 -m pip install pyarrow`, in a virtual "
                "environment that you then keep active; or give the data set's name, or a JSON file");
  }
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return fail_errno("cannot open");
  reader->fds[STDIN_FILENO] = file.get();
  Captured ran = SMITH_TRY(capture(*reader, deadline, max_bytes));
  if (ran.exit.ok()) return std::move(ran.out);
  const std::string why = trim(ran.err).empty() ? "its reader " + ran.exit.describe() : printable(trim(ran.err));
  return fail(Cause::input, "cannot be read as Parquet: {}", first_bytes(why, 400));
}

}  // namespace smith
