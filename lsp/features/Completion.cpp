#include "lsp/features/Completion.h"

#include "lsp/features/CompletionContext.h"
#include "lsp/features/Documentation.h"
#include "lsp/features/EnumCases.h"
#include "lsp/ods/ODSDatabase.h"
#include "lsp/ods/SyntaxTemplate.h"
#include "lsp/syntax/HeaderLexer.h"
#include "lsp/syntax/Lexer.h"
#include "lsp/syntax/NameLookup.h"
#include "lsp/syntax/SyntaxTree.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <algorithm>
#include <cstdint>

namespace mlird::features {
namespace {

using syntax::Name;
using syntax::Occurrence;
using syntax::Op;
using syntax::Token;
using Item = CompletionItem;
using Kind = Token::Kind;

constexpr size_t maxNames = 100;
constexpr size_t maxEntries = 200;

/// Returns true if `typed` is a case-insensitive subsequence of `name`.
bool isAbbreviation(llvm::StringRef typed, llvm::StringRef name) {
  for (char c : name)
    if (!typed.empty() && llvm::toLower(c) == llvm::toLower(typed.front()))
      typed = typed.drop_front();
  return typed.empty();
}

bool isIdentifier(llvm::StringRef text) {
  return !text.empty() && (llvm::isAlpha(text.front()) || text.front() == '_');
}

class CompletionCollector : CompletionContext {
public:
  explicit CompletionCollector(const CompletionContext &context)
      : CompletionContext(context) {
    result.span = typedSpan;
  }

  CompletionList collectItems() && {
    if (isInComment)
      return result;
    if (cursorToken.is(Kind::Value))
      completeValue();
    else if (cursorToken.is(Kind::Symbol))
      addSymbols();
    else if (cursorToken.is(Kind::Block))
      addNames(Name::Kind::Block, Item::Kind::Block);
    else if (cursorToken.is(Kind::Attribute))
      addAliasesAndDialectRecords(Name::Kind::Attribute, Item::Kind::Attribute,
                                  "#");
    else if (cursorToken.is(Kind::Type))
      addAliasesAndDialectRecords(Name::Kind::Type, Item::Kind::Type, "!");
    else if (cursorToken.is(Kind::Number))
      addElementTypes();
    else if (isAtOpName())
      addOps();
    else if (isInTransformString())
      addOpNamesInString();
    else if (!addEnumCases() && !cursorToken.is(Kind::String))
      addHeaderItems();
    requestImpliedText();
    return result;
  }

private:
  using Slot = ipc::CompletionQuery::Slot;

  void setSlot(Slot slot, const Op &op) {
    ipc::CompletionQuery &query = getOrCreateQuery();
    query.slot = slot;
    query.opOffset = op.getNameSpan().begin;
    query.tokenEnd = cursorToken ? cursorToken.span.end : offset;
  }

  /// Sets the query's slot if types may imply the text at the cursor.
  void requestImpliedText() {
    if (cursorToken.is(Kind::Number, Kind::String, Kind::Symbol,
                       Kind::Attribute))
      return;
    if (const Op *owner = findLinalgLabelOwner()) {
      if (!previous ||
          (previous.is(Kind::LeftBrace) && !cursorToken.is(Kind::Value)))
        return setSlot(Slot::LinalgLabel, *owner);
      if (previous.is(Kind::Colon) && beforePrevious.is(Kind::Value))
        return setSlot(Slot::LinalgArgumentType, *owner);
    }
    if (!headerOp || cursorToken.is(Kind::Block))
      return;
    if (previous.is(Kind::LeftBrace) && headerOp->getName() == "linalg.generic")
      setSlot(Slot::LinalgAttributes, *headerOp);
    else if (result.query && !result.query->values.empty())
      setSlot(Slot::Operand, *headerOp);
    else if (!cursorToken.is(Kind::Value) && isAtType())
      setSlot(Slot::Type, *headerOp);
  }

  /// Returns the linalg op whose body has no op before the cursor, or null.
  const Op *findLinalgLabelOwner() const {
    const Op *op = document.findOpAt(offset);
    if (headerOp || !op || !op->getName().starts_with("linalg.") ||
        op->getRegions().empty())
      return nullptr;
    const syntax::Region &body = *op->getRegions().back();
    if (offset <= body.getSpan().begin ||
        (body.isClosed() && offset >= body.getSpan().end))
      return nullptr;
    if (body.getBlocks().empty())
      return op;
    const syntax::Block &entry = *body.getBlocks().front();
    bool hasOtherLabel = entry.getLabelSpan().size() != 0 &&
                         text.getLineNumber(entry.getLabelSpan().begin) !=
                             text.getLineNumber(offset);
    return entry.countOpsBefore(offset) == 0 && !hasOtherLabel ? op : nullptr;
  }

