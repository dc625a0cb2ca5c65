// Registry.h - Defines a registry that static initializers populate, so that no
// central table lists the implementations.

#pragma once

#include "llvm/ADT/BitmaskEnum.h"

#include <vector>

namespace mlird {

/// The registered implementations of `Base`, in link order.
template <typename Base>
class Registry {
public:
  static const std::vector<const Base *> &getAll() { return getInstances(); }

  template <typename Derived>
  struct Add {
    Add() { getInstances().push_back(&instance); }
    Derived instance;
  };

private:
  static std::vector<const Base *> &getInstances() {
    static std::vector<const Base *> instances;
    return instances;
  }
};

} // namespace mlird

#define MLIRD_REGISTER(Base, Derived)                                          \
  static const ::mlird::Registry<Base>::Add<Derived> registered##Derived
