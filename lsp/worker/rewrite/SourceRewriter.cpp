#include "lsp/worker/rewrite/SourceRewriter.h"

#include "compiler/support/ir/SourceLocations.h"
#include "lsp/worker/rewrite/FormatPreservingPrinter.h"
#include "lsp/worker/rewrite/SourceLayout.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/Support/SourceMgr.h"

#include <utility>
#include <vector>

using namespace mlir;

namespace mlird::rewrite {
namespace {

/// Records the first error that MLIR reports during the handler's lifetime.
struct FirstErrorHandler : ScopedDiagnosticHandler {
  explicit FirstErrorHandler(MLIRContext *context)
      : ScopedDiagnosticHandler(context) {
    setHandler([this](Diagnostic &diagnostic) {
      if (message.empty() &&
          diagnostic.getSeverity() == DiagnosticSeverity::Error)
        message = diagnostic.str();
    });
  }
  std::string message;
};

struct ParsedModule {
  ParsedModule(StringRef text, MLIRContext *context,
               AsmParserState *state = nullptr)
      : module(ModuleOp::create(UnknownLoc::get(context))) {
    // Locations count lines by LF, and must be unique per op.
    std::string lines = text.str();
    for (size_t i = 0; (i = lines.find('\r', i)) != std::string::npos; ++i)
      if (lines[i + 1] != '\n')
        lines[i] = '\n';
    sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(lines),
                               SMLoc());
    FallbackAsmResourceMap resources;
    isValid = succeeded(parseAsmSourceFile(
        sources, module->getBody(),
        ParserConfig(context, /*verifyAfterParse=*/false, &resources), state));
  }

