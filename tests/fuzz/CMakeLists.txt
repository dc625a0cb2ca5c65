# libFuzzer targets for mlird's parsers. run.sh builds and runs them.
set(sanitizers -g1 -O1 -UNDEBUG -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined -fno-sanitize=vptr
  -fno-sanitize-recover=all)

# fuzzed_library(NAME HEADER_SET patterns...): a copy of some sources with sanitizers and coverage.
function(fuzzed_library name headers)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB sources ${ARGN})
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${sources})
  target_compile_options(${name} PRIVATE ${sanitizers} -fsanitize=fuzzer-no-link)
  get_target_property(precompiled ${headers} PRECOMPILE_HEADERS)
  target_precompile_headers(${name} PRIVATE ${precompiled})
  # clang-tidy would read each file twice.
  set_property(TARGET ${name} PROPERTY EXPORT_COMPILE_COMMANDS OFF)
endfunction()

function(fuzzer name source)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${source})
  target_compile_options(fuzz-${name} PRIVATE ${sanitizers} -fsanitize=fuzzer)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=address,undefined,fuzzer)
  target_link_libraries(fuzz-${name} PRIVATE ${ARGN})
endfunction()

find_package(simdjson REQUIRED)
fuzzed_library(FuzzedParsers PlainHeaders compiler/config/*.cpp lsp/syntax/*.cpp lsp/lit/*.cpp
  lsp/features/Documentation.cpp lsp/features/Format.cpp lsp/features/Navigation.cpp lsp/features/DocumentSymbols.cpp
  lsp/features/FoldingRanges.cpp lsp/features/SelectionRanges.cpp
  lsp/features/Rename.cpp lsp/features/SemanticTokens.cpp lsp/ipc/Frame.cpp lsp/protocol/Framing.cpp
  tests/support/SyntaxTreeOracle.cpp)
target_link_libraries(FuzzedParsers PUBLIC MlirdOds LLVMSupport simdjson::simdjson)
fuzzer(index SyntaxTree.cpp FuzzedParsers)
fuzzer(framing Framing.cpp FuzzedParsers)
fuzzer(worker WorkerMessages.cpp FuzzedParsers)
fuzzer(settings Settings.cpp FuzzedParsers)
fuzzer(lit LitComments.cpp FuzzedParsers)

fuzzed_library(FuzzedDialect MlirHeaders compiler/emithls/*.cpp compiler/support/ir/*.cpp)
add_dependencies(FuzzedDialect MlirdEmitHLSGenerated)
target_link_libraries(FuzzedDialect PUBLIC MLIR LLVM)
fuzzer(emithls EmitHls.cpp FuzzedDialect)
