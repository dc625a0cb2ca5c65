#include "lsp/protocol/ParamDecoder.h"

#include <algorithm>

namespace mlird::protocol {

Json *ParamDecoder::findMember(const char *key) {
  auto member = json.find(key);
  return member == json.end() || member->is_null() ? nullptr : &*member;
}

std::string ParamDecoder::formatPath() const {
  if (!parent)
    return name;
  return parent->formatPath() +
         (name ? "." + std::string(name)
               : "[" + std::to_string(elementIndex) + "]");
}

void ParamDecoder::reportError(llvm::StringRef requirement) {
  if (errorMessage.empty())
    errorMessage = "'" + formatPath() + "' " + requirement.str();
}

void ParamDecoder::decodeValue(bool &value) {
  if (!json.is_boolean())
    return reportError("must be a boolean");
  value = json.get<bool>();
}

void ParamDecoder::decodeValue(int64_t &value) {
  if (!json.is_number())
    return reportError("must be a number");
  // JavaScript clients send Number.MAX_VALUE for the end of a line.
  constexpr double maxMagnitude = 0x1p62;
  value =
      json.is_number_float()
          ? int64_t(std::clamp(json.get<double>(), -maxMagnitude, maxMagnitude))
          : json.get<int64_t>();
}

void ParamDecoder::decodeValue(std::string &value) {
  if (!json.is_string())
    return reportError("must be a string");
  value = std::move(json.get_ref<std::string &>());
}

} // namespace mlird::protocol