  llvm::SourceMgr sources;
  OwningOpRef<ModuleOp> module;
  bool isValid;
};

/// Returns true if `attribute` contains an attribute that each parse creates
/// again, and that therefore never compares equal.
bool hasIdentity(Attribute attribute) {
  return attribute
      .walk([](Attribute part) {
        return isa<DistinctAttr, DenseResourceElementsAttr>(part)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

bool haveSameAttributes(Operation *a, Operation *b) {
  if (a->getRawDictionaryAttrs() == b->getRawDictionaryAttrs() &&
      a->getName().compareOpProperties(a->getPropertiesStorage(),
                                       b->getPropertiesStorage()))
    return true;
  return a->getAttrDictionary() != b->getAttrDictionary() &&
         llvm::equal(a->getAttrDictionary(), b->getAttrDictionary(),
                     [](NamedAttribute x, NamedAttribute y) {
                       return x == y || (x.getName() == y.getName() &&
                                         hasIdentity(x.getValue()) &&
                                         hasIdentity(y.getValue()));
                     });
}

/// Compares IR structurally. Unlike `OperationEquivalence`, supports a use
/// before its definition.
class StructuralComparator {
public:
  bool areEquivalent(Operation *a, Operation *b) {
    return matchStructure(a, b) &&
           llvm::all_of(ops, [&](std::pair<Operation *, Operation *> p) {
             auto isMapped = [&](auto x, auto y) {
               return mapping.lookupOrNull(x) == y;
             };
             return llvm::equal(p.first->getOperands(), p.second->getOperands(),
                                isMapped) &&
                    llvm::equal(p.first->getSuccessors(),
                                p.second->getSuccessors(), isMapped);
           });
  }

private:
  bool matchStructure(Operation *a, Operation *b) {
    if (a->getName() != b->getName() || !haveSameAttributes(a, b) ||
        !llvm::equal(a->getResultTypes(), b->getResultTypes()))
      return false;
    mapping.map(a->getResults(), b->getResults());
    ops.emplace_back(a, b);
    return llvm::equal(a->getRegions(), b->getRegions(),
                       [&](Region &x, Region &y) {
                         return llvm::equal(x, y, [&](Block &p, Block &q) {
                           return matchStructure(p, q);
                         });
                       });
  }

  bool matchStructure(Block &a, Block &b) {
    mapping.map(&a, &b);
    mapping.map(a.getArguments(), b.getArguments());
    return llvm::equal(a.getArgumentTypes(), b.getArgumentTypes()) &&
           llvm::equal(a, b, [&](Operation &x, Operation &y) {
             return matchStructure(&x, &y);
           });
  }

  IRMapping mapping;
  std::vector<std::pair<Operation *, Operation *>> ops;
};

/// Returns true if `text` parses to IR that is equivalent to `module`.
bool parsesToEquivalentIR(StringRef text, ModuleOp module) {
  ParsedModule reparsed(text, module.getContext());
  if (!reparsed.isValid)
    return false;
  if (StructuralComparator().areEquivalent(*reparsed.module, module))
    return true;
  // Some IR does not round-trip: `%a[%i, %i]` parses to one operand, never to
  // two. In that case, compare with the parse of MLIR's own printed form.
  std::string printed;
  llvm::raw_string_ostream out(printed);
  module.print(out, OpPrintingFlags().assumeVerified());
  ParsedModule reference(printed, module.getContext());
  return reference.isValid &&
         StructuralComparator().areEquivalent(
             *reparsed.module, &reference.module->getBody()->front()) &&
         succeeded(verify(*reparsed.module));
}

} // namespace

struct SourceRewriter::State : RewriterBase::Listener {
  State(StringRef sourceText, MLIRContext &context)
      : text(sourceText), original(text, &context, &parserState) {}

  void notifyOperationReplaced(Operation *op, ValueRange values) override {
    Operation *other = values.empty() ? nullptr : values[0].getDefiningOp();
    bool isDuplicate = other && other->getName() == op->getName() &&
                       !op->getNumRegions() && isMemoryEffectFree(op);
    replaced[layout->findSourceOp(op->getLoc())] =
        isDuplicate ? layout->findSourceOp(other->getLoc()) : nullptr;
  }

  std::string text;
  AsmParserState parserState;
  /// The unmodified IR, used to detect the changes in `transformedModule`.
  ParsedModule original;
  std::optional<SourceLayout> layout;
  OwningOpRef<ModuleOp> transformedModule;
  ReplacementMap replaced;
};

SourceRewriter::SourceRewriter(std::unique_ptr<State> state)
    : state(std::move(state)) {}
SourceRewriter::SourceRewriter(SourceRewriter &&) noexcept = default;
SourceRewriter::~SourceRewriter() = default;

llvm::Expected<SourceRewriter> SourceRewriter::parse(StringRef text,
                                                     MLIRContext &context) {
  FirstErrorHandler error(&context);
  auto state = std::make_unique<State>(text, context);
  ParsedModule &original = state->original;
  if (!original.isValid || failed(verify(*original.module)))
    return llvm::createStringError(error.message);
  attachSourceLocations(state->parserState, original.sources);
  state->layout.emplace(state->text,
                        original.sources.getMemoryBuffer(1)->getBuffer(),
                        *original.module->getBody(), state->parserState);
  state->transformedModule = original.module->clone();
  return SourceRewriter(std::move(state));
}

ModuleOp SourceRewriter::getModule() { return *state->transformedModule; }

RewriterBase::Listener *SourceRewriter::getListener() { return state.get(); }

Operation *SourceRewriter::findOpAt(Offset offset) {
  Operation *found = nullptr;
  getModule().walk<WalkOrder::PreOrder>([&](Operation *op) {
    std::optional<Span> span = findSourceSpan(op->getLoc());
    if (span && span->begin == offset)
      found = op;
    return span && !span->contains(offset) ? WalkResult::skip()
                                           : WalkResult::advance();
  });
  return found;
}

std::optional<Span> SourceRewriter::findSourceSpan(Location location) const {
  const SourceOp *sourceOp = state->layout->findAnchorOp(location);
  if (!sourceOp)
    return std::nullopt;
  return sourceOp->span;
}

llvm::Expected<std::string> SourceRewriter::generateText() {
  FirstErrorHandler error(getModule().getContext());
  if (failed(verify(getModule())))
    return llvm::createStringError("the transformed IR failed to verify: " +
                                   error.message);
  for (bool mergeChanges : {true, false}) {
    error.message.clear();
    std::string text = printPreservingFormat(
        *getModule().getBody(), *state->layout, state->replaced, mergeChanges);
    if (parsesToEquivalentIR(text, getModule()))
      return text;
  }
  return llvm::createStringError(
      "the transformed IR cannot be printed in this file's syntax" +
      (error.message.empty() ? "" : ": " + error.message));
}

} // namespace mlird::rewrite
