// SyntaxTree.h - A dialect-independent syntax tree of ops, regions and names.
//
// Each node stores its offset relative to its parent, so an edit updates only
// nearby nodes. Threads may share a tree that is not being edited.

#pragma once

#include "lsp/syntax/Span.h"
#include "lsp/syntax/TextBuffer.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/TinyPtrVector.h"

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

namespace mlird::syntax {

class Chunk;
class DefinitionTable;
class Op;
class Region;

struct Name {
  enum class Kind : uint8_t { Value, Block, Symbol, Attribute, Type };
  enum class Role : uint8_t {
    Use,
    /// A value on the left of an op's `=`.
    Result,
    /// A value that an op's header or a block's label binds.
    Argument,
    /// A block label, the symbol that an op defines, or an alias name.
    Definition
  };
  /// Includes the sigil, but not `#1` or `:2`. `#` and `!` names include
  /// dialect names such as `!llvm.ptr`. For `sym_name = "f"` in generic form,
  /// this is the string literal.
  Span span;
  Kind kind;
  Role role;
  /// The N of a use `%r#N` (default 0) or of a result `%r:N` (default 1).
  uint32_t number;

  bool operator==(const Name &) const = default;
};

/// A Bloom filter of names, which lets a search skip most ops without lexing
/// them.
class NameFilter {
public:
  NameFilter() = default;
  /// Creates a filter that contains `name`, including its sigil. Quotes are
  /// ignored.
  explicit NameFilter(llvm::StringRef name);
  void add(NameFilter other) { bits |= other.bits; }
  bool mayContain(NameFilter other) const {
    return (bits & other.bits) == other.bits;
  }

private:
  uint64_t bits = 0;
};

/// The state that all nodes of a document share.
struct TreeStorage {
  TextBuffer text;
  /// Incremented whenever node offsets change.
  uint32_t layoutVersion = 1;
  uint64_t lastVersion = 0;
};

class Block {
public:
  explicit Block(const TreeStorage &storage);
  ~Block();

  /// Returns the span of `^name(arguments):`, which is empty for an unlabeled
  /// entry block.
  Span getLabelSpan() const;
  /// Returns the names in the label.
  llvm::SmallVector<Name> getNames() const;
  /// Returns false only if `getNames()` does not contain `name`.
  bool mayContainName(NameFilter name) const {
    return labelNameFilter.mayContain(name);
  }
  llvm::ArrayRef<const Op *> getOps() const { return children; }
  /// Returns the number of ops that begin before `offset`.
  size_t countOpsBefore(Offset offset) const;
  /// Returns the parent region, or null for a chunk's top-level block.
  const Region *getParent() const { return region; }
  const TextBuffer &getText() const { return storage.text; }

private:
  friend class Chunk;
  friend class DefinitionTable;
  friend class Op;
  friend class Parser;
  friend class Region;
  friend class IncrementalReparser;

  Offset getBeginOffset() const;

  const TreeStorage &storage;
  Region *region = nullptr;
  std::vector<Op *> children;
  /// The offset from the start of the region, or of the text for a top-level
  /// block.
  Offset start = 0;
  Offset labelSize = 0;
  /// The last `shiftedOpCount` ops begin `pendingShift` bytes after their
  /// stored offset, and store their index relative to the end. An edit near the
  /// previous edit therefore moves them all without updating each.
  uint32_t shiftedOpCount = 0;
  Offset pendingShift = 0;
  uint32_t labelDepth = 0;
  uint32_t depth = 0;
  NameFilter labelNameFilter;
  /// The cached `getBeginOffset()`, with the `TreeStorage::layoutVersion` for
  /// which it is valid in the upper 32 bits.
  mutable std::atomic<uint64_t> cachedBegin = 0;
  mutable std::unique_ptr<DefinitionTable> definitions;
  mutable uint32_t longSearchCount = 0;
  /// True if the label ends in `:`, so that no later token can extend it.
  bool isLabelComplete = false;
};

/// The confidence that the tokens after a `{` are ops rather than attributes.
enum class RegionConfidence : uint8_t { None, Empty, Weak, Strong };

class Region {
public:
  /// Returns the span, including the braces. An unclosed region ends at its
  /// last token.
  Span getSpan() const;
  bool isClosed() const { return closed; }
  llvm::ArrayRef<const Block *> getBlocks() const { return children; }
  /// Returns the last block that begins at or before `offset`, or null.
  const Block *findBlockAt(Offset offset) const;
  const Op &getParent() const { return *op; }

  /// All state outside the braces that the parse of a region depends on.
  struct ParseContext {
    enum class Owner : uint8_t { Module, Function, Other };
    uint32_t ownerIndent = 0;
    /// The indentation of the line that contains the `{`.
    uint32_t braceIndent = 0;
    Owner owner = Owner::Other;
    RegionConfidence requiredConfidence = RegionConfidence::None;
    /// True if the `{` ends its line.
    bool isMultiline = false;

    bool operator==(const ParseContext &) const = default;
  };

private:
  friend class Block;
  friend class Op;
  friend class Parser;
  friend class IncrementalReparser;

  Op *op = nullptr;
  llvm::SmallVector<Block *, 1> children;
  Offset start = 0;
  Offset size = 0;
  /// The number of the op's brackets that are open in the region, including the
  /// region's brace.
  uint32_t bracketDepth = 0;
  ParseContext parseContext;
  bool closed = false;
};

/// An operation or other top-level construct. Every token except comments
/// belongs to an op.
class Op {
public:
  enum class Kind : uint8_t {
    Operation,
    /// `#name = ...` or `!name = ...`
    Alias,
    /// `{-# ... #-}`
    Metadata,
    /// Tokens that do not begin an op, such as an unmatched brace.
    Stray
  };
  Kind getKind() const { return opKind; }

