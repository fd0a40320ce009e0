#pragma once

#include <string_view>

/// Tells what a reply only talks about from what it does.
namespace smith::agent {

/// Whether `code` is someone else's, which the model shows before it acts in the `later` block. `lead` is the prose
/// before `code`. For example: "The caller does:", `result = parse(text)`, "Let me look:", `print(read_file("a.py"))`.
bool is_quoted_before(std::string_view lead, std::string_view code, std::string_view later);

/// Whether the tag of `length` bytes at `at`, such as </think>, is a word of a sentence.
bool is_in_a_sentence(std::string_view text, size_t at, size_t length);

/// Whether the code calls a function that only the model's own code has.
bool calls_a_tool(std::string_view code);

}  // namespace smith::agent
