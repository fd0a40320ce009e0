#include <algorithm>

#include "base/environment.h"
#include "base/text.h"
#include "frontends/cli/commands/commands.h"
#include "frontends/cli/options/cache_settings.h"
#include "frontends/cli/options/spec_flags.h"
#include "frontends/cli/terminal/exit_code.h"
#include "frontends/cli/terminal/output.h"
#include "llm/local/label.h"
#include "llm/local/model.h"
#include "sandbox/jail/remedy.h"
#include "sandbox/python/python.h"
#include "schema/codec.h"
#include "workspace/view/image_support.h"

namespace smith::cli {
namespace {

struct Finding {
  std::string name;
  bool available = false;
  std::string detail;
  std::string fix;  // How to get it, if it is not available.

  static constexpr auto fields() {
    return std::tuple{schema::required("name", &Finding::name), schema::required("available", &Finding::available),
                      schema::required("detail", &Finding::detail), schema::required("fix", &Finding::fix)};
  }
};

struct Diagnosis {
  int format_version = 1;
  std::optional<jail::Tier> tier;  // Empty if the sandbox cannot start.
  std::optional<std::string> error;
  std::vector<Finding> walls;
  std::vector<Finding> programs;
  std::vector<Finding> models;
  std::vector<Finding> images;

  static constexpr auto fields() {
    using schema::required;
    return std::tuple{required("format_version", &Diagnosis::format_version),
                      required("tier", &Diagnosis::tier),
                      required("error", &Diagnosis::error),
                      required("walls", &Diagnosis::walls),
                      required("programs", &Diagnosis::programs),
                      required("models", &Diagnosis::models),
                      required("images", &Diagnosis::images)};
  }
};

std::vector<Finding> wall_findings(const jail::Walls& walls) {
  const std::string in_config = "change the sandbox config";
  std::vector<Finding> findings{
      {"process", false, "a separate process, killed with all that it started"},
      {"static_check", false, "a step's syntax tree is checked before it runs", in_config},
      {"allow_list", false, "only listed modules and builtins", in_config},
      {"audit_hook", false, "Python refuses outside files, the network and new processes", in_config},
      {"limits", false, "time, memory, processes, disk and output; a built environment"},
      {"namespaces", false, "its own read-only root, process table and network", jail::namespaces_fix()},
      {"landlock", false, "the kernel confines file access", "boot Linux 5.19 or later with landlock in its lsm= list"},
      {"seccomp", false, "only listed system calls; no capabilities"},
      {"cgroup", false, "the kernel counts memory and processes",
       "run under `systemd-run --user --scope -p Delegate=yes`; until then resource limits and a watchdog stand in"},
      {"container", false, "Docker or Podman around it all", "pass --container podman, or docker"}};
  for (Finding& finding : findings) {
    finding.available = std::ranges::count(walls.active, finding.name) > 0;
    if (const auto missing = walls.missing.find(finding.name); missing != walls.missing.end()) {
      finding.detail = missing->second;
      if (contains(finding.detail, "sandbox config")) finding.fix = in_config;
    }
  }
  return findings;
}

Finding program_finding(const std::string& name, const std::string& use, const std::string& fix) {
  const std::optional<fs::path> path = find_program(name);
  return {name, path.has_value(), path ? path->string() : use, fix};
}

Finding finding_of(const std::string& name, const Result<>& checked, const std::string& if_so) {
  return {name, checked.has_value(), checked ? if_so : checked.error().message};
}

std::vector<Finding> image_findings(const std::string& container, const Deadline& until) {
  const Result<images::Cache> cache = image_cache();
  const std::string room = !cache ? ""
                                  : fmt::format("{} of {} in {}", format_bytes(cache->bytes()),
                                                format_bytes(cache->max_bytes()), cache->folder().string());
  return {finding_of("run", workspace::require_image_support("x86_64", container, until),
                     "SWE-bench's official images can run here"),
          finding_of("pull", images::require_pull_programs(), "with skopeo and umoci"),
          finding_of("cache", cache ? cache->check() : Result<>(fail(cache.error())), room)};
}

Result<Diagnosis> diagnose(const sandbox::Options& options, const Deadline& until) {
  const sandbox::Setup setup = SMITH_TRY(sandbox::prepare(options, until));
  // Some hosts report a kernel feature and then deny its use, so the only sure test is to start the sandbox.
  const Result<jail::Walls> walls = sandbox::Python(setup, {}).start(until);
  SMITH_TRY(until.check());
  Diagnosis found{.walls = wall_findings(walls.value_or(jail::Walls{}))};
  if (walls) {
    found.tier = walls->tier;
  } else {
    found.error = walls.error().message;
  }

  const local::Inventory inventory = local::take_inventory(until);
  found.programs = {{"python", true, std::string(trim(setup.python.executable + " " + setup.python.version))},
                    program_finding("git", "for repositories", "sudo apt install git"),
                    program_finding("rg", "for searching a repository", "sudo apt install ripgrep"),
                    program_finding("ctags", "for finding definitions", "sudo apt install universal-ctags"),
                    program_finding("podman", "only for --container podman", "sudo apt install podman"),
                    program_finding("docker", "only for --container docker", "sudo apt install docker.io"),
                    {"ollama", inventory.ollama.has_value(), inventory.ollama.value_or("serves a local model").string(),
                     "smith installs its own on the first run with a local model"}};
  for (const local::Inventory::Model& model : inventory.models) {
    found.models.push_back(
        {local::label_of(model.name), model.is_ready,
         model.is_ready ? model.folder.string() : format_bytes(model.download_bytes) + " to download",
         "the first run with --model local/" + model.name + " gets it"});
  }
  found.images = image_findings(setup.container, until);
  for (std::vector<Finding>* section : {&found.walls, &found.programs, &found.models}) {
    for (Finding& finding : *section) {
      if (finding.available) finding.fix.clear();
    }
  }
  return found;
}

std::string section_text(std::string_view heading, const std::vector<Finding>& findings) {
  size_t width = 0;
  for (const Finding& finding : findings) width = std::max(width, finding.name.size());
  std::string text = fmt::format("{}\n", heading);
  for (const Finding& finding : findings) {
    text += fmt::format("  {:<3}  {:<{}}  {}\n", finding.available ? "yes" : "no", finding.name, width,
                        replace_all(finding.detail, "\n", "\n" + std::string(width + 9, ' ')));
    if (!finding.fix.empty()) text += fmt::format("{:{}}to get it: {}\n", "", width + 9, finding.fix);
  }
  return text;
}

std::string diagnosis_text(const Diagnosis& found) {
  const std::string verdict = found.tier
                                  ? fmt::format("The sandbox works, in the {} tier.", schema::name_of(*found.tier))
                                  : "The sandbox does not work: " + found.error.value_or("");
  const auto is_needed = [](const Finding& program) {
    return !program.available && (program.name == "git" || program.name == "rg" || program.name == "ctags");
  };
  const bool is_ready = found.tier == jail::Tier::namespaces && std::ranges::none_of(found.programs, is_needed);
  return printable(fmt::format(
      "{}{}\n\n{}\n{}\n{}\n{}", verdict,
      is_ready ? "\nThat is the stronger of two, and all that is marked `no` below is optional." : "",
      section_text("Walls (the sandbox's layers of protection)", found.walls), section_text("Programs", found.programs),
      section_text("Local models", found.models), section_text("Images (only for SWE-bench)", found.images)));
}

}  // namespace

void add_doctor_command(Flags& smith) {
  const auto options = std::make_shared<sandbox::Options>();
  const auto as_json = std::make_shared<bool>(false);
  Flags flags =
      smith.command("doctor", "Show which protections, programs and models work here, and how to get the rest");
  flags.examples({"smith doctor", "# Does the sandbox work with this Python?", "smith doctor --python .venv"});
  flags.add("--json", *as_json, "Print JSON");
  add_sandbox_flags(flags, *options);
  flags.action([options, as_json](const Deadline& until) -> Result<int> {
    const Diagnosis found = SMITH_TRY(diagnose(*options, until));
    write_to_stdout(*as_json ? to_pretty_text(schema::write(found)) + "\n" : diagnosis_text(found));
    return found.tier ? kExitSolved : kExitFailed;
  });
}

}  // namespace smith::cli
