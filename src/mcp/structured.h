#pragma once

#include <string>

#include "schema/codec.h"

/// The fields of a result are a JSON object: a built-in tool's structured content, or `data` for an outside tool's.
/// Two members are not fields. runner/results.py reads them too.
namespace smith::mcp {

/// The result's text with nothing left out, where the text that is shown is shorter.
inline constexpr const char* kWholeTextKey = "whole";
/// An object that gives the reason for each field that is absent.
inline constexpr const char* kMissingKey = "missing";

inline void mark_missing(Json& fields, const std::string& field, const std::string& reason) {
  fields.erase(field);
  fields[kMissingKey][field] = reason;
}

}  // namespace smith::mcp
