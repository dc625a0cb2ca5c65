#include "lsp/worker/handlers/AnnotationSearch.h"

#include "lsp/worker/handlers/ImpliedTypes.h"
#include "lsp/worker/handlers/OpProbe.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <utility>

namespace mlird::worker {
namespace {

/// Literal text, followed by `type` if that is set.
struct AnnotationPart {
  std::string text;
  mlir::Type type;
};
using Annotation = std::vector<AnnotationPart>;

Annotation concatenateParts(Annotation first, const Annotation &second) {
  llvm::append_range(first, second);
  return first;
}

Annotation createTypeList(llvm::ArrayRef<mlir::Type> types) {
  Annotation list;
  for (mlir::Type type : types)
    list.push_back({list.empty() ? "" : ", ", type});
  return list;
}

Annotation createFunctionSignature(llvm::ArrayRef<mlir::Type> inputs,
                                   llvm::ArrayRef<mlir::Type> results) {
  bool needsParentheses =
      results.size() != 1 || isa<mlir::FunctionType>(results.front());
  Annotation signature = concatenateParts({{"(", {}}}, createTypeList(inputs));
  signature.push_back({needsParentheses ? ") -> (" : ") -> ", {}});
  llvm::append_range(signature, createTypeList(results));
  signature.push_back({needsParentheses ? ")" : "", {}});
  return signature;
}

std::string
renderAnnotation(const Annotation &annotation,
                 llvm::function_ref<std::string(mlir::Type)> printType) {
  std::string text;
  for (const AnnotationPart &part : annotation)
    text += part.text + (part.type ? printType(part.type) : "");
  return text;
}

/// Returns `token` with the spaces that MLIR prints around it.
std::string addTokenSpacing(const std::string &token) {
  if (token == ",")
    return ", ";
  return llvm::StringRef("()[]").contains(token) ? token : " " + token + " ";
}

bool areAllTypesKnown(llvm::ArrayRef<mlir::Type> types) {
  return !llvm::is_contained(types, mlir::Type());
}

/// A depth-first search over the continuations that the op's parser requests.
class AnnotationSearch {
public:
  AnnotationSearch(incremental::IncrementalDocument &document,
                   const syntax::Op &op, Span hole, Offset end)
      : probe(document, op, hole, end), context(&document.getContextAt(end)),
        calleeType(findCalleeType(document, op)),
        userTypes(findTypesExpectedByUsers(document, op)),
        hasSuffix(hole.end < end) {
    const syntax::Op *function = op.getParentOp();
    while (function && !function->isFunction())
      function = function->getParentOp();
    if (auto parsed = dyn_cast_if_present<mlir::FunctionOpInterface>(
            function ? document.findOperation(*function) : nullptr))
      llvm::append_range(functionResultTypes, parsed.getResultTypes());
  }

  /// Returns the best annotation for the hole, which may be empty.
  Annotation findAnnotation() {
    startSearch(/*probeLimit=*/64);
    expandType({}, /*isFirstType=*/true);
    size_t typeCount = llvm::count_if(
        best, [](const AnnotationPart &part) { return bool(part.type); });
    bool isConfirmedByUsers = bestScore == parsedScore + userScore &&
                              !userTypes.empty() && areAllTypesKnown(userTypes);
    if (bestScore >= verifiedScore || isConfirmedByUsers ||
        (bestScore > 0 && userTypes.empty()))
      return best;
    if (bestScore == 0 || probe.operandTypes.empty())
      return {};
    // The operands imply the first type, but nothing implies the result type.
    if (typeCount > 1)
      best.resize(llvm::is_contained(probe.operandTypes, best.front().type));
    return best;
  }

  /// Returns the score of the best completion of the op that has an operand of
  /// `type` in the hole.
  unsigned scoreOperand(mlir::Type type) {
    candidateType = type;
    startSearch(/*probeLimit=*/10);
    visitVariant({});
    return bestScore;
  }

private:
  static constexpr unsigned userScore = 1, parsedScore = 1, verifiedScore = 3;

