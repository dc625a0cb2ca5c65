// InsertIncludes.cpp - Inserts one include for each header that a module's
// types and ops require.

#include "compiler/emithls/EmitHLS.h"
#include "compiler/hls/transforms/Passes.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlird::emithls;

namespace mlird::hls {

void insertIncludes(ModuleOp module) {
  llvm::StringSet<> requiredHeaders;
  AttrTypeWalker types;
  types.addWalk([&](Type type) {
    if (type.isIndex())
      requiredHeaders.insert("cstddef");
    else if (isa<IntegerType>(type) && !type.isInteger(1))
      requiredHeaders.insert("ap_int.h");
    else if (isa<StreamType>(type))
      requiredHeaders.insert("hls_stream.h");
  });
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != module && isa<ModuleOp>(op))
      return WalkResult::skip();
    for (Type type : op->getResultTypes())
      types.walk(type);
    for (Region &region : op->getRegions())
      for (Type type : region.getArgumentTypes())
        types.walk(type);
    if (auto global = dyn_cast<GlobalOp>(op))
      types.walk(global.getType());
    if (isa<MinOp, MaxOp>(op))
      requiredHeaders.insert("algorithm");
    if (isa<MathOp>(op) ||
        (isa<RemOp>(op) && isa<FloatType>(op->getResult(0).getType())))
      requiredHeaders.insert("cmath");
    return WalkResult::advance();
  });
  for (IncludeOp include : module.getOps<IncludeOp>())
    requiredHeaders.erase(include.getHeader());
  auto builder = OpBuilder::atBlockBegin(module.getBody());
  for (StringRef header :
       {"cstddef", "algorithm", "cmath", "ap_int.h", "hls_stream.h"})
    if (requiredHeaders.contains(header))
      IncludeOp::create(builder, module.getLoc(), header);
}

} // namespace mlird::hls
