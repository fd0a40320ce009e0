#include "workspace/images/engine.h"

#include <unistd.h>

#include <charconv>

#include "base/environment.h"
#include "workspace/images/program.h"

namespace smith::images {
namespace {

/// Any command makes Podman set up its storage and leave a process behind, even for a user who has never run it.
bool podman_has_storage() {
  if (environment("CONTAINERS_STORAGE_CONF") || environment("CONTAINER_HOST")) return true;
  const fs::path home = environment("HOME").value_or("/");
  const fs::path data = ::getuid() == 0 ? "/var/lib" : environment("XDG_DATA_HOME").value_or(home / ".local/share");
  std::error_code error;
  return fs::exists(data / "containers/storage", error) || fs::exists(home / ".config/containers/storage.conf", error);
}

}  // namespace

std::optional<Held> find_in_engines(const Reference& reference, const Deadline& deadline) {
  if (reference.engine_name.empty()) return std::nullopt;
  for (const std::string engine : {"docker", "podman"}) {
    if (!find_program(engine) || (engine == "podman" && !podman_has_storage())) continue;
    const Result<std::string> size =
        run_program(image_command({engine, "image", "inspect", "--format={{.Size}}", "--", reference.engine_name}),
                    deadline.within(Seconds(30)));
    if (!size) continue;
    Held held{engine};
    std::from_chars(size->data(), size->data() + size->size(), held.bytes);
    return held;
  }
  return std::nullopt;
}

// skopeo can ask Docker itself, but Debian's speaks a version of its protocol that Docker has dropped, and knows
// nothing of its contexts.
Result<Reference> save_from_engine(const Held& held, const Reference& reference, const fs::path& archive,
                                   const Deadline& deadline) {
  SMITH_TRY(run_program(image_command({held.engine, "save", "-o", archive, "--", reference.engine_name}), deadline));
  return Reference{.name = reference.name, .source = "docker-archive:" + archive.string()};
}

}  // namespace smith::images
