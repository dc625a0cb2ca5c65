// OpRepairs.cpp - Proposes repairs of an op or literal that is meant for
// another kind of type.

#include "lsp/worker/handlers/OpHeader.h"
#include "lsp/worker/repair/RepairBuilder.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <string>
#include <vector>

namespace mlird::repair {
namespace {

/// Each element lists ops that compute the same function on different types.
constexpr const char *opFamilies[] = {
    "arith.addi arith.addf",
    "arith.subi arith.subf",
    "arith.muli arith.mulf",
    "arith.divsi arith.divui arith.divf",
    "arith.remsi arith.remui arith.remf",
    "arith.maxsi arith.maxui arith.maximumf arith.maxnumf",
    "arith.minsi arith.minui arith.minimumf arith.minnumf",
    "math.absi math.absf",
    "math.ipowi math.powf math.fpowi",
    "llvm.add llvm.fadd",
    "llvm.sub llvm.fsub",
    "llvm.mul llvm.fmul",
    "llvm.sdiv llvm.udiv llvm.fdiv",
    "llvm.srem llvm.urem llvm.frem",
    "spirv.IAdd spirv.FAdd",
    "spirv.ISub spirv.FSub",
    "spirv.IMul spirv.FMul",
    ("arith.extsi arith.extui arith.trunci arith.extf arith.truncf "
     "arith.index_cast arith.index_castui arith.sitofp arith.uitofp "
     "arith.fptosi arith.fptoui"),
    ("llvm.sext llvm.zext llvm.trunc llvm.fpext llvm.fptrunc llvm.sitofp "
     "llvm.uitofp llvm.fptosi llvm.fptoui")};

TextEdit createOpRename(const syntax::Op &op, llvm::StringRef name) {
  Span span = op.getNameSpan();
  bool isQuoted = span.size() != op.getName().size();
  return {span, isQuoted ? "\"" + name.str() + "\"" : name.str()};
}

void proposeFamilyMembers(RepairBuilder &builder) {
  for (const char *family : opFamilies) {
    llvm::SmallVector<llvm::StringRef> names;
    llvm::SplitString(family, names);
    if (llvm::is_contained(names, builder.op.getName()))
      for (llvm::StringRef name : names)
        builder.addCandidate("Change to '" + name.str() + "'",
                             {createOpRename(builder.op, name)},
                             /*isGuess=*/false);
  }
}

/// Proposes `arith.cmpf` for `arith.cmpi` and the reverse, with the
/// corresponding predicates.
void proposeComparison(RepairBuilder &builder, const worker::OpHeader &header) {
  bool isInteger = builder.op.getName() == "arith.cmpi";
  if ((!isInteger && builder.op.getName() != "arith.cmpf") ||
      header.tokens.empty())
    return;
  llvm::StringRef relation = header.tokens.front().text.trim('"').take_back(2);
  std::vector<std::string> prefixes{"s", "u"};
  if (isInteger)
    prefixes = {relation == "ne" ? "u" : "o"};
  else if (relation == "eq" || relation == "ne")
    prefixes = {""};
  std::string name = isInteger ? "arith.cmpf" : "arith.cmpi";
  for (const std::string &prefix : prefixes) {
    std::string predicate = prefix + relation.str();
    builder.addCandidate("Change to '" + name + " " + predicate + "'",
                         {createOpRename(builder.op, name),
                          {header.tokens.front().span, predicate}},
                         /*isGuess=*/false);
  }
}

/// Proposes to write the integer literals of an attribute as floats, and the
/// integral float literals as integers.
void proposeLiterals(RepairBuilder &builder, const worker::OpHeader &header) {
  using Kind = syntax::Token::Kind;
  std::vector<TextEdit> toFloat, toInteger;
  bool isInAttribute = false;
  for (const worker::OpHeader::Token &token : header.tokens) {
    isInAttribute |= token.span.end > builder.errorOffset ||
                     builder.op.getName().ends_with_insensitive("constant");
    if (isInAttribute && token.is(Kind::Colon))
      break;
    if (!isInAttribute || !token.is(Kind::Number))
      continue;
    auto [whole, fraction] = token.text.split('.');
    if (llvm::all_of(token.text, llvm::isDigit))
      toFloat.push_back({token.span, whole.str() + ".0"});
    else if (token.text.contains('.') &&
             fraction.find_first_not_of("0e+") == llvm::StringRef::npos)
      toInteger.push_back({token.span, whole.str()});
  }
  for (const std::vector<TextEdit> *edits : {&toFloat, &toInteger})
    builder.addCandidate(edits->size() == 1
                             ? "Change to '" + edits->front().text + "'"
                         : edits == &toFloat ? "Change to float literals"
                                             : "Change to integer literals",
                         *edits, /*isGuess=*/false);
}

} // namespace

void proposeOpRepairs(RepairBuilder &builder) {
  worker::OpHeader header(builder.op);
  proposeFamilyMembers(builder);
  proposeComparison(builder, header);
  proposeLiterals(builder, header);
}

} // namespace mlird::repair
