// ListTargets.cpp - Lists the registered preview targets.

#include "lsp/ipc/ListTargets.h"

#include "compiler/support/Registry.h"
#include "compiler/target/Target.h"
#include "lsp/worker/handlers/RequestHandler.h"

#include "llvm/ADT/STLExtras.h"

#include <utility>
#include <vector>

namespace mlird::worker {

static std::vector<ipc::TargetDescriptor>
listTargets(const ipc::ListTargetsRequest &, RequestContext &) {
  auto targets = llvm::to_vector_of<const Target *>(Registry<Target>::getAll());
  llvm::sort(targets, [](const Target *lhs, const Target *rhs) {
    return std::pair(lhs->getPresentation().sortKey, lhs->getName()) <
           std::pair(rhs->getPresentation().sortKey, rhs->getName());
  });
  std::vector<ipc::TargetDescriptor> descriptors;
  for (const Target *target : targets) {
    TargetPresentation presentation = target->getPresentation();
    descriptors.push_back(
        {target->getName().str(), target->getLanguage().str(),
         presentation.label.str(), presentation.fileSuffix.str(),
         presentation.commentToken.str(), presentation.binaryTarget.str(),
         presentation.usesSpirvEnvironment});
  }
  return descriptors;
}
MLIRD_REGISTER_HANDLER(listTargets);

} // namespace mlird::worker
