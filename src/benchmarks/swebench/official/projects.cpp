#include "benchmarks/swebench/official/projects.h"

#include <algorithm>
#include <array>

namespace smith::swebench {
namespace {

constexpr std::string_view kEditableInstall = "python -m pip install -e .";

constexpr std::array kProjects = {
    Project{"astropy/astropy", "astropy", Parser::pytest_v2, "python -m pip install -e .[test] --verbose"},
    Project{"django/django", "django", Parser::django, kEditableInstall,
            "./tests/runtests.py --verbosity 2 --settings=test_sqlite --parallel 1"},
    Project{"marshmallow-code/marshmallow", "marshmallow", Parser::pytest, "python -m pip install -e '.[dev]'"},
    Project{"matplotlib/matplotlib", "matplotlib", Parser::matplotlib},
    Project{"mwaskom/seaborn", "seaborn", Parser::seaborn, "python -m pip install -e .[dev]", "pytest --no-header -rA"},
    Project{"pallets/flask", "flask", Parser::pytest},
    Project{"psf/requests", "requests", Parser::pytest_options, "python -m pip install ."},
    Project{"pvlib/pvlib-python", "pvlib", Parser::pytest, "python -m pip install -e .[all]"},
    Project{"pydata/xarray", "xarray", Parser::pytest},
    Project{"pydicom/pydicom", "pydicom", Parser::pytest_options},
    Project{"pylint-dev/astroid", "astroid", Parser::pytest},
    Project{"pylint-dev/pylint", "pylint", Parser::pytest_options},
    Project{"pytest-dev/pytest", "pytest", Parser::pytest},
    Project{"pyvista/pyvista", "pyvista", Parser::pytest},
    Project{"scikit-learn/scikit-learn", "scikit", Parser::pytest_v2,
            "python -m pip install -v --no-use-pep517 --no-build-isolation -e ."},
    Project{"sphinx-doc/sphinx", "sphinx", Parser::pytest_v2, "python -m pip install -e .[test]",
            "tox --current-env -epy39 -v --"},
    Project{"sqlfluff/sqlfluff", "sqlfluff", Parser::pytest},
    Project{"sympy/sympy", "sympy", Parser::sympy, kEditableInstall,
            "PYTHONWARNINGS='ignore::UserWarning,ignore::SyntaxWarning' bin/test -C --verbose"},
};

void adapt_to_django(std::string_view version, Recipe& recipe) {
  recipe.names_modules = true;
  if (version.starts_with("1.") || version.starts_with("2.")) {
    recipe.install = "python setup.py install";
    recipe.locale = {"export LANG=en_US.UTF-8", "export LC_ALL=en_US.UTF-8", "export PYTHONIOENCODING=utf8",
                     "export LANGUAGE=en_US:en"};
  } else if (version.starts_with("3.")) {
    recipe.locale = {"sed -i '/en_US.UTF-8/s/^# //g' /etc/locale.gen && locale-gen", "export LANG=en_US.UTF-8",
                     "export LANGUAGE=en_US:en", "export LC_ALL=en_US.UTF-8"};
  }
}

}  // namespace

const Project* find_project(std::string_view repo) {
  const auto found = std::ranges::find(kProjects, repo, &Project::repo);
  return found == kProjects.end() ? nullptr : &*found;
}

std::optional<Parser> find_parser(std::string_view name) {
  constexpr std::string_view kPrefix = "parse_log_";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  name.remove_prefix(kPrefix.size());
  if (name == "pytest_options") return Parser::pytest_options;
  if (name == "pytest_v2") return Parser::pytest_v2;
  const auto found = std::ranges::find(kProjects, name, &Project::parser_alias);
  return found == kProjects.end() ? std::nullopt : std::optional(found->parser);
}

Recipe recipe_for(const Project& project, std::string_view version, std::string_view instance_id) {
  Recipe recipe{.install = project.install, .test = std::string(project.test)};
  if (project.repo == "django/django") adapt_to_django(version, recipe);
  if (project.repo == "astropy/astropy" && version == "1.3")
    recipe.test += " -vv -o console_output_style=classic --tb=no";
  // The data set's publishers added these commands to repair two images.
  if (instance_id == "astropy__astropy-8707") recipe.before_tests = "python -m pip install -q 'pytest<7.2'";
  if (instance_id == "astropy__astropy-8872") recipe.before_tests = "export SETUPTOOLS_USE_DISTUTILS=stdlib";
  return recipe;
}

}  // namespace smith::swebench
