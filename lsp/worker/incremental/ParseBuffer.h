// ParseBuffer.h - A synthesized input buffer for MLIR's parser, and its offset
// map.
//
// An op's location refers to its buffer and a position in it, never to a
// document offset, so edits elsewhere do not invalidate it.

#pragma once

#include "lsp/syntax/Span.h"
#include "lsp/syntax/TextBuffer.h"
#include "lsp/worker/incremental/ParseUnit.h"
#include "lsp/worker/incremental/PlaceholderDialect.h"

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace mlird::incremental {

struct UnitLocation {
  ParseUnit *unit;
  UnitOffset offset;
};

struct ParseBuffer {
  struct Segment {
    uint32_t begin;
    /// The number of bytes copied from the document; the rest of the segment is
    /// synthesized.
    uint32_t size;
    UnitLocation unitLocation;
  };
  mlir::StringAttr name;
  /// The number of lines that MLIR parses before the buffer's own text.
  uint32_t preambleLineCount = 0;
  std::vector<uint32_t> lineStarts;
  std::vector<Segment> segments;

  std::optional<uint32_t> findBufferOffset(mlir::Location location) const;
  const Segment &getSegmentAt(uint32_t offset) const;
  UnitLocation mapToUnitLocation(uint32_t offset) const;
  mlir::Location getLocation(uint32_t offset) const;
  mlir::Location getLocation(UnitLocation unitLocation) const;
};

/// The live buffers of a chunk. Buffer names are reused, since locations are
/// never freed.
class ParseBufferPool {
public:
  std::shared_ptr<ParseBuffer> acquireBuffer(mlir::MLIRContext &context);
  /// Returns the unit and offset of `location`. The location of a placeholder
  /// op maps to its unit's op name.
  std::optional<UnitLocation> mapToUnitLocation(mlir::Location location) const;
  /// Returns the unit that is or contains `op`, or null.
  ParseUnit *findOwningUnit(mlir::Operation *op) const;

private:
  std::deque<ParseBuffer> buffers;
  llvm::DenseMap<mlir::StringAttr, ParseBuffer *> buffersByName;
  std::vector<ParseBuffer *> freeBuffers;
};

mlir::Location getPlaceholderLocation(ParseUnit &unit,
                                      mlir::MLIRContext &context);

/// A name in a buffer that may be defined outside the buffer.
struct ExternalReference {
  enum class Kind : uint8_t {
    ParsedAlias,
    /// `loc(#alias)`, which may precede the alias definition.
    LocationAlias,
    Symbol,
    Block,
    Dialect
  };
  Kind kind;
  /// Includes the sigil for aliases and blocks.
  llvm::StringRef name;
  UnitLocation unitLocation;
};

/// Assembles the text of a `ParseBuffer`.
class ParseBufferBuilder {
public:
  /// If `preserveHexLiterals` is set, large hex literals are passed to MLIR
  /// unmodified.
  ParseBufferBuilder(const syntax::TextBuffer &source,
                     std::shared_ptr<ParseBuffer> buffer,
                     bool preserveHexLiterals);

  void appendUnit(ParseUnit &unit);
  /// Appends the text of `unit` up to `end`, with a slot op in place of each
  /// block's ops.
  void appendUnitWithoutBody(ParseUnit &unit, Offset end = UINT32_MAX);
  void appendSyntheticText(const llvm::Twine &extra) { text += extra.str(); }

  const std::shared_ptr<ParseBuffer> buffer;
  std::string text;
  std::vector<ExternalReference> references;
  llvm::SmallVector<llvm::StringRef> hexDigits;
  /// The identifiers that may cause MLIR's parser to load a dialect.
  llvm::SmallDenseSet<llvm::StringRef> dialectPrefixes;
  bool hasLocations = false;

private:
  void appendSourceRange(Span span, UnitLocation unitLocation);
  /// Adds the identifier at the end of `before` to `dialectPrefixes`.
  void addDialectPrefix(llvm::StringRef before);

  const syntax::TextBuffer &source;
  const bool preserveHexLiterals;
  /// Owns the text that `references` and `hexDigits` point into.
  std::deque<std::string> sourceCopies;
};

} // namespace mlird::incremental
