// MLIRCompatTest.cpp - Runs each entry of MLIRCompat.h on mlir-opt's output.

#include "compiler/config/MLIRCompat.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

namespace mlird::compat {
namespace {

using llvm::StringRef;
using DiagnosticKind = PrintedDiagnostic::Kind;

/// Returns the standard output and standard error of mlir-opt on `source`.
std::string runOpt(StringRef source, std::vector<StringRef> arguments = {}) {
  llvm::SmallString<64> inputPath, outputPath;
  EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("input", "mlir", inputPath));
  EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("output", "txt", outputPath));
  llvm::FileRemover inputRemover(inputPath), outputRemover(outputPath);
  std::error_code error;
  llvm::raw_fd_ostream(inputPath, error) << source;
  arguments.insert(arguments.begin(), MLIRD_MLIR_OPT);
  constexpr unsigned timeoutSeconds = 60;
  EXPECT_GE(llvm::sys::ExecuteAndWait(
                MLIRD_MLIR_OPT, arguments, std::nullopt,
                {inputPath.str(), outputPath.str(), outputPath.str()},
                timeoutSeconds),
            0);
  auto output = llvm::MemoryBuffer::getFile(outputPath);
  return output ? (*output)->getBuffer().str() : "";
}

/// Returns the messages of the diagnostics of `kind` in `output`.
std::vector<std::string> parseMessages(StringRef output, DiagnosticKind kind) {
  std::vector<std::string> messages;
  for (StringRef line : llvm::split(output, '\n'))
    if (auto diagnostic = parsePrintedDiagnostic(line, "<stdin>");
        diagnostic && diagnostic->kind == kind)
      messages.push_back(diagnostic->message.str());
  return messages;
}

std::string getFirstError(StringRef source) {
  std::string output = runOpt(source);
  std::vector<std::string> errors =
      parseMessages(output, DiagnosticKind::Error);
  EXPECT_FALSE(errors.empty()) << "expected an error in: " << output;
  return errors.empty() ? "" : errors.front();
}

/// Returns the first line of `output` that contains `text`, or an empty line.
StringRef findLine(StringRef output, StringRef text) {
  for (StringRef line : llvm::split(output, '\n'))
    if (line.contains(text))
      return line;
  return "";
}

constexpr const char *undeclaredValueSource =
    "func.func @f() -> i32 { return %x : i32 }";
constexpr const char *undefinedCalleeSource =
    "func.func @f() { call @g() : () -> ()\n return }";

/// Expects `matches` to accept the first error of each of `sources`, and to
/// reject an unrelated error.
void expectErrorsMatch(bool (*matches)(StringRef),
                       std::initializer_list<StringRef> sources) {
  for (StringRef source : sources)
    EXPECT_PRED1(matches, getFirstError(source));
  EXPECT_FALSE(matches(undefinedBlockMessage));
}

TEST(MLIRCompat, undeclaredValueMessage) {
  EXPECT_EQ(getFirstError(undeclaredValueSource), undeclaredValueMessage.str());
}

TEST(MLIRCompat, undefinedBlockMessage) {
  EXPECT_EQ(getFirstError("func.func @f() { cf.br ^exit }"),
            undefinedBlockMessage.str());
}

TEST(MLIRCompat, hexSizeMismatchMessage) {
  EXPECT_EQ(getFirstError(R"(#a = dense<"0x000000"> : tensor<2xi32>)"),
            hexSizeMismatchMessage.str() + "'tensor<2xi32>'");
}

TEST(MLIRCompat, isUndefinedAliasError) {
  expectErrorsMatch(isUndefinedAliasError, {"#a = #b", "!a = !b"});
}

TEST(MLIRCompat, isUnknownOpError) {
  expectErrorsMatch(isUnknownOpError, {"arith.missing", "missing.op",
                                       R"("arith.missing"() : () -> ())"});
}

TEST(MLIRCompat, isExpectedTokenError) {
  expectErrorsMatch(isExpectedTokenError, {"%x = arith.addi %a %b : i32",
                                           "%x = arith.addi 1, 2 : i32"});
}

TEST(MLIRCompat, matchExpectedToken) {
  expectErrorsMatch(
      [](llvm::StringRef message) {
        return matchExpectedToken(message) == "to";
      },
      {"%x = arith.extsi %a : i8 i32"});
}

TEST(MLIRCompat, isExpectedOperandError) {
  expectErrorsMatch(isExpectedOperandError, {"%x = arith.addi 1, 2 : i32"});
}

TEST(MLIRCompat, isExpectedTypeError) {
  expectErrorsMatch(isExpectedTypeError, {"%x = arith.addi %a, %a : ,"});
}

TEST(MLIRCompat, mayBeArgumentListError) {
  expectErrorsMatch(mayBeArgumentListError,
                    {"func.func @f(%a: i32, i32) {}", "func.func @f(%a i32) {}",
                     "scf.for %i %a to %b step %c {}"});
}

TEST(MLIRCompat, isStructConflictError) {
  expectErrorsMatch(
      isStructConflictError,
      {R"(!a = !llvm.struct<"s", (i32)> !b = !llvm.struct<"s", (i64)>)",
       R"(!a = !llvm.struct<"s", (i32)> !b = !llvm.struct<"s", opaque>)"});
}

TEST(MLIRCompat, isDialectListNote) {
  std::vector<std::string> notes =
      parseMessages(runOpt("missing.op"), DiagnosticKind::Note);
  ASSERT_EQ(notes.size(), 1U);
  EXPECT_PRED1(isDialectListNote, notes.front());
  EXPECT_FALSE(isDialectListNote("prior use here"));
}

