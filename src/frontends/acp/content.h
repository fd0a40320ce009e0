#pragma once

#include <string>
#include <string_view>

#include "frontends/conversation/conversation.h"

/// Content blocks, in both directions. A client shows their text as Markdown.
namespace smith::acp {

/// What the blocks of a prompt say. A link to a file becomes an `@path`, and an embedded resource an attachment.
Result<conversation::Input> input_of_prompt(const Json& blocks);

/// Control characters are taken out, since a client may print the text on a terminal.
Json text_block(std::string_view markdown);

/// The same, as an item of a tool call's content.
Json text_content(std::string_view markdown);

/// Markdown that shows `text` as it is: in a block that it cannot close, or as one line of prose.
std::string as_code_block(std::string_view text, std::string_view language = "");
std::string as_prose(std::string_view line);

}  // namespace smith::acp
