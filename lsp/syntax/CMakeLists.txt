# Links no LLVM itself: the server links the static library, and the worker the shared one.
mlird_library(MlirdSyntax DEPENDS MlirdConfig MlirdSupport)
