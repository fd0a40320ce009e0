#include "benchmarks/swebench/run.h"

#include <set>

#include "base/text.h"
#include "benchmarks/swebench/official/eval_script.h"

namespace smith::swebench {
namespace {

constexpr int kNotAppliedCode = 42;

/// A failed command may leave part of the patch behind. If all fail, the patch may still turn out to be applied.
constexpr std::string_view kApplyScript = R"(cd /testbed || exit
command -v git >/dev/null || { echo 'the image has no git'; exit 1; }
for way in 'git apply --verbose' 'git apply --verbose --3way' 'git apply --verbose --reject' \
    'patch --batch --forward --fuzz=5 -p1 -i'; do
  [ -z "$tried" ] || { git checkout -q -- .; git clean -qfd; }
  tried=1
  echo "+ $way"
  $way /tmp/patch.diff && exit
done
git apply --check --reverse /tmp/patch.diff 2>/dev/null || exit 42
)";

}  // namespace

Result<PatchAttempts> apply_as_officially(const workspace::Workspace& place, std::string_view patch,
                                          const Deadline& deadline) {
  SMITH_TRY(place.put_file("/tmp/patch.diff", patch, deadline));
  workspace::Ran ran = SMITH_TRY(place.run(std::string(kApplyScript), Seconds(600), deadline));
  if (ran.exit && (ran.exit->ok() || ran.exit->code == kNotAppliedCode)) {
    return PatchAttempts{ran.exit->ok(), std::move(ran.output)};
  }
  return fail(Cause::system, "applying the patch {}: {}", ran.exit ? ran.exit->describe() : "took too long",
              last_bytes(trim(ran.output), 500));
}

Result<workspace::Ran> run_test_script(const workspace::Workspace& place, const Tests& tests, Seconds limit,
                                       const Deadline& deadline) {
  SMITH_TRY(place.put_file("/eval.sh", tests.script, deadline));
  return place.run("/bin/bash /eval.sh", limit, deadline, kMaxSwebenchLogBytes);
}

Result<std::map<std::string, std::string>> activated_variables(const workspace::Workspace& place,
                                                               const Deadline& deadline) {
  // Two lists of variables, with an empty one between them.
  const std::string script =
      fmt::format("exec 2>/dev/null; env -0; printf '\\0'; {{\n{}\n}} >/dev/null; env -0", kActivation);
  const workspace::Ran ran = SMITH_TRY(place.run(script, Seconds(300), deadline));
  const size_t divide = ran.output.find(std::string_view("\0\0", 2));
  if (!ran.exit || divide == std::string::npos) {
    return fail(Cause::system, "cannot enter the image's environment: {}", last_bytes(printable(ran.output), 500));
  }
  const std::string_view output = ran.output;
  const std::vector<std::string_view> first = split(output.substr(0, divide), '\0');
  const std::set<std::string_view> unchanged(first.begin(), first.end());
  std::map<std::string, std::string> variables;
  for (const std::string_view variable : split(output.substr(divide + 2), '\0')) {
    const size_t equals = variable.find('=');
    if (equals == std::string_view::npos || unchanged.contains(variable)) continue;
    variables.emplace(variable.substr(0, equals), variable.substr(equals + 1));
  }
  for (const char* shells_own : {"_", "SHLVL", "PWD", "OLDPWD", "PS1"}) variables.erase(shells_own);
  return variables;
}

}  // namespace smith::swebench
