#include "lsp/worker/incremental/PlaceholderDialect.h"

#include "compiler/config/MLIRCompat.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/OpImplementation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

#include <cstdint>
#include <mutex>
#include <string>
#include <utility>

using namespace mlir;

namespace mlird::incremental {
namespace {

constexpr llvm::StringLiteral dialectName = "_mlird";

struct ScopeOp : Op<ScopeOp, OpAsmOpInterface::Trait> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ScopeOp)
  using Op::Op;
  static StringRef getOperationName() { return scopeOpName; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
  static StringRef getDefaultDialect() {
    return getCurrentParseRequest() ? getCurrentParseRequest()->defaultDialect
                                    : "";
  }

  static ParseResult parse(OpAsmParser &parser, OperationState &) {
    Region body;
    if (succeeded(parser.parseRegion(body)) && getCurrentParseRequest() &&
        getCurrentParseRequest()->consumeRegion)
      getCurrentParseRequest()->consumeRegion(body,
                                              parser.getCurrentLocation());
    // Failing ends the parse before MLIR checks for undefined names.
    return failure();
  }
};

struct SlotOp : Op<SlotOp> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SlotOp)
  using Op::Op;
  static StringRef getOperationName() { return slotOpName; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
  static ParseResult parse(OpAsmParser &, OperationState &) {
    return success();
  }
};

template <typename T>
T parseTableEntry(AsmParser &parser, ArrayRef<T> table) {
  size_t index = 0;
  if (parser.parseLess() || parser.parseInteger(index) ||
      parser.parseGreater() || index >= table.size())
    return {};
  return table[index];
}

class PlaceholderDialect final : public Dialect {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PlaceholderDialect)
  static StringRef getDialectNamespace() { return dialectName; }

  explicit PlaceholderDialect(MLIRContext *context)
      : Dialect(dialectName, context, TypeID::get<PlaceholderDialect>()) {
    addOperations<ScopeOp, SlotOp>();
    allowUnknownOperations();
    allowUnknownTypes();
  }

  Type parseType(DialectAsmParser &parser) const override {
    if (!getCurrentParseRequest() || parser.parseKeyword("known"))
      return {};
    return parseTableEntry<Type>(parser, getCurrentParseRequest()->types);
  }

  Attribute parseAttribute(DialectAsmParser &parser, Type type) const override {
    if (!getCurrentParseRequest())
      return {};
    if (succeeded(parser.parseOptionalKeyword("known")))
      return parseTableEntry<Attribute>(parser,
                                        getCurrentParseRequest()->attributes);
    if (parser.parseKeyword("hex"))
      return {};
    return decodeHexLiteral(
        parser,
        parseTableEntry<StringRef>(parser, getCurrentParseRequest()->hexDigits),
        dyn_cast_if_present<ShapedType>(type));
  }

private:
  /// Returns the attribute of `type` that `digits` encode. Returns null without
  /// a diagnostic for all but the simple cases, which leaves the literal to
  /// MLIR's parser.
  Attribute decodeHexLiteral(AsmParser &parser, StringRef digits,
                             ShapedType type) const {
    if (!type || !type.hasStaticShape() ||
        !type.getElementType().isIntOrFloat() ||
        type.getElementTypeBitWidth() % 8 != 0 || digits.size() % 2 != 0)
      return {};
    uint64_t size = type.getNumElements() * (type.getElementTypeBitWidth() / 8);
    if (digits.size() / 2 != size) {
      parser.emitError(parser.getNameLoc())
          << compat::hexSizeMismatchMessage << type;
      return {};
    }
    uint64_t hash = llvm::xxh3_64bits(digits) >> 1;
    std::unique_lock lock(mutex);
    if (Attribute cached = decodedLiterals.lookup({hash, type}))
      return cached;
    lock.unlock();
    std::string bytes;
    if (!llvm::tryGetFromHex(digits, bytes))
      return {};
    auto value = DenseElementsAttr::getFromRawBuffer(
        type, ArrayRef(bytes.data(), bytes.size()));
    lock.lock();
    return decodedLiterals[{hash, type}] = value;
  }

  /// Keyed by the hash of the digits, so that a nearby edit does not decode
  /// them again.
  mutable DenseMap<std::pair<uint64_t, Type>, Attribute> decodedLiterals;
  mutable std::mutex mutex;
};

} // namespace

const ParseRequest *&getCurrentParseRequest() {
  static thread_local const ParseRequest *request = nullptr;
  return request;
}

void loadPlaceholderDialect(MLIRContext &context) {
  context.loadDialect<PlaceholderDialect>();
}

bool isUnknownOp(Operation *op) {
  return op && !op->isRegistered() &&
         (!op->getDialect() || isa<PlaceholderDialect>(op->getDialect()));
}

bool containsUnknownOp(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        return isUnknownOp(inner) ? WalkResult::interrupt()
                                  : WalkResult::advance();
      })
      .wasInterrupted();
}

Type getUnknownType(MLIRContext &context) {
  return OpaqueType::get(StringAttr::get(&context, dialectName), "unknown");
}

} // namespace mlird::incremental
