#include "lsp/worker/handlers/InlayHints.h"

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/TripCount.h"
#include "lsp/syntax/HeaderLexer.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/worker/handlers/ElidedPrinting.h"
#include "lsp/worker/handlers/RequestHandler.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <string>
#include <tuple>

namespace mlird::worker {

Offset getLoopHintOffset(const syntax::Op &loop) {
  return loop.getRegions().empty()
             ? loop.getSpan().end
             : loop.getRegions().front()->getSpan().begin + 1;
}

namespace {

using ipc::InlayHint;
using Kind = syntax::Token::Kind;

/// Limits the work when an editor requests the hints of an entire file.
constexpr size_t maxOps = 20000;
constexpr size_t maxLabelSize = 60;

std::string removeSpaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

/// Returns the types that appear in the header of `op`, without spaces. A type
/// that contains an alias is truncated at the alias, and ends with `*`.
llvm::SmallVector<std::string>
collectHeaderTypes(incremental::IncrementalDocument &document,
                   const syntax::Op &op) {
  llvm::SmallVector<std::string> types;
  unsigned depth = 0;
  bool followsName = false;
  for (syntax::HeaderLexer lexer(op, op.getNameSpan().end);
       syntax::Token token = lexer.lexToken();) {
    bool isAlias =
        token.is(Kind::Type, Kind::Attribute) && !token.text.contains('.');
    if (depth || (followsName && token.is(Kind::Less))) {
      depth += token.is(Kind::Less) - token.is(Kind::Greater);
      if (!types.back().ends_with('*'))
        types.back() += isAlias ? "*" : token.text.take_front(200);
    } else if (token.is(Kind::Word, Kind::Type)) {
      mlir::Type aliasedType =
          isAlias ? document.lookupTypeAlias(token.span.begin, token.text)
                  : nullptr;
      types.push_back(aliasedType ? removeSpaces(printElided(aliasedType))
                                  : token.text.str());
    }
    followsName = !depth && token.is(Kind::Word, Kind::Type);
  }
  return types;
}

struct ResultTypeHints final : InlayHintProvider {
  void addHints(incremental::IncrementalDocument &document,
                const syntax::Op &syntaxOp, mlir::Operation *op,
                std::vector<InlayHint> &hints) const override {
    // A long constant ends with its type.
    if (!op->getNumResults() || (op->hasTrait<mlir::OpTrait::ConstantLike>() &&
                                 syntaxOp.getSpan().size() > 200))
      return;
    llvm::SmallVector<std::string> headerTypes =
        collectHeaderTypes(document, syntaxOp);
    auto isInHeader = [&](mlir::Type type) {
      std::string compactType = removeSpaces(printElided(type));
      return isa<mlir::FunctionType>(type) ||
             llvm::any_of(headerTypes, [&](llvm::StringRef candidate) {
               return candidate.consume_back("*")
                          ? compactType.starts_with(candidate.rtrim(','))
                          : compactType == candidate;
             });
    };

    mlir::TypeRange types = op->getResultTypes();
    syntax::Lexer lexer(
        document.getSyntax().getText(),
        {syntaxOp.getSpan().begin, syntaxOp.getNameSpan().begin});
    for (syntax::Token name = lexer.lexToken(); name.is(Kind::Value);
         name = lexer.lexToken()) {
      Offset end = name.span.end;
      size_t count = 1;
      if (lexer.lexToken().is(Kind::Colon)) {
        syntax::Token number = lexer.lexToken();
        number.text.getAsInteger(10, count);
        end = number.span.end;
        lexer.lexToken();
      }
      mlir::TypeRange groupTypes = types.take_front(count);
      types = types.drop_front(groupTypes.size());
      if (llvm::all_of(groupTypes, isInHeader) ||
          !document.findValueAt(name.span.begin))
        continue;
      std::string label = llvm::join(
          llvm::map_range(groupTypes,
                          [](mlir::Type type) { return printElided(type); }),
          ", ");
      if (label.size() <= maxLabelSize)
        hints.push_back({end, ": " + label, true});
      else
        hints.push_back(
            {end, ": " + label.substr(0, maxLabelSize) + "…", true, label});
    }
  }
};
MLIRD_REGISTER(InlayHintProvider, ResultTypeHints);

struct TripCountHints final : InlayHintProvider {
  void addHints(incremental::IncrementalDocument &document,
                const syntax::Op &syntaxOp, mlir::Operation *op,
                std::vector<InlayHint> &hints) const override {
    if (!isLoop(op) || !document.isFunctionValid(op))
      return;
    TripCount bounds = getTripCountBounds(op);
    // A larger bound only reflects the bit width of an integer type.
    if (!bounds.max || (!bounds.getExact() && *bounds.max >= (1u << 30)))
      return;
    hints.push_back({getLoopHintOffset(syntaxOp),
                     (bounds.getExact() ? "" : "at most ") +
                         std::to_string(*bounds.max) +
                         (*bounds.max == 1 ? " iteration" : " iterations")});
  }
};
MLIRD_REGISTER(InlayHintProvider, TripCountHints);

/// Returns the ops of `block` that overlap `span`.
llvm::ArrayRef<const syntax::Op *> getOverlappingOps(const syntax::Block &block,
                                                     Span span) {
  llvm::ArrayRef ops =
      block.getOps().take_front(block.countOpsBefore(span.end + 1));
  return ops.drop_front(std::max<size_t>(block.countOpsBefore(span.begin), 1) -
                        1);
}

std::vector<InlayHint>
computeInlayHints(const ipc::InlayHintQuery &query,
                  incremental::IncrementalDocument &document) {
  std::vector<llvm::ArrayRef<const syntax::Op *>> stack;
  llvm::ArrayRef chunks = document.getSyntax().getChunks();
  auto end = llvm::partition_point(chunks, [&](const syntax::Chunk *chunk) {
    return chunk->getSpan().begin <= query.span.end;
  });
  while (end != chunks.begin() && (*--end)->getSpan().end >= query.span.begin)
    stack.push_back(getOverlappingOps((*end)->getBody(), query.span));

  std::vector<InlayHint> hints;
  for (size_t visitedCount = 0; !stack.empty() && visitedCount < maxOps;) {
    if (stack.back().empty()) {
      stack.pop_back();
      continue;
    }
    const syntax::Op &syntaxOp = *stack.back().consume_front();
    ++visitedCount;
    if (mlir::Operation *op = document.findOperation(syntaxOp))
      for (const InlayHintProvider *provider :
           Registry<InlayHintProvider>::getAll())
        provider->addHints(document, syntaxOp, op, hints);
    for (const syntax::Region *region : llvm::reverse(syntaxOp.getRegions()))
      for (const syntax::Block *block : llvm::reverse(region->getBlocks()))
        if (llvm::ArrayRef ops = getOverlappingOps(*block, query.span);
            !ops.empty() && ops.back()->getSpan().end >= query.span.begin)
          stack.push_back(ops);
  }
  std::erase_if(hints, [&](const InlayHint &hint) {
    return !query.span.containsInclusive(hint.offset);
  });
  llvm::sort(hints, [](const InlayHint &a, const InlayHint &b) {
    return std::tie(a.offset, a.label) < std::tie(b.offset, b.label);
  });
  return hints;
}
MLIRD_REGISTER_HANDLER(computeInlayHints);

} // namespace
} // namespace mlird::worker