  /// Returns true in a string of a transform op that may be an op name.
  bool isInTransformString() const {
    return cursorToken.is(Kind::String) && headerOp &&
           (headerOp->getName().starts_with("transform.") ||
            getDefaultDialect(headerOp->getParentOp()) == "transform") &&
           (beforePrevious.isWord("op_name") ||
            beforePrevious.text == "!transform.op" ||
            (headerOp->getName().contains("match") &&
             previous.is(Kind::LeftSquare, Kind::Comma)));
  }

  void addOpNamesInString() {
    getOrCreateQuery().includeOps = true;
    if (typedPrefix.contains('.'))
      addOpsOfDialect();
    else
      addOpsOfAnyDialect(nullptr);
  }

  ipc::CompletionQuery &getOrCreateQuery() {
    if (!result.query)
      result.query = {result.span.begin};
    return *result.query;
  }

  /// Returns all visible definitions of `kind` if there are at most `maxNames`,
  /// so that the editor can match fuzzily; otherwise those that begin with the
  /// typed prefix.
  std::vector<Occurrence> collectVisibleNames(Name::Kind kind) {
    Offset position = result.span.begin;
    std::vector<Occurrence> found = syntax::collectVisibleDefinitions(
        document, position, kind, maxNames + 1);
    if (found.size() > maxNames) {
      result.isIncomplete = true;
      if (typedPrefix.size() > 1)
        found = syntax::collectVisibleDefinitions(document, position, kind,
                                                  maxNames, typedPrefix);
      // An exact match must not be dropped by the limit.
      auto use = found.size() == maxNames
                     ? syntax::findOccurrenceAt(document, offset)
                     : std::nullopt;
      if (auto exact =
              use ? syntax::lookupNameAt(*use, typedPrefix) : std::nullopt) {
        llvm::erase(found, *exact);
        found.insert(found.begin(), *exact);
      }
    }
    std::erase_if(found, [&](const Occurrence &definition) {
      return definition.name.span.begin == position ||
             (definition.op == headerOp &&
              definition.name.role == Name::Role::Result);
    });
    return found;
  }

  void completeValue() {
    // At the start of an op, the value is a new definition.
    const Op *op = document.findOpAt(cursorToken.span.begin);
    if (op && op->getSpan().begin != cursorToken.span.begin)
      addValues();
  }

  /// Adds the visible values. They come first in the list, in the order of the
  /// query's `values`.
  void addValues() {
    std::vector<Occurrence> values = collectVisibleNames(Name::Kind::Value);
    // Even far into a long function, its arguments are the most likely
    // candidates.
    if (result.isIncomplete)
      for (const Op *op = headerOp ? headerOp->getParentOp() : nullptr; op;
           op = op->getParentOp())
        for (const Name &name : op->getHeaderNames())
          if (Occurrence argument{name, op};
              name.role == Name::Role::Argument &&
              values.size() < 2 * maxNames &&
              argument.getIdentifier().starts_with(typedPrefix) &&
              !llvm::is_contained(values, argument))
            values.push_back(argument);

    for (const Occurrence &value : values) {
      uint32_t count =
          value.name.role == Name::Role::Result ? value.name.number : 1;
      for (uint32_t i = 0; i < count && result.items.size() < 3 * maxNames;
           ++i) {
        std::string label = value.getIdentifier().str();
        if (count > 1)
          label += "#" + std::to_string(i);
        result.items.push_back(
            {Item::Kind::Value, label, getDeclaredType(value)});
        getOrCreateQuery().values.push_back({value.name.span.begin, i});
      }
    }
  }

  void addDefinition(const Occurrence &definition, Item::Kind kind) {
    std::string label = definition.getIdentifier().str();
    // The generic syntax defines a symbol with a string literal.
    if (kind == Item::Kind::Symbol && label.starts_with('"')) {
      llvm::StringRef name =
          syntax::getBareSymbolName(definition.getIdentifier());
      bool isBare =
          isIdentifier(name) && llvm::all_of(name, [](char c) {
            return llvm::isAlnum(c) || llvm::StringRef("_$.").contains(c);
          });
      label = "@" + (isBare ? name.str() : label);
    }
    std::string source = formatDefinitionSnippet(definition);
    result.items.push_back(
        {kind, label,
         llvm::StringRef(source).split('\n').first.take_front(200).str()});
  }

