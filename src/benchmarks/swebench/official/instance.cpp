#include "benchmarks/swebench/official/instance.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "benchmarks/swebench/official/eval_script.h"
#include "benchmarks/swebench/official/network.h"
#include "benchmarks/swebench/official/projects.h"
#include "schema/codec.h"

namespace smith::swebench {
namespace {

struct InstanceRow {
  std::string instance_id;
  std::string problem_statement;
  std::string repo;
  std::string version;
  std::string base_commit;
  std::string patch;
  std::string test_patch;
  std::string hints_text;
  std::string image;
  std::string docker_image;
  std::string eval_script;
  std::string log_parser;
  std::string eval_type;

  static constexpr auto fields() {
    using Row = InstanceRow;
    using schema::optional;
    return std::tuple{schema::required("instance_id", &Row::instance_id),
                      schema::required("problem_statement", &Row::problem_statement),
                      optional("repo", &Row::repo),
                      optional("version", &Row::version),
                      optional("base_commit", &Row::base_commit),
                      optional("patch", &Row::patch),
                      optional("test_patch", &Row::test_patch),
                      optional("hints_text", &Row::hints_text),
                      optional("image", &Row::image),
                      optional("docker_image", &Row::docker_image),
                      optional("eval_script", &Row::eval_script),
                      optional("log_parser", &Row::log_parser),
                      optional("eval_type", &Row::eval_type)};
  }
};

bool is_safe_id(std::string_view id) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("_-.+", {&c, 1});
  };
  return !id.empty() && id.size() <= 200 && !id.starts_with('.') && std::ranges::all_of(id, is_plain);
}

Result<std::vector<std::string>> read_test_list(const Json& row, std::string_view field, bool is_required) {
  using Ids = std::vector<std::string>;
  const Json& list = member(row, field);
  if (list.is_null()) {
    if (!is_required) return Ids();
    return fail(Cause::input, "{}: missing; expected an array of test ids, or a string that holds one", field);
  }
  return (list.is_string() ? schema::parse<Ids>(list.get_ref<const std::string&>()) : schema::read<Ids>(list))
      .context(field);
}

/// "django__django-11099" is of django/django.
std::string repo_of(const InstanceRow& row) {
  if (!row.repo.empty()) return row.repo;
  return replace_all(row.instance_id.substr(0, row.instance_id.rfind('-')), "__", "/");
}

std::string image_of(const InstanceRow& row) {
  if (!row.docker_image.empty()) return row.docker_image;
  if (!row.image.empty()) return row.image;
  // A registry allows no two underscores in a row.
  return fmt::format("swebench/sweb.eval.x86_64.{}:latest", replace_all(to_lower(row.instance_id), "__", "_1776_"));
}

Result<Parser> parser_of(const InstanceRow& row, const Project* project) {
  if (!row.log_parser.empty()) {
    if (const std::optional<Parser> parser = find_parser(row.log_parser)) return *parser;
    return fail(Cause::input, "log_parser: \"{}\" is unknown; only those of SWE-bench's Python projects are supported",
                first_bytes(row.log_parser, 80));
  }
  if (project != nullptr) return project->parser;
  if (contains(row.eval_script, "runtests.py") || contains(row.eval_script, "-m unittest")) return Parser::django;
  return contains(row.eval_script, "bin/test ") ? Parser::sympy : Parser::pytest;
}

Result<std::string> script_of(const InstanceRow& row, const Project* project) {
  if (contains(row.eval_script, {"\0", 1})) return fail(Cause::input, "eval_script: holds a NUL byte");
  if (!trim(row.eval_script).empty()) return row.eval_script;
  if (project == nullptr) {
    return fail(Cause::input, "eval_script: missing, and none can be derived for the repo \"{}\"",
                first_bytes(repo_of(row), 80));
  }
  for (const auto& [field, value] : {std::pair{"test_patch", &row.test_patch}, std::pair{"version", &row.version},
                                     std::pair{"base_commit", &row.base_commit}}) {
    if (value->empty()) return fail(Cause::input, "{}: missing; it is needed where there is no eval_script", field);
  }
  if (!is_commit_id(row.base_commit)) return fail(Cause::input, "base_commit: expected a commit's hexadecimal id");
  return derive_script(recipe_for(*project, row.version, row.instance_id), row.base_commit, row.test_patch);
}

Result<Instance> read_any_instance(const Json& json, bool needs_lists) {
  const InstanceRow row = SMITH_TRY(schema::read<InstanceRow>(json));
  if (!is_safe_id(row.instance_id)) {
    return fail(Cause::input,
                "instance_id: expected up to 200 letters, digits and _-.+ with no dot first, found \"{}\"",
                first_bytes(row.instance_id, 80));
  }
  if (trim(row.problem_statement).empty()) return fail(Cause::input, "problem_statement: is empty");
  if (!row.eval_type.empty() && row.eval_type != "pass_and_fail") {
    return fail(Cause::input, "eval_type: only pass_and_fail is supported, found \"{}\"",
                first_bytes(row.eval_type, 80));
  }
  const Project* project = find_project(repo_of(row));
  Instance instance{.issue = {row.instance_id, row.problem_statement, image_of(row)},
                    .hints = row.hints_text,
                    .gold_patch = row.patch};
  Tests& tests = instance.tests;
  tests.fail_to_pass = SMITH_TRY(read_test_list(json, "FAIL_TO_PASS", needs_lists));
  tests.pass_to_pass = SMITH_TRY(read_test_list(json, "PASS_TO_PASS", needs_lists));
  if (needs_lists && !tests.has_lists()) {
    return fail(Cause::input, "FAIL_TO_PASS: is empty, as is PASS_TO_PASS, so any patch would pass");
  }
  tests.parser = SMITH_TRY(parser_of(row, project));
  const std::string script = SMITH_TRY(script_of(row, project));
  tests.script = runnable_script(script);
  instance.needs_network = network_need(repo_of(row), tests);
  return instance;
}

}  // namespace

Result<Instance> read_instance(const Json& row) { return read_any_instance(row, true); }

Result<Instance> read_task_file(const Json& file) { return read_any_instance(file, false); }

}  // namespace smith::swebench
