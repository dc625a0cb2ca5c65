// Settings.cpp - Fuzzes the parsers of mlird.json and of pipeline text.

#include "compiler/config/Settings.h"
#include "compiler/config/PipelineParser.h"
#include "tests/fuzz/Fuzz.h"

#include <string>

namespace mlird::fuzz {

void runFuzzTarget(FuzzedDataProvider &input) {
  std::string text = input.ConsumeRemainingBytesAsString();
  SettingsFile file = parseSettings(text, "/project");
  for (const SettingsFile::ConfigDiagnostic &error : file.diagnostics)
    require(error.offset <= text.size(),
            "expected the error's offset to be within the text");
  for (const auto &[name, stages] : file.settings.pipelines)
    consumeError(resolvePipeline(name, file.settings.pipelines).takeError());

  llvm::Expected<Pipeline> pipeline = resolvePipeline(text, {{"named", "cse"}});
  if (!pipeline)
    return consumeError(pipeline.takeError());
  for (const PipelineElement &step : splitIntoSinglePasses(*pipeline))
    splitOptions(step.options);
  std::string printed = printPipeline(*pipeline);
  llvm::Expected<Pipeline> reparsed = parsePipeline(printed);
  require(reparsed && printPipeline(*reparsed) == printed,
          "expected the pipeline to round-trip through print and parse");
}

} // namespace mlird::fuzz
