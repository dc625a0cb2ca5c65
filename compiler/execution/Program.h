// Program.h - Compiles a function with MLIR's JIT, and calls it in a child
// process.

#pragma once

#include "compiler/execution/ChildProcess.h"
#include "compiler/execution/RuntimeChecks.h"
#include "compiler/execution/Signature.h"

#include "mlir/IR/BuiltinOps.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace mlir {
class ExecutionEngine;
} // namespace mlir

namespace mlird::execution {

struct CompileOptions {
  /// Whether an op that produces poison is a fault.
  bool rejectsPoison = false;
  /// Whether each allocation is initialized with the `fillByte` of the call.
  bool fillsAllocations = false;
};

/// The reason why a call did not return.
struct Fault {
  /// The location of the op if it is known, and otherwise of the function.
  mlir::Location location;
  std::string message;
  bool isTimeout = false;
};

struct CallResult {
  std::optional<Fault> fault;
  /// The results, and the arguments after the call; empty after a fault.
  std::vector<Array> results, arguments;
  std::string output;
  double cpuSeconds = 0;
};

class Program {
public:
  /// Compiles the function `name` of `module`, which it lowers in place. Emits
  /// an error and returns null on failure. The context must outlive the result.
  static std::unique_ptr<Program> compile(mlir::ModuleOp module,
                                          llvm::StringRef name,
                                          const CompileOptions &options = {});
  ~Program();

  /// Calls the function with `arguments`, which must match `signature`. Fails
  /// if no process can be created.
  llvm::Expected<CallResult> callFunction(llvm::ArrayRef<Argument> arguments,
                                          const ChildLimits &limits,
                                          uint8_t fillByte = 0) const;

  Signature signature;
  /// Whether an op has a fastmath flag.
  bool usesFastMath = false;
  /// The integer constants of the module, sorted.
  std::vector<int64_t> integerConstants;

private:
  explicit Program(mlir::Location location);
  mlir::LogicalResult createEngine(mlir::ModuleOp module,
                                   const CompileOptions &options);

  mlir::Location location;
  std::vector<RuntimeCheck> checks;
  std::unique_ptr<mlir::ExecutionEngine> engine;
  void (*entryPoint)(void **) = nullptr;
  bool hasConstructors = false;
};

} // namespace mlird::execution
