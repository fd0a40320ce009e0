#pragma once

#include <string>

#include "schema/json.h"

/// JSON schemas and values as a manual for Python shows them. They come from a server, and are untrusted.
namespace smith::mcp {

/// What `schema` refers to with `$ref`, within `document`. Without such a reference it is `schema` itself.
const Json& resolve_reference(const Json& document, const Json& schema);

/// Such as `list[str]`, `"a"|"b"` or `dict{"name":str,"age"?:int}`. Parts that are deeply nested, or too many, are
/// left out. It is empty if the schema names no type.
std::string python_type(const Json& document, const Json& schema);

/// A short value as Python writes it. Any other is `None`.
std::string python_literal(const Json& value);

}  // namespace smith::mcp
