// MLIRCompat.h - Everything that depends on the wording of MLIR's output.
//
// MLIR has no diagnostic codes and no API that lists its passes, so mlird
// matches English text. No other file does. MLIRCompatTest.cpp runs each entry
// on the output of the real mlir-opt.

#pragma once

#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlird::compat {

// Parser errors.

inline constexpr llvm::StringLiteral undeclaredValueMessage =
    "use of undeclared SSA value name";
inline constexpr llvm::StringLiteral undefinedBlockMessage =
    "reference to an undefined block";
/// Precedes the type of a hex literal that has the wrong size.
inline constexpr llvm::StringLiteral hexSizeMismatchMessage =
    "elements hex data size is invalid for provided type: ";

bool isUndefinedAliasError(llvm::StringRef message);
bool isUnknownOpError(llvm::StringRef message);
/// Returns whether `message` requires a punctuation token, keyword or operand.
bool isExpectedTokenError(llvm::StringRef message);
/// Returns the punctuation token or keyword that `message` requires, if any.
std::optional<llvm::StringRef> matchExpectedToken(llvm::StringRef message);
bool isExpectedOperandError(llvm::StringRef message);
bool isExpectedTypeError(llvm::StringRef message);
/// Returns whether `message` may come from a malformed region argument list.
bool mayBeArgumentListError(llvm::StringRef message);
/// Returns whether `message` rejects a second body for an identified struct.
bool isStructConflictError(llvm::StringRef message);
/// Returns whether `note` is the list of all registered dialects.
bool isDialectListNote(llvm::StringRef note);
/// Returns the dialect, if `message` rejects a custom op of an unknown one.
std::optional<llvm::StringRef> matchUnknownOpDialect(llvm::StringRef message);
/// Returns the dialect, if `message` rejects the resources of an unknown one.
std::optional<llvm::StringRef>
matchUnknownResourceDialect(llvm::StringRef message);
/// Returns `message` without the suffix that a context appends to a resource
/// key that it has parsed before, unless `source` contains the suffixed key.
std::string restoreResourceKey(llvm::StringRef message, llvm::StringRef source);

// Verifier errors.

/// Returns whether `message` comes from the verifier rather than the parser.
bool isVerifierError(llvm::StringRef message);
/// Returns whether `message` comes from `emitOpError` on an op named `opName`.
bool isOpError(llvm::StringRef message, llvm::StringRef opName);
bool isRedefinitionError(llvm::StringRef message);
bool isUndefinedSymbolError(llvm::StringRef message);

// The output of an opt tool.

struct PrintedDiagnostic {
  enum class Kind : uint8_t { Error, Warning, Remark, Note };
  /// `file:line:column`
  llvm::StringRef location;
  Kind kind;
  llvm::StringRef message;
};

/// Parses a `line` of the standard error of a tool that read `inputName`.
/// Returns nothing for a source excerpt and for the note that prints the op.
std::optional<PrintedDiagnostic>
parsePrintedDiagnostic(llvm::StringRef line, llvm::StringRef inputName);

/// Returns whether `line` starts a diagnostic, a report or a crash dump.
bool isToolReportLine(llvm::StringRef line);

/// Returns whether `comment` is an IR dump banner that lacks the split marker.
bool isStarredDumpBanner(llvm::StringRef comment);
/// Returns the part of `banner` that names the pass; empty if there is none.
llvm::StringRef getDumpTitle(llvm::StringRef banner);
bool isDumpBeforePass(llvm::StringRef banner);

/// Returns the command-line `error` without the leading program name.
llvm::StringRef dropProgramName(llvm::StringRef error);

/// A registered pass or pass pipeline.
struct PassRegistryEntryInfo {
  std::string name;
  bool isPipeline;
  std::string description;
  std::vector<std::string> options;
};

/// Returns the passes and pipelines that the `--help` output `help` lists.
std::vector<PassRegistryEntryInfo> parsePassHelp(llvm::StringRef help);

} // namespace mlird::compat
