// EmitDeclarations.cpp - Emits C++ declarations and array initializers.

#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/emitter/CodeBuffer.h"
#include "compiler/hls/emitter/FunctionEmitter.h"

#include "llvm/ADT/StringExtras.h"

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

using namespace mlir;
using namespace mlird::emithls;

namespace mlird::hls {
namespace {

std::string formatInitializerList(ArrayRef<std::string> elements,
                                  ArrayRef<int64_t> shape) {
  if (shape.empty())
    return elements.front();
  SmallVector<std::string> rows;
  size_t rowSize = elements.size() / shape.front();
  for (; !elements.empty(); elements = elements.drop_front(rowSize))
    rows.push_back(formatInitializerList(elements.take_front(rowSize),
                                         shape.drop_front()));
  return "{" + llvm::join(rows, ", ") + "}";
}

void emitInitializerList(CodeBuffer &out, Location source,
                         const std::string &prefix,
                         ArrayRef<std::string> elements,
                         ArrayRef<int64_t> shape, StringRef suffix) {
  if (elements.size() < CodeBuffer::maxWidth) {
    std::string line =
        prefix + formatInitializerList(elements, shape) + suffix.str();
    if (out.fitsOnLine(line.size()))
      return out.addLine(source, line);
  }
  out.addLine(source, prefix + "{");
  ++out.depth;
  if (shape.size() > 1) {
    size_t rowSize = elements.size() / shape.front();
    for (; !elements.empty(); elements = elements.drop_front(rowSize))
      emitInitializerList(out, source, "", elements.take_front(rowSize),
                          shape.drop_front(), ",");
  } else {
    std::string line;
    for (const std::string &element : elements) {
      if (!line.empty() && !out.fitsOnLine(line.size() + element.size() + 2))
        out.addLine(source, std::exchange(line, ""));
      line += (line.empty() ? "" : " ") + element + ",";
    }
    out.addLine(source, line);
  }
  --out.depth;
  out.addLine(source, "}" + suffix.str());
}

} // namespace

std::string TranslationUnitState::formatDeclarator(Type type, StringRef name) {
  std::string text = name.str();
  if (auto pointer = dyn_cast<PointerType>(type)) {
    type = pointer.getElementType();
    text = isa<ArrayType>(type) ? text + "[]" : "*" + text;
  }
  if (auto array = dyn_cast<ArrayType>(type))
    for (int64_t extent : array.getShape())
      text += "[" + std::to_string(extent) + "]";
  return exprEmitter.getTypeName(getAccessedType(type)) + " " + text;
}

void TranslationUnitState::declareArray(Location source,
                                        const std::string &declaration,
                                        Attribute literal) {
  if (!literal)
    return code.addLine(source, declaration + ";");
  auto dense = cast<DenseElementsAttr>(literal);
  std::vector<std::string> elements;
  for (Attribute element : dense.getValues<Attribute>())
    elements.push_back(exprEmitter.emitLiteral(element).text);
  emitInitializerList(code, source, declaration + " = ", elements,
                      dense.getType().getShape(), ";");
}

void TranslationUnitState::declareGlobal(GlobalOp global, StringRef name) {
  declareArray(global.getLoc(),
               (global.getIsConst() ? "static const " : "static ") +
                   formatDeclarator(global.getType(), name),
               isZeroInitialized(global) ? nullptr
                                         : global.getInitNumberAttr());
}

bool isZeroInitialized(GlobalOp global) {
  auto splat =
      dyn_cast_if_present<SplatElementsAttr>(global.getInitNumberAttr());
  return splat && !global.getIsConst() &&
         llvm::all_of(splat.getRawData(), [](char byte) { return byte == 0; });
}

} // namespace mlird::hls