  void addNames(Name::Kind kind, Item::Kind itemKind) {
    for (const Occurrence &definition : collectVisibleNames(kind))
      addDefinition(definition, itemKind);
  }

  void addSymbols() {
    if (auto occurrence = syntax::findOccurrenceAt(document, offset);
        occurrence && occurrence->isDefinition())
      return;
    Offset position = cursorToken.span.begin;
    if (!previous.is(Kind::Colon) || !beforePrevious.is(Kind::Colon))
      return addNames(Name::Kind::Symbol, Item::Kind::Symbol);
    auto outer =
        syntax::findOccurrenceAt(document, std::max<Offset>(position, 2) - 2);
    auto table = outer ? syntax::findDefinition(*outer) : std::nullopt;
    if (!table || table->op->getRegions().empty())
      return;
    for (const syntax::Block *block :
         table->op->getRegions().front()->getBlocks())
      for (const Op *op : block->getOps())
        if (std::optional<Name> symbol = syntax::findDefinedSymbol(*op);
            symbol &&
            isAbbreviation(typedPrefix.drop_front(),
                           text.getView(symbol->span)) &&
            checkCapacity())
          addDefinition({*symbol, op}, Item::Kind::Symbol);
  }

  bool checkCapacity() {
    bool isFull = result.items.size() >= maxEntries;
    result.isIncomplete |= isFull;
    return !isFull;
  }

  void addRecord(Item::Kind kind, llvm::StringRef label, llvm::StringRef name) {
    if (!checkCapacity() || !addedLabels.insert(label).second)
      return;
    if (std::optional<ods::ODSRecord> record = ods::findRecord(name))
      result.items.push_back(
          {kind, label.str(), record->summary.str(),
           shouldInsertTemplates() ? record->syntaxTemplate.value_or("") : "",
           record->name});
  }

  /// Adds the aliases of `kind`, then the dialect types or attributes that
  /// begin with `sigil`.
  void addAliasesAndDialectRecords(Name::Kind kind, Item::Kind itemKind,
                                   llvm::StringRef sigil) {
    if (cursorToken && !headerOp && !previous)
      return;
    if (!typedPrefix.contains('.'))
      addNames(kind, itemKind);
    if (!cursorToken)
      return;
    llvm::StringRef prefix =
        typedPrefix.contains('.') ? typedPrefix.split('.').first : typedPrefix;
    llvm::StringSet<> dialects;
    result.isIncomplete |= !typedPrefix.contains('.');
    for (llvm::StringRef name : ods::findNamesWithPrefix(prefix)) {
      llvm::StringRef dialect = name.split('.').first;
      if (dialect.drop_front() == "builtin")
        continue;
      if (typedPrefix != sigil)
        addRecord(itemKind, name, name);
      else if (dialects.insert(dialect).second)
        result.items.push_back({Item::Kind::Dialect, dialect.str()});
    }
  }

  void addOps() {
    getOrCreateQuery().includeOps = true;
    const Op *enclosingOp = document.findOpAt(offset);
    while (enclosingOp &&
           (!enclosingOp->findRegionAt(offset) ||
            enclosingOp->findRegionAt(offset)->getSpan().begin >= offset ||
            (enclosingOp->findRegionAt(offset)->isClosed() &&
             enclosingOp->findRegionAt(offset)->getSpan().end <= offset)))
      enclosingOp = enclosingOp->getParentOp();
    if (typedPrefix.contains('.'))
      addOpsOfDialect();
    else
      addOpsOfAnyDialect(enclosingOp);
    addUnknownOps();
  }

  void addOpsOfDialect() {
    std::vector<llvm::StringRef> names = ods::findNamesWithPrefix(
        typedPrefix.take_front(typedPrefix.find('.') + 1));
    bool isLong = names.size() > maxEntries;
    result.isIncomplete |= isLong;
    for (llvm::StringRef name : ods::getCommonOpNames())
      if (name.starts_with(typedPrefix))
        addRecord(Item::Kind::Op, name, name);
    // In a long list, `llvm.load` precedes `llvm.intr.abs`.
    for (llvm::StringRef name : names)
      if (name.starts_with(typedPrefix) &&
          name.count('.') == typedPrefix.count('.'))
        addRecord(Item::Kind::Op, name, name);
    for (llvm::StringRef name : names)
      if (!isLong || isAbbreviation(typedPrefix, name))
        addRecord(Item::Kind::Op, name, name);
  }

