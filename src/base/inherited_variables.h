#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

/// Chooses the environment of a program that we start, so that it does not get secrets such as a provider's key.
namespace smith {

/// Those of our variables, as NAME=value, that start with one of `prefixes`.
std::vector<std::string> inherited_variables(std::initializer_list<std::string_view> prefixes);

/// The variables that Python and pip need to install a package: paths, pip's settings, certificates and proxies.
std::vector<std::string> variables_for_pip();

}  // namespace smith
