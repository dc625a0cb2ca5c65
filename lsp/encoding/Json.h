// Json.h - The JSON value type, and its serialization.

#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace mlird {

using Json = nlohmann::json;

/// Returns `json` as text, on one line if `indent` is negative. Replaces bytes
/// that are not UTF-8 by U+FFFD.
inline std::string serializeJson(const Json &json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

} // namespace mlird