  void addOpsOfAnyDialect(const Op *enclosingOp) {
    result.isIncomplete = true;
    std::string defaultDialectPrefix =
        getDefaultDialect(enclosingOp).str() + ".";
    for (llvm::StringRef name : ods::findNamesWithPrefix(defaultDialectPrefix))
      if (llvm::StringRef bare = name.drop_front(defaultDialectPrefix.size());
          !cursorToken.is(Kind::String) && !bare.contains('.') &&
          name != "func.func" && isAbbreviation(typedPrefix, bare))
        addRecord(Item::Kind::Op, bare, name);
    for (llvm::StringRef name : ods::getCommonOpNames())
      if (isAbbreviation(typedPrefix, name))
        addRecord(Item::Kind::Op, name, name);

    std::vector<llvm::StringRef> names = ods::findNamesWithPrefix("");
    for (llvm::StringRef name : names)
      if (name.starts_with(typedPrefix) && !name.contains('.'))
        addRecord(Item::Kind::Dialect, name, name);
    if (typedPrefix.size() < 2)
      return;
    for (llvm::StringRef name : names)
      if (isIdentifier(name) &&
          name.rsplit('.').second.starts_with_insensitive(typedPrefix))
        addRecord(Item::Kind::Op, name, name);
    for (llvm::StringRef name : names)
      if (name.starts_with(typedPrefix))
        addRecord(Item::Kind::Op, name, name);
  }

  /// Adds the ops of unregistered dialects that are used near the cursor.
  void addUnknownOps() {
    size_t remainingOpCount = 1000;
    const Op *cursorOp = document.findOpAt(offset);
    const syntax::Block &top = document.getChunkAt(offset).getBody();
    auto addOpName = [&](const Op &op) {
      llvm::StringRef name = op.getName();
      if (op.getKind() == Op::Kind::Operation &&
          !op.getNameSpan().containsInclusive(offset) && name.contains('.') &&
          !name.ends_with(".") && isAbbreviation(typedPrefix, name) &&
          addedLabels.insert(name).second &&
          !ods::findRecord(name.split('.').first))
        result.items.push_back({Item::Kind::Op, name.str()});
      return --remainingOpCount > 0;
    };
    std::vector<llvm::ArrayRef<const Op *>> queue;
    auto enqueueBlock = [&](const syntax::Block &block) {
      size_t precedingCount = block.countOpsBefore(offset);
      queue.push_back(block.getOps()
                          .drop_front(precedingCount -
                                      std::min<size_t>(precedingCount, 200))
                          .take_front(400));
    };
    enqueueBlock(cursorOp ? cursorOp->getParent() : top);
    enqueueBlock(top);
    for (size_t i = 0; i < queue.size(); ++i)
      for (const Op *op : llvm::ArrayRef(queue[i])) {
        if (!addOpName(*op))
          return;
        for (const syntax::Region *region : op->getRegions())
          if (!region->getBlocks().empty())
            enqueueBlock(*region->getBlocks().front());
      }
  }

  void
  addBuiltins(llvm::function_ref<bool(const ods::BuiltinKeyword &)> predicate) {
    for (const ods::BuiltinKeyword &keyword : ods::getBuiltinKeywords())
      if (predicate(keyword) && addedLabels.insert(keyword.text).second)
        result.items.push_back(
            {keyword.isType() ? Item::Kind::Type : Item::Kind::Attribute,
             keyword.text.str(),
             ods::findRecord(keyword.recordName)->summary.str(),
             keyword.syntaxTemplate, keyword.recordName});
  }

  /// Adds the element types that may follow a shape such as `tensor<4x8x`.
  void addElementTypes() {
    size_t shape = std::min(typedPrefix.find_first_not_of("0123456789x"),
                            typedPrefix.size());
    if (!typedPrefix.take_front(shape).ends_with("x") || typedPrefix == "0x")
      return;
    result.span.begin += shape;
    addBuiltins([](const ods::BuiltinKeyword &keyword) {
      return keyword.isType() && keyword.text != "tensor";
    });
  }

  bool addEnumCases() {
    if (headerOp)
      for (llvm::StringRef candidate :
           findEnumCasesAt(document, *headerOp,
                           cursorToken ? cursorToken.span.begin : offset))
        result.items.push_back({Item::Kind::Keyword, candidate.str()});
    if (result.items.empty())
      return false;
    getOrCreateQuery().includeKeywords = !cursorToken.is(Kind::String);
    return true;
  }

