// ParamDecoder.h - Decodes the JSON parameters of a message into a struct.
//
// A struct lists its members in `void decodeMembers(ParamDecoder &)`. Unknown
// members are ignored, and a null member counts as absent. Strings are moved
// out of the JSON value, so a document's text is not copied.

#pragma once

#include "lsp/encoding/Json.h"

#include "llvm/Support/Error.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlird::protocol {

class ParamDecoder {
public:
  /// Decodes `json` as a `Params`. Returns an error that names the first
  /// malformed member, by its path from `rootName`.
  template <typename Params>
  static llvm::Expected<Params> decodeParams(Json &json,
                                             const char *rootName = "params") {
    Params params;
    std::string errorMessage;
    ParamDecoder(json, nullptr, rootName, 0, errorMessage).decodeValue(params);
    if (!errorMessage.empty())
      return llvm::createStringError(errorMessage);
    return params;
  }

  /// Decodes the member `key` into `value`. Reports an error if it is absent.
  template <typename T>
  void decodeRequired(const char *key, T &value) {
    if (Json *member = findMember(key))
      ParamDecoder(*member, this, key, 0, errorMessage).decodeValue(value);
    else
      ParamDecoder(json, this, key, 0, errorMessage).reportError("is required");
  }

  /// Decodes the member `key` into `value`, which is unchanged if it is absent.
  template <typename T>
  void decodeOptional(const char *key, T &value) {
    if (Json *member = findMember(key))
      ParamDecoder(*member, this, key, 0, errorMessage).decodeValue(value);
  }

  /// Returns the current object. Decoded members have been moved out of it.
  const Json &getObject() const { return json; }

  /// Records that the current value violates `requirement`, unless an error is
  /// already recorded.
  void reportError(llvm::StringRef requirement);

private:
  ParamDecoder(Json &json, const ParamDecoder *parent, const char *name,
               size_t elementIndex, std::string &errorMessage)
      : json(json), parent(parent), name(name), elementIndex(elementIndex),
        errorMessage(errorMessage) {}

  Json *findMember(const char *key);
  std::string formatPath() const;

  void decodeValue(Json &value) { value = std::move(json); }
  void decodeValue(bool &value);
  void decodeValue(int64_t &value);
  void decodeValue(std::string &value);

  template <typename T>
  void decodeValue(std::optional<T> &value) {
    decodeValue(value.emplace(T()));
  }

  // Lua clients cannot distinguish an empty array from an empty object, so
  // either is accepted for the other.
  template <typename T>
  void decodeValue(std::vector<T> &values) {
    if (!json.is_array() && !json.empty())
      return reportError("must be an array");
    values.resize(json.size());
    for (size_t i = 0; i < values.size() && errorMessage.empty(); ++i)
      ParamDecoder(json[i], this, nullptr, i, errorMessage)
          .decodeValue(values[i]);
  }

  template <typename T>
  void decodeValue(T &value) {
    if (!json.is_object() && !json.empty())
      return reportError("must be an object");
    value.decodeMembers(*this);
  }

  Json &json;
  const ParamDecoder *parent;
  /// The key in the parent object; null for an array element.
  const char *name;
  size_t elementIndex;
  std::string &errorMessage;
};

} // namespace mlird::protocol
