#include "lsp/worker/rewrite/OpPrinter.h"

#include "mlir/IR/OpImplementation.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

#include <iterator>

using namespace mlir;

namespace mlird::rewrite {
namespace {

std::string formatItem(auto item) {
  std::string text;
  llvm::raw_string_ostream(text) << item;
  return text;
}

/// An `OpAsmPrinter` with caller-supplied names, which MLIR's own printer does
/// not support.
class HeaderPrinter final : public OpAsmPrinter {
public:
  HeaderPrinter(const PrintOptions &options, AliasPrinter &aliasPrinter,
                llvm::StringSaver &saver)
      : options(options), aliasPrinter(aliasPrinter), saver(saver) {}

  PrintedOp printHeader(Operation *op) {
    printCustomOrGenericOp(op);
    flushTokens();
    for (Token &token : result.tokens)
      token.isPrinted = true;
    return std::move(result);
  }

  raw_ostream &getStream() const override { return out; }
  void printNewline() override { out << '\n' << llvm::indent(depth, 2); }
  void increaseIndent() override { ++depth; }
  void decreaseIndent() override { --depth; }

  void printType(Type type) override {
    out << aliasPrinter.printToString(type);
  }
  void printAttribute(Attribute attribute) override {
    out << aliasPrinter.printToString(attribute);
  }
  void printAttributeWithoutType(Attribute attribute) override {
    out << aliasPrinter.printToString(attribute, /*withType=*/false);
  }
  void printNamedAttribute(NamedAttribute attribute) override {
    printKeywordOrString(attribute.getName());
    if (!isa<UnitAttr>(attribute.getValue()))
      asAsmPrinter() << " = " << attribute.getValue();
  }
  LogicalResult printAlias(Attribute attribute) override {
    return printAliasIfDefined(attribute.getAsOpaquePointer());
  }
  LogicalResult printAlias(Type type) override {
    return printAliasIfDefined(type.getAsOpaquePointer());
  }
  void printFloat(const APFloat &value) override {
    SmallString<32> digits;
    value.toString(digits, /*FormatPrecision=*/0, /*FormatMaxPadding=*/0,
                   /*TruncateZero=*/false);
    if (!value.isFinite())
      digits = toString(value.bitcastToAPInt(), 16, /*Signed=*/false,
                        /*formatAsCLiteral=*/true);
    out << digits;
  }
  void printKeywordOrString(StringRef word) override {
    bool isKeyword = !word.empty() &&
                     (llvm::isAlpha(word.front()) || word.front() == '_') &&
                     llvm::all_of(word, [](char c) {
                       return llvm::isAlnum(c) || StringRef("_$.").contains(c);
                     });
    if (isKeyword)
      out << word;
    else
      printString(word);
  }
  void printString(StringRef text) override {
    out << '"';
    llvm::printEscapedString(text, out);
    out << '"';
  }
  void printSymbolName(StringRef name) override {
    out << '@';
    printKeywordOrString(name);
  }
  void printResourceHandle(const AsmDialectResourceHandle &handle) override {
    printKeywordOrString(cast<OpAsmDialectInterface>(handle.getDialect())
                             ->getResourceKey(handle));
  }
  LogicalResult pushCyclicPrinting(const void *item) override {
    return success(inProgress.insert(item));
  }
  void popCyclicPrinting() override { inProgress.pop_back(); }