  /// Adds the items that may appear in an op's header when no sigil has been
  /// typed.
  void addHeaderItems() {
    // In `tensor<?x`, the lexer produces a `Word` token for `x`.
    if (previous.text == "?" && typedPrefix.starts_with("x"))
      return addElementTypes();
    if (isAtType()) {
      addBuiltins([](const ods::BuiltinKeyword &candidate) {
        return candidate.isType();
      });
      return addAliasesAndDialectRecords(Name::Kind::Type, Item::Kind::Type,
                                         "!");
    }
    // Any attribute may be a type, and attributes may appear almost anywhere.
    if (cursorToken && !previous.is(Kind::Value, Kind::LeftBrace))
      addBuiltins([&](const ods::BuiltinKeyword &candidate) {
        return candidate.text.starts_with(typedPrefix);
      });
    if (!headerOp)
      return;
    bool mayBeOperand = !previous.is(
        Kind::Value, Kind::RightParen, Kind::Number, Kind::RightSquare,
        Kind::RightBrace, Kind::Greater, Kind::LeftBrace, Kind::Less);
    mayBeOperand &= !isInAttributeDictionary();
    bool isAlias = headerOp->getKind() == Op::Kind::Alias;
    if (!cursorToken && mayBeOperand && !isAlias)
      addValues();
    if (isAlias || headerOp->getName().ends_with("constant") ||
        (previous.is(Kind::Equal) && !beforePrevious.is(Kind::Value))) {
      addBuiltins([](const ods::BuiltinKeyword &candidate) {
        return !candidate.isType();
      });
      addAliasesAndDialectRecords(Name::Kind::Attribute, Item::Kind::Attribute,
                                  "#");
    }
    if (isAlias)
      return;
    getOrCreateQuery().includeKeywords = true;
    std::optional<ods::ODSRecord> record = findOpRecord(*headerOp);
    if (!record)
      return;
    if (isInAttributeDictionary())
      for (const ods::ODSMember &member : record->parseMembers())
        if (member.kind == "attribute")
          result.items.push_back({Item::Kind::Attribute, member.name.str(),
                                  member.constraint.str()});
    // Heuristic keywords from the template, which the parser's keywords
    // replace.
    for (const auto &templateToken :
         ods::tokenizeTemplate(record->syntaxTemplate.value_or("")))
      if (llvm::StringRef keyword =
              templateToken.text.ltrim(" ,:)]").take_while(
                  [](char c) { return llvm::isAlnum(c) || c == '_'; });
          templateToken.kind == ods::TemplateToken::Kind::Text &&
          isIdentifier(keyword) && addedLabels.insert(keyword).second)
        result.items.push_back({Item::Kind::Keyword, keyword.str()});
  }

  llvm::StringSet<> addedLabels;
  CompletionList result;
};

} // namespace

void CompletionList::mergeQueryResult(
    const syntax::Document &document,
    ipc::CompletionQuery::Result queryResult) {
  for (auto [item, type] : llvm::zip(items, queryResult.types))
    if (!type.empty())
      item.detail = std::move(type);
  // The values come first in `items`.
  std::vector<std::pair<unsigned, Item>> scored;
  for (auto [score, item] : llvm::zip(queryResult.valueScores, items))
    scored.emplace_back(score, std::move(item));
  llvm::stable_sort(
      scored, [](const auto &a, const auto &b) { return a.first > b.first; });
  for (auto [entry, item] : llvm::zip(scored, items))
    item = std::move(entry.second);
  if (!queryResult.keywords.empty())
    std::erase_if(items, [](const Item &item) {
      return item.kind == Item::Kind::Keyword;
    });

  std::vector<Item> exact;
  if (!queryResult.impliedText.empty()) {
    using Slot = ipc::CompletionQuery::Slot;
    exact.push_back(
        {query->slot == Slot::Operand            ? Item::Kind::Value
         : query->slot == Slot::LinalgLabel      ? Item::Kind::Block
         : query->slot == Slot::LinalgAttributes ? Item::Kind::Attribute
                                                 : Item::Kind::Type,
         std::move(queryResult.impliedText), "implied by the context"});
  }
  for (std::string &keyword : queryResult.keywords)
    if (isIdentifier(keyword))
      exact.push_back({Item::Kind::Keyword, std::move(keyword)});
  for (std::string &op : queryResult.ops)
    if (isAbbreviation(document.getText().getView(span), op))
      exact.push_back({Item::Kind::Op, std::move(op)});
  llvm::StringSet<> labels;
  items.insert(items.begin(), exact.begin(), exact.end());
  std::erase_if(items, [&](const Item &item) {
    return !labels.insert(item.label).second;
  });
}

CompletionList computeCompletions(const syntax::Document &document,
                                  Offset offset) {
  return CompletionCollector(CompletionContext(document, offset))
      .collectItems();
}

} // namespace mlird::features
