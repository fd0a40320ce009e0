#include "workspace/view/image.h"

#include <sys/stat.h>

#include "base/random.h"
#include "sandbox/jail/container.h"
#include "schema/codec.h"
#include "workspace/snapshot/copy.h"
#include "workspace/view/host_programs.h"

namespace smith::workspace {
namespace {

fs::file_type type_at(const fs::path& path) {
  std::error_code error;
  return fs::symlink_status(path, error).type();
}

Result<> require_testbed(const Image& image, const fs::path& testbed) {
  if (type_at(testbed) == fs::file_type::directory) return {};
  return fail(Cause::input, "the image {} has no folder at {}, where its repository must be", image.name,
              jail::kTestbed);
}

}  // namespace

Result<fs::path> find_testbed(const Image& image) {
  std::error_code error;
  const fs::path root = fs::canonical(image.root, error);
  if (error)
    return fail(Cause::system, "cannot open the image {} at {}: {}", image.name, image.root.string(), error.message());
  const fs::path testbed = root / fs::path(jail::kTestbed).relative_path();
  SMITH_TRY(require_testbed(image, testbed));
  struct stat status{};
  if (::lstat(testbed.c_str(), &status) != 0 || status.st_uid != ::geteuid() || status.st_gid != ::getegid()) {
    return fail(Cause::system,
                "the image {} at {} has another owner or group, which an overlay cannot write: pull it as this user, "
                "into a cache of their own",
                image.name, root.string());
  }
  return testbed;
}

Result<> extract_testbed(const std::string& engine, Image& image, const fs::path& to, const Deadline& deadline) {
  if (image.name.starts_with('-')) return fail(Cause::input, "{} is not the name of an image", image.name);
  const Result<std::string> variables =
      jail::ask_engine(engine, {"image", "inspect", "--format={{json .Config.Env}}", image.name}, deadline);
  SMITH_TRY(deadline.check());
  if (!variables) {
    return fail(Cause::system, "{0} does not hold {1}: run `{0} pull {1}`, or leave out --container ({2})", engine,
                image.name, variables.error().message);
  }
  image.environment = schema::parse<std::vector<std::string>>(*variables).value_or(std::vector<std::string>());

  // The container never starts.
  const std::string name = "smith-" + random_hex(8);
  Result<std::string> copied = jail::ask_engine(
      engine, {"create", "--pull=never", "--network=none", "--name=" + name, "--entrypoint=/bin/true", image.name},
      deadline);
  if (copied) copied = jail::ask_engine(engine, {"cp", fmt::format("{}:{}", name, jail::kTestbed), to}, deadline);
  ignore(jail::ask_engine(engine, {"rm", "--volumes", name}, Deadline::after(Seconds(60))));
  SMITH_TRY(std::move(copied).context(fmt::format("copying {} out of {}", jail::kTestbed, image.name)));
  return require_testbed(image, to);
}

std::optional<GitFolder> find_image_repository(const fs::path& testbed) {
  if (type_at(testbed / ".git") != fs::file_type::directory) return std::nullopt;
  for (const char* name : {"refs", "refs/heads", "refs/tags", "refs/remotes", "reftable"}) {
    if (type_at(testbed / ".git" / name) == fs::file_type::symlink) return std::nullopt;
  }
  return find_git_folder(testbed, testbed);
}

Result<> write_root_mask(const fs::path& root, const fs::path& mask) {
  for (const fs::path point : {"/dev", "/proc", jail::kHelperPath, HostPrograms::kTop, jail::kTestbed}) {
    SMITH_TRY(make_opaque(mask / point.relative_path()));
  }
  for (const auto& [name, mode] : {std::pair{"tmp", 01777U}, {"root", 0700U}}) {
    if (type_at(root / name) != fs::file_type::not_found) continue;
    SMITH_TRY(make_folders(mask / name));
    ::chmod((mask / name).c_str(), mode);
  }
  if (type_at(root / "etc") == fs::file_type::symlink) return {};
  SMITH_TRY(make_folders(mask / "etc"));
  return write_file(mask / "etc/hosts", jail::kHostsText);
}

std::map<std::string, std::string> variables_of(const Image& image) {
  std::map<std::string, std::string> variables = {
      {"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}, {"HOME", "/root"}};
  for (const std::string& variable : image.environment) {
    const size_t equals = variable.find('=');
    if (equals != std::string::npos) variables[variable.substr(0, equals)] = variable.substr(equals + 1);
  }
  return variables;
}

}  // namespace smith::workspace
