// CodeBuffer.h - Buffers indented lines of C++ code with their source map.

#pragma once

#include "compiler/target/Target.h"

#include <algorithm>
#include <string>
#include <vector>

namespace mlird::hls {

class CodeBuffer {
public:
  /// The column at which long lists are wrapped.
  static constexpr size_t maxWidth = 100;

  void addLine(mlir::Location source, std::string text) {
    lines.push_back({depth, std::move(text), {{source, 0, std::string::npos}}});
  }
  void addBlankLine() {
    if (!lines.empty() && !lines.back().text.empty() &&
        !lines.back().text.ends_with('{'))
      lines.push_back({0, "", {}});
  }
  /// Maps `text` in the last line to `source`. Maps the entire line if it does
  /// not contain `text`.
  void addSourceMapping(mlir::Location source, llvm::StringRef text) {
    size_t begin = lines.back().text.find(text);
    lines.back().sourceMap.push_back(
        begin == std::string::npos
            ? TargetOutput::SourceMapEntry{source, 0, std::string::npos}
            : TargetOutput::SourceMapEntry{source, begin, begin + text.size()});
  }
  void removeLastLine() { lines.pop_back(); }
  size_t size() const { return lines.size(); }
  bool fitsOnLine(size_t length) const {
    return 2 * depth + length <= maxWidth;
  }

  void appendTo(TargetOutput &output) const {
    for (const Line &line : lines) {
      output.text.append(2 * line.depth, ' ');
      size_t start = output.text.size();
      output.text += line.text;
      output.text += '\n';
      for (auto [source, begin, end] : line.sourceMap)
        output.sourceMap.push_back(
            {source, start + begin, start + std::min(end, line.text.size())});
    }
  }

  unsigned depth = 0;

private:
  struct Line {
    unsigned depth;
    std::string text;
    llvm::SmallVector<TargetOutput::SourceMapEntry, 1> sourceMap;
  };
  std::vector<Line> lines;
};

} // namespace mlird::hls
