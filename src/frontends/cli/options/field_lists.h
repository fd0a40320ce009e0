#pragma once

#include <string>

namespace smith::cli {

/// The fields of the settings files and of the journal's events, each with its default and its description.
/// `smith __fields` prints this, and scripts/update-docs writes the manual's tables from it.
std::string field_lists_as_json();

}  // namespace smith::cli
