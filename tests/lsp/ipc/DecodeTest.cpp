// DecodeTest.cpp - Tests the decoding of arbitrary bytes, which a worker with
// corrupted memory may send.

#include "lsp/ipc/Serialization.h"

#include <cstdint>
#include <gtest/gtest.h>
#include <string>
#include <vector>

namespace mlird::ipc {
namespace {

TEST(Decode, RejectsSizeLargerThanMessage) {
  using Strings = std::vector<std::string>;
  std::string huge = encodeMessage(uint64_t(1) << 40);
  EXPECT_THROW(decodeMessage<Strings>(huge), cereal::Exception);
  EXPECT_THROW(decodeMessage<Strings>(encodeMessage(uint64_t(1)) + huge),
               cereal::Exception);
  EXPECT_EQ(decodeMessage<Strings>(encodeMessage(Strings{"a", ""})),
            (Strings{"a", ""}));
}

TEST(Decode, DecodesNonzeroByteAsTrue) {
  EXPECT_EQ(encodeMessage(decodeMessage<bool>("\x8D")), encodeMessage(true));
}

} // namespace
} // namespace mlird::ipc