  void printOptionalLocationSpecifier(Location) override {}
  void shadowRegionArgs(Region &, ValueRange) override {}
  void printOperand(Value value) override { printOperand(value, out); }
  void printOperand(Value value, raw_ostream &stream) override {
    stream << options.getValueName(value);
  }
  void printRegionArgument(BlockArgument argument,
                           ArrayRef<NamedAttribute> attributes,
                           bool omitType) override {
    printOperand(argument);
    if (!omitType)
      asAsmPrinter() << ": " << argument.getType();
    printOptionalAttrDict(attributes, {});
  }
  void printSuccessor(Block *block) override {
    out << options.getBlockLabel(block);
  }
  void printSuccessorAndUseList(Block *block, ValueRange operands) override {
    printSuccessor(block);
    if (!operands.empty())
      asAsmPrinter() << '(' << operands << " : " << operands.getTypes() << ')';
  }
  void printOptionalAttrDict(ArrayRef<NamedAttribute> attributes,
                             ArrayRef<StringRef> elided) override {
    printDictionary(" {", attributes, elided);
  }
  void printOptionalAttrDictWithKeyword(ArrayRef<NamedAttribute> attributes,
                                        ArrayRef<StringRef> elided) override {
    printDictionary(" attributes {", attributes, elided);
  }

  void printCustomOrGenericOp(Operation *op) override {
    if (!options.isGeneric && op->isRegistered())
      op->getName().printAssembly(op, *this, options.defaultDialect);
    else
      printGenericOp(op, true);
  }

  void printGenericOp(Operation *op, bool printOpName) override {
    if (printOpName)
      printString(op->getName().getStringRef());
    asAsmPrinter() << '(' << op->getOperands() << ')';
    if (op->getNumSuccessors()) {
      out << '[';
      llvm::interleaveComma(op->getSuccessors(), out,
                            [&](Block *block) { printSuccessor(block); });
      out << ']';
    }
    if (Attribute properties = op->getPropertiesAsAttribute())
      asAsmPrinter() << " <" << properties << '>';
    if (op->getNumRegions()) {
      out << " (";
      llvm::interleaveComma(op->getRegions(), out, [&](Region &region) {
        printRegion(region, true, true, true);
      });
      out << ')';
    }
    printOptionalAttrDict(op->getRawDictionaryAttrs().getValue(), {});
    out << " : ";
    printFunctionalType(op);
  }

  void printRegion(Region &region, bool printArguments, bool printTerminators,
                   bool printEmptyBlock) override {
    if (options.isBareBraces(region)) {
      out << "{\n}";
      return;
    }
    StringRef space = flushTokens();
    result.tokens.push_back(createRegionToken(space, region.getRegionNumber()));
    result.regions[region.getRegionNumber()] = {
        printArguments, printTerminators, printEmptyBlock};
  }

  void printAffineMapOfSSAIds(AffineMapAttr map, ValueRange operands) override {
    if (!map)
      return;
    unsigned dimensions = map.getValue().getNumDims();
    llvm::interleaveComma(
        map.getValue().getResults(), out, [&](AffineExpr result) {
          printAffineExprOfSSAIds(result, operands.take_front(dimensions),
                                  operands.drop_front(dimensions));
        });
  }

  void printAffineExprOfSSAIds(AffineExpr expression, ValueRange dimensions,
                               ValueRange symbols) override {
    TokenList tokens;
    appendTokens(saver.save(formatItem(expression)), tokens);
    for (const Token &token : tokens) {
      out << token.leadingTrivia;
      unsigned position;
      if (!llvm::to_integer(token.text.drop_front(), position, 10))
        out << token.text;
      else if (token.text.front() == 'd')
        printOperand(dimensions[position]);
      else if (token.text.front() == 's')
        asAsmPrinter() << "symbol(" << symbols[position] << ')';
      else
        out << token.text;
    }
  }

private:
  OpAsmPrinter &asAsmPrinter() { return *this; }

  StringRef flushTokens() {
    StringRef text = saver.save(buffer);
    buffer.clear();
    return appendTokens(text, result.tokens);
  }

  LogicalResult printAliasIfDefined(const void *item) {
    const std::string *alias = aliasPrinter.findAlias(item);
    if (alias)
      out << *alias;
    return success(alias);
  }

