#include "compiler/target/Target.h"

#include "compiler/support/ir/SourceLocations.h"

#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace mlird {

const Target *findTarget(StringRef name) {
  for (const Target *target : Registry<Target>::getAll())
    if (target->getName() == name)
      return target;
  return nullptr;
}

/// Returns `location` without any name that the printer cannot print as in the
/// source.
static Location getPrintableLocation(Location location) {
  auto name = dyn_cast<NameLoc>(location);
  if (!name)
    return location;
  StringRef first = name.getName().strref().split(',').first;
  return first.empty() || llvm::isDigit(first.front())
             ? name.getChildLoc()
             : withValueName(name, first);
}

TargetOutput renderAsMlir(Operation *op, ValueNames names) {
  OpPrintingFlags flags;
  if (names == ValueNames::Source) {
    flags.printNameLocAsPrefix();
    op->walk([](Operation *inner) {
      inner->setLoc(getPrintableLocation(inner->getLoc()));
      for (Region &region : inner->getRegions())
        for (Block &block : region)
          for (BlockArgument argument : block.getArguments())
            argument.setLoc(getPrintableLocation(argument.getLoc()));
    });
  }
  TargetOutput output;
  AsmState::LocationMap positions;
  AsmState state(op, flags.assumeVerified(), &positions);
  llvm::raw_string_ostream out(output.text);
  op->print(out, state);
  if (!StringRef(output.text).ends_with("\n"))
    out << '\n';

  SmallVector<StringRef> lines;
  StringRef(output.text).split(lines, '\n');
  op->walk<WalkOrder::PreOrder>([&](Operation *printed) {
    auto position = positions.find(printed);
    if (position == positions.end() || position->second.first > lines.size())
      return;
    StringRef line = lines[position->second.first - 1].ltrim();
    size_t begin = line.data() - output.text.data();
    output.sourceMap.push_back({printed->getLoc(), begin, begin + line.size()});
  });
  return output;
}

} // namespace mlird
