#include "lsp/lit/SplitFile.h"

#include "llvm/ADT/STLExtras.h"

#include <cstdint>
#include <iterator>

using namespace llvm;

namespace mlird::lit {

bool runsSplitFile(ArrayRef<RunLine> runLines) {
  return any_of(collectCommands(runLines), [](const Command &command) {
    return command.tool == "split-file";
  });
}

SplitFile::SplitFile(const syntax::TextBuffer &text,
                     const CommentIndex &comments) {
  if (!runsSplitFile(findRunLines(text, comments)))
    return;
  for (uint32_t number = 0; number < text.getLineCount(); ++number) {
    Span line = text.getLineSpan(number);
    if (StringRef name = text.getView(line).rtrim();
        name.consume_front("//--- "))
      parts.push_back(
          {line.begin, name.ends_with(".mlir") || !name.contains('.')});
  }
}

const SplitFile::Part &SplitFile::getPartAt(Offset offset) const {
  return *std::prev(partition_point(
      parts, [&](const Part &part) { return part.begin <= offset; }));
}

} // namespace mlird::lit