TEST(MLIRCompat, matchUnknownOpDialect) {
  EXPECT_EQ(
      matchUnknownOpDialect(getFirstError("missing.op")).value_or("").str(),
      "missing");
  EXPECT_FALSE(matchUnknownOpDialect(getFirstError("arith.missing")));
}

TEST(MLIRCompat, matchUnknownResourceDialect) {
  std::string error =
      getFirstError(R"({-# dialect_resources: {missing: {key: "0x00"}} #-})");
  EXPECT_EQ(matchUnknownResourceDialect(error).value_or("").str(), "missing")
      << error;
}

TEST(MLIRCompat, restoreResourceKey) {
  auto createSource = [](const std::string &key) {
    return "{-# dialect_resources: {builtin: {" + key + ": \"text\"}} #-}";
  };
  std::string source = createSource("blob"),
              suffixedSource = createSource("blob_1");
  std::string suffixedError = getFirstError(suffixedSource);
  EXPECT_EQ(restoreResourceKey(suffixedError, source), getFirstError(source));
  EXPECT_EQ(restoreResourceKey(suffixedError, suffixedSource), suffixedError);
}

TEST(MLIRCompat, isVerifierError) {
  expectErrorsMatch(isVerifierError,
                    {undefinedCalleeSource,
                     "func.func @f() { %x = arith.constant 0 : i32 }"});
}

TEST(MLIRCompat, isOpError) {
  std::string error = getFirstError(undefinedCalleeSource);
  EXPECT_PRED2(isOpError, error, "func.call");
  EXPECT_FALSE(isOpError(error, "func.func"));
}

TEST(MLIRCompat, isRedefinitionError) {
  expectErrorsMatch(
      isRedefinitionError,
      {"func.func private @f() func.func private @f()", "#a = 1 #a = 2"});
}

TEST(MLIRCompat, isUndefinedSymbolError) {
  expectErrorsMatch(isUndefinedSymbolError, {undefinedCalleeSource});
}

TEST(MLIRCompat, parsePrintedDiagnostic) {
  std::string output = runOpt("func.func @f() { call @g() : () -> () // a 1: "
                              "error: excerpt\n return }");
  EXPECT_EQ(parseMessages(output, DiagnosticKind::Error).size(), 1U) << output;
  EXPECT_TRUE(StringRef(output).contains(": note: ")) << output;
  EXPECT_TRUE(parseMessages(output, DiagnosticKind::Note).empty()) << output;
  auto diagnostic =
      parsePrintedDiagnostic(StringRef(output).split('\n').first, "<stdin>");
  EXPECT_EQ(diagnostic ? diagnostic->location.str() : "", "<stdin>:1:18");
}

TEST(MLIRCompat, isToolReportLine) {
  std::string errorOutput = runOpt(undeclaredValueSource);
  EXPECT_TRUE(isToolReportLine(findLine(errorOutput, "error"))) << errorOutput;
  EXPECT_FALSE(isToolReportLine(undeclaredValueSource));
  std::string timingOutput = runOpt("", {"--mlir-timing", "-o", "/dev/null"});
  EXPECT_TRUE(isToolReportLine(StringRef(timingOutput).split('\n').first))
      << timingOutput;
}

TEST(MLIRCompat, getDumpTitle) {
  for (StringRef flag :
       {"--mlir-print-ir-before-all", "--mlir-print-ir-after-all"}) {
    std::string output = runOpt("", {"--cse", flag});
    EXPECT_EQ(getDumpTitle(findLine(output, "cse")).str(), "CSE (cse)")
        << output;
  }
}

TEST(MLIRCompat, isDumpBeforePass) {
  EXPECT_PRED1(isDumpBeforePass,
               runOpt("", {"--cse", "--mlir-print-ir-before-all"}));
  EXPECT_FALSE(
      isDumpBeforePass(runOpt("", {"--cse", "--mlir-print-ir-after-all"})));
}

// Only the logs of older MLIR versions have this banner.
TEST(MLIRCompat, isStarredDumpBanner) {
  StringRef banner = "// *** IR Dump After CSE ***";
  EXPECT_TRUE(isStarredDumpBanner(banner));
  EXPECT_EQ(getDumpTitle(banner).str(), "CSE");
  EXPECT_FALSE(isStarredDumpBanner("// *** Section ***"));
}

TEST(MLIRCompat, dropProgramName) {
  std::string output = runOpt("", {"--canonicalize=max-iterations=many"});
  EXPECT_TRUE(
      dropProgramName(output).starts_with("for the --max-iterations option"))
      << output;
}

TEST(MLIRCompat, parsePassHelp) {
  std::vector<PassRegistryEntryInfo> entries =
      parsePassHelp(runOpt("", {"--help"}));
  auto pass =
      std::ranges::find(entries, "canonicalize", &PassRegistryEntryInfo::name);
  ASSERT_NE(pass, entries.end());
  EXPECT_FALSE(pass->isPipeline);
  EXPECT_EQ(pass->description, "Canonicalize operations");
  EXPECT_TRUE(llvm::is_contained(pass->options, "max-iterations"));
  auto pipeline = std::ranges::find(entries, "buffer-deallocation-pipeline",
                                    &PassRegistryEntryInfo::name);
  ASSERT_NE(pipeline, entries.end());
  EXPECT_TRUE(pipeline->isPipeline);
}

} // namespace
} // namespace mlird::compat
