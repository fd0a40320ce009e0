#pragma once

#include "workspace/view/survey.h"

/// Git may store a file in another form than the work tree has: by a filter, or with other line endings, another
/// encoding or a collapsed `$Id$`.
namespace smith::workspace {

/// Gives each stand-in for .git the attributes and the line-ending settings that the user keeps outside the work tree,
/// so that git converts files in a workspace as it does for them.
Result<> add_conversion_settings(Survey& survey, const Deadline& deadline);

/// Whether the stand-ins, or the `attribute_files` of `tree`, may ask for a conversion.
bool may_convert(const Survey& survey, const fs::path& tree, const std::vector<std::string>& attribute_files);

}  // namespace smith::workspace
