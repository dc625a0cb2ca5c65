#include "lsp/ods/ODSDatabase.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <cstdint>
#include <iterator>

namespace mlird::ods {
namespace {

// Defines `entryText`, in which each record's five fields are NUL-terminated,
// and `entryStarts`, sorted by name.
#include "lsp/ods/Entries.inc"

/// The template of an op that has no declarative assembly format.
constexpr llvm::StringLiteral unknownTemplate = "?";

struct CommonOp {
  llvm::StringRef name;
  /// Overrides the generated template unless empty.
  llvm::StringRef syntaxTemplate;
};

// clang-format off
constexpr CommonOp commonOpTable[] = {
    {"func.func", " ${@name}(${%arguments...})$[ -> ${types}$] {$0}"},
    {"func.return", ""},
    {"func.call", " ${@callee}(${%operands...}) : (${types}) -> ${result type}"},
    {"arith.constant", " ${value} : ${type}"},
    {"arith.addi", ""}, {"arith.addf", ""}, {"arith.muli", ""}, {"arith.mulf", ""},
    {"arith.subi", ""}, {"arith.subf", ""}, {"arith.cmpi", ""}, {"arith.cmpf", ""},
    {"arith.index_cast", ""},
    {"arith.select", " ${%condition}, ${%true_value}, ${%false_value} : ${type}"},
    {"scf.for", " ${%i} = ${%lowerBound} to ${%upperBound} step ${%step}$[ iter_args(${%initArgs...}) -> (${types})$] {$0}"},
    {"scf.if", " ${%condition}$[ -> (${types})$] {$0}$[ else {$0}$]"},
    {"scf.while", " (${%x} = ${%inits...}) : (${types}) -> (${result types}) {$0} do {$0}"},
    {"scf.parallel", " (${%i...}) = (${%lowerBound...}) to (${%upperBound...}) step (${%step...})$[ init (${%initVals...}) -> ${types}$] {$0}"},
    {"scf.forall", " (${%i...}) in (${upperBounds...})$[ shared_outs(${%outputs...}) -> (${types})$] {$0}"},
    {"scf.execute_region", "$[ -> ${type}$] {$0}"},
    {"scf.yield", ""},
    {"affine.for", " ${%i} = ${lowerBound} to ${upperBound}$[ step ${step}$]$[ iter_args(${%inits...}) -> (${types})$] {$0}"},
    {"affine.if", " ${#set}(${%dimensions...})$[[${%symbols...}]$]$[ -> ${types}$] {$0}$[ else {$0}$]"},
    {"affine.parallel", " (${%i...}) = (${lowerBounds...}) to (${upperBounds...})$[ step (${steps...})$] {$0}"},
    {"affine.load", " ${%memref}[${%indices...}] : ${memref type}"},
    {"affine.store", " ${%value}, ${%memref}[${%indices...}] : ${memref type}"},
    {"affine.apply", " ${#map}(${%dimensions...})$[[${%symbols...}]$]"},
    {"affine.min", " ${#map}(${%dimensions...})$[[${%symbols...}]$]"},
    {"affine.max", " ${#map}(${%dimensions...})$[[${%symbols...}]$]"},
    {"memref.alloc", ""}, {"memref.alloca", ""}, {"memref.load", ""}, {"memref.store", ""},
    {"memref.subview", " ${%source}[${offsets...}] [${sizes...}] [${strides...}] : ${source type} to ${result type}"},
    {"memref.global", "$[ \"private\"$]$[ constant$] ${@sym_name} : ${type}$[ = ${initial_value}$]"},
    {"tensor.empty", ""}, {"tensor.extract", ""}, {"tensor.insert", ""},
    {"tensor.extract_slice", " ${%source}[${offsets...}] [${sizes...}] [${strides...}] : ${source type} to ${result type}"},
    {"tensor.insert_slice", " ${%source} into ${%dest}[${offsets...}] [${sizes...}] [${strides...}] : ${source type} into ${dest type}"},
    {"linalg.generic", " {indexing_maps = [${indexing_maps...}], iterator_types = [${iterator_types...}]} ins(${%inputs...} : ${input types...}) outs(${%outputs...} : ${output types...}) {$0}$[ -> ${types}$]"},
    {"linalg.matmul", " ins(${%a}, ${%b} : ${a type}, ${b type}) outs(${%c} : ${c type})$[ -> ${type}$]"},
    {"linalg.fill", " ins(${%value} : ${type}) outs(${%output} : ${output type})$[ -> ${result type}$]"},
    {"linalg.yield", " ${%values...} : ${types}"},
    {"vector.transfer_read", " ${%base}[${%indices...}], ${%padding}$[, ${%mask}$] : ${base type}, ${vector type}"},
    {"vector.transfer_write", " ${%valueToStore}, ${%base}[${%indices...}]$[, ${%mask}$] : ${vector type}, ${base type}"},
    {"cf.br", ""}, {"cf.cond_br", ""},
    {"gpu.module", " ${@sym_name} {$0}"},
    {"gpu.func", " ${@name}(${%arguments...}) kernel {$0}"},
    {"llvm.func", " ${@name}(${%arguments...})$[ -> ${type}$] {$0}"},
    {"llvm.call", " ${@callee}(${%operands...}) : (${types}) -> ${result type}"},
    {"emithls.func", " ${@name}(${%arguments...}) {$0}"},
    {"emithls.for", " ${%i} = ${lowerBound} to ${upperBound} step ${step} {$0}"},
    {"builtin.module", ""},
};

constexpr BuiltinKeyword builtinKeywords[] = {
    {"index", "!builtin.Index"},
    {"i1", "!builtin.Integer"}, {"i8", "!builtin.Integer"}, {"i16", "!builtin.Integer"},
    {"i32", "!builtin.Integer"}, {"i64", "!builtin.Integer"},
    {"f16", "!builtin.Float16"}, {"bf16", "!builtin.BFloat16"}, {"tf32", "!builtin.FloatTF32"},
    {"f32", "!builtin.Float32"}, {"f64", "!builtin.Float64"},
    {"f80", "!builtin.Float80"}, {"f128", "!builtin.Float128"},
    {"memref", "!builtin.MemRef", "<${4x4}x${f32}>"},
    {"tensor", "!builtin.RankedTensor", "<${4x4}x${f32}>"},
    {"vector", "!builtin.Vector", "<${4}x${f32}>"},
    {"complex", "!builtin.Complex", "<${f32}>"},
    {"tuple", "!builtin.Tuple", "<${types}>"},
    {"none", "!builtin.None"},
    {"affine_map", "#builtin.AffineMap", "<(${d0}) -> (${d0})>"},
    {"affine_set", "#builtin.IntegerSet", "<(${d0}) : (${d0 >= 0})>"},
    {"array", "#builtin.DenseArray", "<${i64}: ${elements}>"},
    {"dense", "#builtin.DenseIntOrFPElements", "<${elements}>"},
    {"dense_resource", "#builtin.DenseResourceElements", "<${name}>"},
    {"sparse", "#builtin.SparseElements", "<${indices}, ${values}>"},
    {"strided", "#builtin.StridedLayout", "<[${strides}], offset: ${0}>"},
    {"true", "#builtin.Integer"}, {"false", "#builtin.Integer"}, {"unit", "#builtin.Unit"},
};
// clang-format on

const uint32_t *findLowerBound(llvm::StringRef name) {
  return llvm::partition_point(entryStarts, [&](uint32_t start) {
    return llvm::StringRef(entryText + start) < name;
  });
}

} // namespace

std::vector<ODSMember> ODSRecord::parseMembers() const {
  std::vector<ODSMember> members;
  for (llvm::StringRef line : llvm::split(memberLines, '\n')) {
    if (line.empty())
      continue;
    llvm::SmallVector<llvm::StringRef, 4> parts;
    line.split(parts, '\t');
    members.push_back({parts[0], parts[1], parts[2]});
    llvm::SplitString(parts[3], members.back().cases);
  }
  return members;
}

std::optional<ODSRecord> findRecord(llvm::StringRef name) {
  const uint32_t *start = findLowerBound(name);
  if (start == std::end(entryStarts) || entryText + *start != name)
    return std::nullopt;
  const char *cursor = entryText + *start;
  auto readField = [&] {
    llvm::StringRef text = cursor;
    cursor = text.end() + 1;
    return text;
  };
  ODSRecord record{readField(), readField(), readField(), readField(),
                   readField()};
  for (const CommonOp &op : commonOpTable)
    if (op.name == name && !op.syntaxTemplate.empty())
      record.syntaxTemplate = op.syntaxTemplate;
  if (record.syntaxTemplate == unknownTemplate)
    record.syntaxTemplate.reset();
  return record;
}

std::vector<llvm::StringRef> findNamesWithPrefix(llvm::StringRef prefix) {
  std::vector<llvm::StringRef> names;
  for (uint32_t start :
       llvm::ArrayRef(findLowerBound(prefix), std::end(entryStarts))) {
    llvm::StringRef name = entryText + start;
    if (!name.starts_with(prefix))
      break;
    names.push_back(name);
  }
  return names;
}

llvm::ArrayRef<BuiltinKeyword> getBuiltinKeywords() { return builtinKeywords; }

std::optional<ODSRecord> findKeywordRecord(llvm::StringRef word) {
  for (const BuiltinKeyword &keyword : builtinKeywords)
    if (keyword.text == word)
      return findRecord(keyword.recordName);
  if (word.consume_front("f"))
    return findRecord("!builtin.Float" + word.str());
  unsigned width;
  if ((word.consume_front("i") || word.consume_front("si") ||
       word.consume_front("ui")) &&
      !word.getAsInteger(10, width))
    return findRecord("!builtin.Integer");
  return std::nullopt;
}

std::vector<llvm::StringRef> getCommonOpNames() {
  std::vector<llvm::StringRef> names;
  for (const CommonOp &op : commonOpTable)
    names.push_back(op.name);
  return names;
}

} // namespace mlird::ods
