// Serialization.h - Serializes the requests that the server sends to a worker.
//
// A request is a struct, declared in a header of this directory, with a `static
// constexpr llvm::StringLiteral name`, a `Result` type, and a `serialize(auto
// &archive)` method that archives its fields. `HoverQuery` is an example.
//
// A query reads a document's incremental IR in the document worker, and must be
// fast. Any other request carries all its input, runs in the task worker, and
// may declare a `Partial` type to stream results. Both are handled by a
// function in lsp/worker (see RequestHandler.h there).

#pragma once

#include "lsp/syntax/Span.h"

#include "llvm/ADT/StringRef.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>

#include <cstdint>
#include <sstream>
#include <string>

namespace mlird::ipc {

template <typename T>
std::string encodeMessage(const T &value) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(value);
  return std::move(bytes).str();
}

/// An input archive that rejects a list or string longer than the entire
/// message, before allocating memory for it.
struct BoundedInputArchive : cereal::BinaryInputArchive {
  explicit BoundedInputArchive(std::istringstream &bytes)
      : BinaryInputArchive(bytes), messageSize(bytes.view().size()) {}
  const size_t messageSize;
};

/// Returns the `T` in `encoded`. Throws if `encoded` is not a valid
/// serialization of `T`.
template <typename T>
T decodeMessage(std::string encoded) {
  std::istringstream bytes(std::move(encoded));
  T value{};
  BoundedInputArchive{bytes}(value);
  return value;
}

/// A serialized request of any type.
struct EncodedRequest {
  template <typename RequestT>
  static EncodedRequest create(const RequestT &request) {
    return {RequestT::name, encodeMessage(request)};
  }
  llvm::StringRef name;
  std::string bytes;
};

} // namespace mlird::ipc

namespace cereal {

/// Validates the size in `tag`. cereal calls this after it reads a size.
inline void epilogue(BinaryInputArchive &archive,
                     const SizeTag<size_type &> &tag) {
  if (tag.size >
      static_cast<mlird::ipc::BoundedInputArchive &>(archive).messageSize)
    throw Exception("container size exceeds the message size");
}

/// Normalizes a `bool`, for which cereal would copy any byte value unchecked.
inline void load(BinaryInputArchive &archive, bool &value) {
  uint8_t byte;
  archive(byte);
  value = byte != 0;
}

} // namespace cereal
