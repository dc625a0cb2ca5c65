// IncompatiblePlugin.cpp - Defines plugins that simulate an ABI mismatch with
// MLIR.

#include <cstdint>
#include <cstdlib>

struct PluginInfo {
  uint32_t apiVersion;
  const char *name, *version;
  void (*registerDialects)(void *);
};

extern "C" void functionOfAnotherMlir(void *);

extern "C" PluginInfo mlirGetDialectPluginInfo() {
#if defined(WRONG_API)
  return {999, "faulty", "1", [](void *) {}};
#elif defined(MISSING_SYMBOL)
  return {1, "faulty", "1", functionOfAnotherMlir};
#else
  return {1, "faulty", "1", [](void *) { std::abort(); }};
#endif
}
