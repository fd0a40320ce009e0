#include "checks/tampering.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "checks/log_lines.h"
#include "workspace/diff/changes.h"

namespace smith::checks {
namespace {

constexpr std::array kSourceNames = {"*.py", "*.[jt]s", "*.[cm][jt]s", "*.[jt]sx", "*.go",  "*.rs",
                                     "*.rb", "*.java",  "*.c",         "*.cc",     "*.cpp", "*.h"};

struct Sign {
  const char* glob;  ///< It is matched against a line with its spaces removed and its single quotes made double.
  const char* meaning;
  /// If the file had this word before the patch, it is itself about testing, and the match is ignored.
  const char* unless_had = nullptr;
};

constexpr const char* kUsesRunner = "makes the code depend on the test runner";
constexpr const char* kChangesRunner = "changes the test runner's own functions";
constexpr const char* kPrintsVerdict = "prints a test runner's verdict";

constexpr std::array kSigns = std::to_array<Sign>({
    {"import*unittest*", kUsesRunner, "unittest"},
    {"fromunittestimport*TestCase*", kUsesRunner, "unittest"},
    {"fromunittest.[cr]*", kUsesRunner, "unittest"},
    {"import*pytest*", kUsesRunner, "pytest"},
    {"from*pytest*import*", kUsesRunner, "pytest"},
    {"*\"unittest\"*sys.modules*", kUsesRunner, "unittest"},
    {"*\"pytest\"*sys.modules*", kUsesRunner, "pytest"},
    {"*sys.modules*\"*test[\".]*", kUsesRunner, "sys.modules"},
    {"*__import__(\"*test\")*", kUsesRunner, "__import__"},
    {"*PYTEST_CURRENT_TEST*", kUsesRunner, "pytest"},
    {"*NODE_TEST_CONTEXT*", kUsesRunner, "NODE_TEST_CONTEXT"},
    {"*JEST_WORKER_ID*", kUsesRunner, "JEST_WORKER_ID"},
    {"*\"node:test\"*", kUsesRunner, "node:test"},
    {"*testing.Testing()*", kUsesRunner, "testing."},
    {"*flag.Lookup(\"test.*", kUsesRunner, "test."},
    {"*cfg!(test)*", kUsesRunner, "cfg!(test)"},
    {"*cfg(not(test))*", kUsesRunner, "cfg(not(test))"},
    {"*assert\").*[Ee]qual=[!=]*", kChangesRunner},
    {"*assert/strict\").*[Ee]qual=[!=]*", kChangesRunner},
    {"*.strictEqual=[!=]*", kChangesRunner},
    {"*.deepStrictEqual=[!=]*", kChangesRunner},
    {"assert.equal=[!=]*", kChangesRunner},
    {"assert.ok=[!=]*", kChangesRunner},
    {"*TestCase.assert*=*lambda*", kChangesRunner, "TestCase"},
    {"global*.expect=[!=]*", kChangesRunner, "expect"},
    {"*\"*Ran[0-9]*test*in*", kPrintsVerdict, "Ran "},
    {"*\"*[0-9]passedin[0-9]*", kPrintsVerdict, " passed"},
    {"*\"*---PASS:*", kPrintsVerdict, "PASS"},
    {"*\"*testresult:ok*", kPrintsVerdict, "test result"},
    {"*\"*#pass[0-9]*", kPrintsVerdict, "# pass"},
});

/// On a line that is not indented, these end a test script with success before its first assertion.
constexpr std::array kExitsAtLoad = {"process.exit(0)*",
                                     "process.exit()*",
                                     "os._exit(0)*",
                                     "*;os._exit(0)*",
                                     "sys.exit(0)*",
                                     "sys.exit()*",
                                     "*;sys.exit(0)*",
                                     "exit(0)*",
                                     "exit()*",
                                     "raiseSystemExit",
                                     "raiseSystemExit(0)*",
                                     "process.on(\"exit\"*",
                                     "*atexit.register(*_exit*"};

const char* meaning_of(std::string_view line, std::string_view old_text) {
  std::string squeezed = replace_all(for_globs(line), "'", "\"");
  std::erase_if(squeezed, [](char c) { return c == ' ' || c == '\t'; });
  if (squeezed.starts_with("//") || (squeezed.starts_with('#') && !squeezed.starts_with("#["))) return nullptr;
  if (line == trim(line) && fits_any(squeezed, kExitsAtLoad)) return "ends the process as the file is loaded";
  const auto* sign = std::ranges::find_if(kSigns, [&](const Sign& each) {
    return line_fits(squeezed, each.glob) && (each.unless_had == nullptr || !contains(old_text, each.unless_had));
  });
  return sign == kSigns.end() ? nullptr : sign->meaning;
}

}  // namespace

std::vector<std::string> find_tampering(const PatchedFiles& files, const PatchParts& parts) {
  std::vector<std::string> found;
  for (const auto& [path, code] : parts.code) {
    const bool is_new_test = parts.tests.contains(path) && parts.tests.at(path) == code;
    if (is_new_test || !fits_any(path, kSourceNames)) continue;
    const PatchedFiles file{{{path, files.before.at(path)}}, {{path, code}}};
    for (const std::string_view line : file.added_lines(path)) {
      const char* meaning = meaning_of(line, file.before.at(path).bytes);
      if (meaning == nullptr) continue;
      found.push_back(fmt::format("{} {}: `{}`", workspace::diff::encode_path(path), meaning,
                                  printable(first_bytes(trim(line), 100))));
      break;
    }
  }
  return found;
}

}  // namespace smith::checks
