// SourceLayout.h - The source ranges of each op, region and block of parsed IR.
//
// Every byte of the text belongs to exactly one op header, block label, or
// range of trivia between them.

#pragma once

#include "lsp/syntax/Span.h"

#include "mlir/IR/Operation.h"
#include "llvm/Support/SMLoc.h"

#include <deque>
#include <string>
#include <vector>

namespace mlir {
class AsmParserState;
} // namespace mlir

namespace mlird::rewrite {

struct SourceOp;

struct SourceLine {
  /// The line terminator that precedes the line.
  llvm::StringRef newline;
  llvm::StringRef text;

  bool isBlank() const { return text.ltrim().empty(); }
};

/// The whitespace and comments between two ops, or between an op and its
/// block's boundary.
struct Trivia {
  explicit Trivia(llvm::StringRef text);
  /// Returns true if the trivia contains no line terminator.
  bool isInline() const { return last.newline.empty(); }

  /// The rest of the line on which the trivia starts.
  llvm::StringRef trailing;
  /// The complete lines up to the last blank one, which stay at this position
  /// when the next op moves.
  llvm::SmallVector<SourceLine, 2> detached;
  /// The comment lines directly above the next op.
  llvm::SmallVector<SourceLine, 2> attached;
  /// The text that precedes the next op on its line.
  SourceLine last;
};

struct SourceBlock {
  mlir::Block *block;
  /// Null at the top level.
  const SourceOp *parent = nullptr;
  /// From `^` to `:`; empty for an unlabeled entry block.
  Span label;
  /// From after the label or `{` to the next label or `}`.
  Span body;
  /// Excludes an implicit terminator.
  std::vector<const SourceOp *> ops;

  /// Returns the span of the trivia before op `index`, or after the last op if
  /// `index` is the op count.
  Span getTriviaSpan(size_t index) const;
};

struct SourceRegion {
  unsigned number;
  /// Includes the braces.
  Span span;
  llvm::SmallVector<const SourceBlock *, 1> blocks;
};

struct SourceOp {
  mlir::Operation *op;
  /// From the first result to the last token.
  Span span;
  Span name;
  /// The indentation of the op's first line.
  llvm::StringRef indent;
  const SourceBlock *parent = nullptr;
  size_t index = 0;
  /// In text order. Excludes a region that is implicit, or that is `{}` without
  /// arguments.
  std::vector<SourceRegion> regions;

  const SourceRegion *findRegion(unsigned number) const;
};

/// Maps each op whose results were replaced to the op that it duplicated, or to
/// null.
using ReplacementMap = llvm::DenseMap<const SourceOp *, const SourceOp *>;

template <typename AliasedValue>
struct AliasDefinition {
  /// Includes the sigil.
  std::string name;
  AliasedValue value;
  Offset offset;
};

class SourceLayout {
public:
  /// `state` must come from parsing `parsed` into `top`, followed by
  /// `attachSourceLocations`. `text` is the original source of `parsed`, and
  /// has the same length.
  SourceLayout(llvm::StringRef text, llvm::StringRef parsed, mlir::Block &top,
               const mlir::AsmParserState &state);

  llvm::StringRef getText() const { return sourceText; }
  llvm::StringRef getText(Span span) const {
    return sourceText.slice(span.begin, span.end);
  }
  const SourceBlock &getTopLevelBlock() const { return blocks.front(); }
  /// Returns the source op that `location` originates from, or null.
  const SourceOp *findSourceOp(mlir::Location location) const;
  /// Like `findSourceOp`, but returns the call for an inlined op, and the
  /// owning op for a block argument.
  const SourceOp *findAnchorOp(mlir::Location location) const;
  /// Returns the source block argument that `location` originates from, or
  /// null.
  mlir::BlockArgument findSourceArgument(mlir::Location location) const;
  /// Returns the text of `op` from its name on, split at its regions.
  llvm::SmallVector<llvm::StringRef, 2>
  getHeaderSegments(const SourceOp &op) const;

  std::vector<AliasDefinition<mlir::Type>> typeAliases;
  std::vector<AliasDefinition<mlir::Attribute>> attributeAliases;

private:
  void addOps(SourceBlock &block, const mlir::AsmParserState &state);
  void addRegions(SourceOp &op, const mlir::AsmParserState &state);
  void addRegion(SourceOp &op, mlir::Region &region, Offset from,
                 const mlir::AsmParserState &state);
  Offset getOffset(llvm::SMLoc location) const;
  Span findNextToken(Offset offset) const;
  Offset findLabelEnd(Offset begin) const;

  llvm::StringRef sourceText, parsed;
  std::deque<SourceOp> ops;
  std::deque<SourceBlock> blocks;
  llvm::DenseMap<mlir::Location, const SourceOp *> opsByLocation;
  llvm::DenseMap<mlir::Location, mlir::BlockArgument> argumentsByLocation;
  /// The start offset and line indentation of the last added op. Ops are added
  /// in text order.
  Offset scannedOffset = 0;
  llvm::StringRef lineIndent;
};

} // namespace mlird::rewrite
