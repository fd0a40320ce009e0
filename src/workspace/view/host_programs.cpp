#include "workspace/view/host_programs.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/child.h"
#include "base/environment.h"
#include "base/text.h"

namespace smith::workspace {
namespace {

constexpr const char* kGconvPath = "/.smith-host/gconv";

}  // namespace

Result<HostPrograms> HostPrograms::gather(const fs::path& scripts, const Deadline& deadline) {
  HostPrograms programs;
  SMITH_TRY(make_folders(scripts));
  programs.mounts_ = {{jail::Access::scratch, "", kTop}, {jail::Access::read, scripts, kPath}};
  for (const char* name : {"smith-tools", "smith-box"}) {
    programs.helpers_[name] =
        SMITH_TRY(programs.carry(helper_folder() / name, fmt::format("{}/{}", jail::kHelperPath, name), deadline));
  }
  for (const char* name : {"rg", "ctags", "iconv"}) {
    const std::optional<fs::path> program = find_program(name);
    if (!program) continue;  // The tool that needs it will report that it is missing.
    const std::string place = fmt::format("{}/libexec/{}", kTop, name);
    programs.show(*program, place);
    const std::vector<std::string> command = SMITH_TRY(programs.carry(*program, place, deadline));
    SMITH_TRY(
        write_file(scripts / name, fmt::format("#!/bin/sh\nunset LD_PRELOAD\nexport GCONV_PATH={}\nexec {} \"$@\"\n",
                                               kGconvPath, join(command, " "))));
    ::chmod((scripts / name).c_str(), 0755);
  }
  // iconv loads a module for each encoding, from a folder beside the C library.
  const auto libc = std::ranges::find(programs.mounts_, fmt::format("{}/lib/libc.so.6", kTop), &jail::Mount::target);
  if (libc != programs.mounts_.end()) {
    const fs::path beside = fs::path(libc->source).parent_path() / "gconv";
    for (const fs::path& folder : {beside, "/usr" / beside.relative_path()}) {
      if (std::error_code error; fs::is_directory(folder, error)) programs.show(folder, kGconvPath);
    }
  }
  return programs;
}

Result<std::vector<std::string>> HostPrograms::carry(const fs::path& program, const std::string& place,
                                                     const Deadline& deadline) {
  const Captured listed = SMITH_TRY(capture({{"ldd", program}}, deadline));
  const std::string libraries = fmt::format("{}/lib", kTop);
  const std::string loader = libraries + "/ld.so";
  bool is_static = true;
  // "libz.so.1 => /lib/libz.so.1 (0x...)". The loader alone is named by a path.
  for (const std::string_view whole : split_lines(listed.out)) {
    const std::string_view line = trim(whole.substr(0, whole.rfind(" (0x")));
    const size_t arrow = line.find(" => ");
    const std::string source(arrow == std::string_view::npos ? line : line.substr(arrow + 4));
    if (!source.starts_with('/')) continue;
    is_static = false;
    show(source, line.starts_with('/') ? loader : fmt::format("{}/{}", libraries, line.substr(0, arrow)));
  }
  if (is_static) return std::vector{place};
  return std::vector<std::string>{loader, "--library-path", libraries, place};
}

void HostPrograms::show(const std::string& source, const std::string& target) {
  if (std::ranges::count(mounts_, target, &jail::Mount::target) == 0) {
    mounts_.push_back({jail::Access::read, source, target});
  }
}

}  // namespace smith::workspace