  void startSearch(unsigned probeLimit) {
    remainingProbeCount = probeLimit;
    bestScore = 0;
  }

  bool isFinished() const {
    // An operand's type need not agree with the users of the results.
    return remainingProbeCount == 0 ||
           bestScore >= verifiedScore + (candidateType ? 0 : userScore);
  }

  /// Returns the distinct candidates for a type after `annotation`, most likely
  /// first.
  TypeList collectCandidates(const Annotation &annotation,
                             bool isResult) const {
    TypeList operands = probe.operandTypes;
    operands.push_back(candidateType);
    llvm::erase(operands, mlir::Type());
    // An annotation rarely states the type of an index or a condition.
    std::ranges::stable_partition(operands, [](mlir::Type type) {
      return !type.isIndex() && !type.isInteger(1);
    });
    llvm::SmallSetVector<mlir::Type, 8> types;
    if (isResult)
      types.insert_range(userTypes);
    for (mlir::Type type : operands)
      if (llvm::none_of(annotation, [&](const AnnotationPart &part) {
            return part.type == type;
          }))
        types.insert(type);
    types.insert_range(userTypes);
    types.insert_range(operands);
    if (!userTypes.empty()) {
      types.insert_range(functionResultTypes);
      for (mlir::Type type : operands)
        types.insert(getScalarType(type));
      types.insert(mlir::IndexType::get(context));
      if (!operands.empty())
        types.insert(mlir::IntegerType::get(context, 1));
    }
    types.remove(mlir::Type());
    return TypeList(types.getArrayRef());
  }

  /// Visits the continuations of `annotation` that are function types.
  void expandSignature(const Annotation &annotation) {
    llvm::ArrayRef<mlir::Type> operands = probe.operandTypes;
    auto visitResults = [&](llvm::ArrayRef<mlir::Type> results) {
      visitVariant(concatenateParts(
          annotation, createFunctionSignature(operands, results)));
    };
    size_t resultCount = userTypes.size();
    if (areAllTypesKnown(userTypes))
      visitResults(userTypes);
    if (resultCount > 1 && resultCount <= operands.size())
      visitResults(operands.take_back(resultCount));
    for (mlir::Type type : collectCandidates({}, /*isResult=*/true)) {
      TypeList results = userTypes;
      llvm::replace(results, mlir::Type(), type);
      if (results != userTypes || (resultCount == 1 && type != userTypes[0]))
        visitResults(resultCount == 1 ? TypeList{type} : results);
    }
  }

  /// Visits the continuations of `annotation` that begin with a type.
  void expandType(const Annotation &annotation, bool isFirstType) {
    auto visitList = [&](llvm::ArrayRef<mlir::Type> types) {
      visitVariant(concatenateParts(annotation, createTypeList(types)));
    };
    if (isFirstType && calleeType)
      visitVariant(concatenateParts(
          annotation, createFunctionSignature(calleeType.getInputs(),
                                              calleeType.getResults())));
    bool isResult = !annotation.empty() && (annotation.back().text == " -> " ||
                                            annotation.back().text == " to ");
    TypeList candidates = collectCandidates(annotation, isResult);
    for (mlir::Type type : candidates)
      visitList(type);
    if (candidateType || isFinished())
      return;
    if (isResult && userTypes.size() > 1 && areAllTypesKnown(userTypes))
      visitList(userTypes);
    if (!areAllTypesKnown(probe.operandTypes))
      return;
    if (probe.operandTypes.size() > 1)
      visitList(probe.operandTypes);
    if (!isFirstType)
      return;
    expandSignature(annotation);
    for (mlir::Type first : candidates)
      for (mlir::Type second : candidates)
        visitList({first, second});
  }

