#pragma once

#include <string>
#include <string_view>

/// How users name a local model: `local` for the best that can be had, `local/NAME` or `local/PATH`.
namespace smith::local {

inline constexpr std::string_view kBestLabel = "local";
inline constexpr std::string_view kLabelPrefix = "local/";

inline bool is_label(std::string_view model) { return model == kBestLabel || model.starts_with(kLabelPrefix); }

/// The NAME or PATH, as `ModelRequest::model` takes it.
inline std::string name_in(std::string_view label) {
  return std::string(label.starts_with(kLabelPrefix) ? label.substr(kLabelPrefix.size()) : "");
}

inline std::string label_of(std::string_view name) { return std::string(kLabelPrefix).append(name); }

}  // namespace smith::local