  /// Returns the span from the first result to the last token, including
  /// `loc(...)`.
  Span getSpan() const {
    Offset begin = block->getBeginOffset() + getOffsetInBlock();
    return {begin, begin + size};
  }
  /// Returns the span of `arith.addi` or `"arith.addi"`, or of an alias's name.
  /// It is empty if the name is missing.
  Span getNameSpan() const;
  /// Returns the text of `getNameSpan()`, without quotes.
  llvm::StringRef getName() const;
  llvm::ArrayRef<const Region *> getRegions() const {
    return llvm::ArrayRef<Region *>(children);
  }
  /// Returns the last region that begins at or before `offset`, or null.
  const Region *findRegionAt(Offset offset) const;
  const Block &getParent() const { return *block; }
  /// Returns the parent op, or null at a chunk's top level.
  const Op *getParentOp() const {
    return block->region ? block->region->op : nullptr;
  }
  /// Returns true if the op name indicates a function.
  bool isFunction() const;
  bool isModule() const;
  /// Returns the index of this op in `getParent().getOps()`.
  size_t getIndex() const {
    return position < 0 ? block->children.size() + position : position;
  }
  /// Returns the names outside the op's regions and in their block labels, in
  /// text order.
  llvm::SmallVector<Name> getNames() const;
  /// Returns the names outside the op's regions, in text order.
  llvm::SmallVector<Name> getHeaderNames() const;
  /// Returns false only if `getHeaderNames()` does not contain `name`.
  bool mayContainName(NameFilter name) const {
    return headerNameFilter.mayContain(name);
  }
  /// Returns the maximum bracket nesting depth in the op, including its
  /// regions. Each consecutive minus sign counts as one level.
  uint32_t getDepth() const { return fullDepth; }

  /// Returns the version. Two ops of a document have the same version only if
  /// they are the same, unmodified object. An op that an edit does not modify
  /// keeps its address and version, even if an ancestor changes, unless the
  /// edit is on a separator line of its chunk.
  uint64_t getVersion() const { return version; }

private:
  friend class Block;
  friend class Chunk;
  friend class Parser;
  friend class IncrementalReparser;

  Offset getOffsetInBlock() const {
    return position < 0 ? start + block->pendingShift : start;
  }
  void recomputeDepth();
  /// Frees `op` and all its descendants that have not been reparented.
  static void destroy(Op *op);

  uint64_t version = 0;
  Block *block = nullptr;
  NameFilter headerNameFilter;
  llvm::TinyPtrVector<Region *> children;
  Offset start = 0;
  Offset size = 0;
  int32_t position = 0;
  Offset nameStart = 0;
  Offset nameSize = 0;
  uint32_t headerDepth = 0;
  uint32_t fullDepth = 0;
  Kind opKind = Kind::Stray;
  /// Together with `hasTypes`, determines whether a token would continue the
  /// op. 0 if more state is required.
  uint8_t lastTokenSize = 0;
  bool hasTypes = false;
};

/// The text between two `// -----` lines.
class Chunk {
public:
  explicit Chunk(const TreeStorage &source) : topLevelBlock(source) {}
  ~Chunk();

  /// Returns the span from the end of the preceding separator, or of a byte
  /// order mark, to the next separator.
  Span getSpan() const {
    return {topLevelBlock.start, topLevelBlock.start + size};
  }
  /// Returns the span of the preceding `// -----` comment or banner, which is
  /// empty for the first chunk.
  Span getSeparatorSpan() const {
    return {topLevelBlock.start - separatorSize, topLevelBlock.start};
  }
  const Block &getBody() const { return topLevelBlock; }
  /// Returns the version of the chunk's entire text; see `Op::getVersion`.
  uint64_t getVersion() const { return version; }
  /// Returns the span of the pass name in a preceding `IR Dump` banner, or an
  /// empty span.
  Span getDumpTitleSpan() const;
  /// Returns true if the counts of `{` and `}` are equal. Otherwise indentation
  /// determines where regions end.
  bool isBalanced() const { return braceBalance == 0; }

private:
  friend class IncrementalReparser;

  Block topLevelBlock;
  Offset size = 0;
  Offset separatorSize = 0;
  uint64_t version = 0;
  int32_t braceBalance = 0;
  /// Chunk-relative offsets of at least all tokens where braces and indentation
  /// disagree. Only these are reparsed when the sign of the brace balance
  /// changes.
  std::vector<Offset> indentMismatches;
};

/// Returns the innermost op in `block` that contains `offset`, or null.
const Op *findInnermostOp(const Block &block, Offset offset);

/// Visits the ops in `block` and in their regions, in text order and without
/// recursion. `visitOp` returns whether to visit the op's regions.
void walk(const Block &block, llvm::function_ref<bool(const Op &)> visitOp);
void walk(llvm::ArrayRef<const Op *> ops,
          llvm::function_ref<bool(const Op &)> visitOp);
/// Visits the ops in `block` and in their regions that overlap `span`.
void walk(const Block &block, Span span,
          llvm::function_ref<bool(const Op &)> visitOp);
/// Visits `op` and its nested ops.
void walk(const Op &op, llvm::function_ref<bool(const Op &)> visitOp);

} // namespace mlird::syntax