  void visitVariant(const Annotation &annotation) {
    if (isFinished())
      return;
    --remainingProbeCount;
    std::string text = renderAnnotation(
        annotation, [&](mlir::Type type) { return probe.referenceType(type); });
    ProbeResult result =
        candidateType
            ? probe.checkVariant(OpProbe::candidateName, text, candidateType)
            : probe.checkVariant(text, "", {});
    using Status = ProbeResult::Status;
    if (result.status >= Status::Parsed)
      return recordVariant(annotation, result);
    if (hasSuffix && !candidateType)
      return;
    if (result.status == Status::ExpectsToken)
      visitVariant(
          concatenateParts(annotation, {{addTokenSpacing(result.token), {}}}));
    else if (result.status == Status::ExpectsType)
      expandType(annotation, /*isFirstType=*/false);
    else if (result.status == Status::ExpectsOperand && candidateType)
      visitVariant(
          concatenateParts(annotation, {{OpProbe::candidateName.str(), {}}}));
  }

  void recordVariant(const Annotation &annotation, const ProbeResult &result) {
    unsigned score = result.status == ProbeResult::Status::Verified
                         ? verifiedScore
                         : parsedScore;
    bool agreesWithUsers = true;
    for (auto [expected, actual] : llvm::zip(userTypes, result.resultTypes))
      agreesWithUsers &= !expected || expected == actual;
    if (agreesWithUsers && !candidateType)
      score += userScore;
    if (score > bestScore) {
      bestScore = score;
      best = annotation;
    }
    if (result.resultTypes.size() != 1 || result.inferredTypes.size() != 1 ||
        !result.inferredTypes[0] ||
        result.inferredTypes == result.resultTypes ||
        std::exchange(isSubstituting, true))
      return;
    for (size_t i = annotation.size(); i-- > 0;)
      if (annotation[i].type == result.resultTypes[0]) {
        Annotation substituted = annotation;
        substituted[i].type = result.inferredTypes[0];
        visitVariant(substituted);
      }
    isSubstituting = false;
  }

  OpProbe probe;
  mlir::MLIRContext *context;
  mlir::FunctionType calleeType;
  /// One element for each named result; null if no user states its type.
  TypeList userTypes;
  TypeList functionResultTypes;
  bool hasSuffix;
  /// The type of the operand in the hole; null if the hole is for types.
  mlir::Type candidateType;
  bool isSubstituting = false;
  unsigned remainingProbeCount = 0, bestScore = 0;
  Annotation best;
};

bool isTooLargeToProbe(const syntax::Op &op, Offset end) {
  return end - op.getSpan().begin > OpProbe::maxOpSize;
}

} // namespace

std::string inferAnnotation(incremental::IncrementalDocument &document,
                            const syntax::Op &op, Span hole, Offset end) {
  if (isTooLargeToProbe(op, end))
    return "";
  AliasTypePrinter printer(document, op.getSpan().begin);
  bool isPrintable = true;
  std::string text = renderAnnotation(
      AnnotationSearch(document, op, hole, end).findAnnotation(),
      [&](mlir::Type type) {
        std::string printed = printer.printType(type);
        isPrintable &= !printed.empty();
        return printed;
      });
  return isPrintable ? text : "";
}

std::vector<unsigned>
scoreOperandTypes(incremental::IncrementalDocument &document,
                  const syntax::Op &op, Span hole, Offset end,
                  llvm::ArrayRef<mlir::Type> types) {
  constexpr size_t maxProbedTypeCount = 8;
  std::vector<unsigned> scores(types.size());
  if (isTooLargeToProbe(op, end))
    return scores;
  AnnotationSearch search(document, op, hole, end);
  llvm::DenseMap<mlir::Type, unsigned> scoreByType;
  for (auto [type, score] : llvm::zip(types, scores)) {
    if (type && !scoreByType.contains(type) &&
        scoreByType.size() < maxProbedTypeCount)
      scoreByType[type] = search.scoreOperand(type);
    score = scoreByType.lookup(type);
  }
  return scores;
}

} // namespace mlird::worker