  void printDictionary(StringRef opening, ArrayRef<NamedAttribute> attributes,
                       ArrayRef<StringRef> elided) {
    auto printedAttributes =
        llvm::make_filter_range(attributes, [&](NamedAttribute attribute) {
          return !llvm::is_contained(elided, attribute.getName().strref());
        });
    if (printedAttributes.empty())
      return;
    out << opening;
    llvm::interleaveComma(
        printedAttributes, out,
        [&](NamedAttribute attribute) { printNamedAttribute(attribute); });
    out << '}';
  }

  const PrintOptions &options;
  AliasPrinter &aliasPrinter;
  llvm::StringSaver &saver;
  PrintedOp result;
  std::string buffer;
  mutable llvm::raw_string_ostream out{buffer};
  unsigned depth = 0;
  SetVector<const void *> inProgress;
};

} // namespace

Token createRegionToken(StringRef space, unsigned number) {
  // Few ops have more regions, and repeating the texts only makes their
  // alignment less exact.
  static constexpr StringRef tokenTexts[] = {"{0}", "{1}", "{2}", "{3}"};
  return {space, tokenTexts[number % std::size(tokenTexts)], number};
}

AliasPrinter::AliasPrinter(const SourceLayout &layout) {
  for (const auto &[name, type, offset] : layout.typeAliases)
    pendingAliases.push_back({name, type.getAsOpaquePointer(), offset});
  for (const auto &[name, attribute, offset] : layout.attributeAliases)
    // A scalar that equals an alias is most likely a coincidence.
    if (!isa<IntegerAttr, FloatAttr, StringAttr, UnitAttr>(attribute))
      pendingAliases.push_back({name, attribute.getAsOpaquePointer(), offset});
  llvm::sort(pendingAliases,
             [](const auto &a, const auto &b) { return a.offset > b.offset; });
}

void AliasPrinter::advanceTo(Offset offset) {
  for (; !pendingAliases.empty() && pendingAliases.back().offset < offset;
       pendingAliases.pop_back()) {
    aliases.try_emplace(pendingAliases.back().value,
                        pendingAliases.back().name);
    typeTextCache.clear();
  }
}

const std::string *AliasPrinter::findAlias(const void *typeOrAttribute) const {
  auto found = aliases.find(typeOrAttribute);
  return found == aliases.end() ? nullptr : &found->second;
}

std::string AliasPrinter::substituteAliases(auto root, std::string text) const {
  if (aliases.empty())
    return text;
  auto substituteAlias = [&](auto part) {
    const std::string *alias = findAlias(part.getAsOpaquePointer());
    if (!alias)
      return WalkResult::advance();
    std::string partText = formatItem(part);
    for (size_t position = 0;
         (position = text.find(partText, position)) != std::string::npos;) {
      // `i1` must not match in `i16` or `si1`, but must match in `4xi1`.
      bool isCompleteToken = !llvm::isAlnum(text[position + partText.size()]) &&
                             (position == 0 || text[position - 1] == 'x' ||
                              !llvm::isAlnum(text[position - 1]));
      if (isCompleteToken)
        text.replace(position, partText.size(), *alias);
      position += isCompleteToken ? alias->size() : 1;
    }
    return WalkResult::skip();
  };
  root.template walk<WalkOrder::PreOrder>(
      [&](Type part) { return substituteAlias(part); },
      [&](Attribute part) { return substituteAlias(part); });
  return text;
}

StringRef AliasPrinter::printToString(Type type) {
  std::string &text = typeTextCache[type];
  if (text.empty())
    text = substituteAliases(type, formatItem(type));
  return text;
}

std::string AliasPrinter::printToString(Attribute attribute, bool withType) {
  std::string text;
  llvm::raw_string_ostream out(text);
  attribute.print(out, /*elideType=*/!withType);
  return substituteAliases(attribute, std::move(text));
}

PrintedOp printOp(Operation *op, const PrintOptions &options,
                  AliasPrinter &aliasPrinter, llvm::StringSaver &saver) {
  return HeaderPrinter(options, aliasPrinter, saver).printHeader(op);
}

} // namespace mlird::rewrite
