#include "compiler/hls/analysis/MemoryPortAnalysis.h"

#include "compiler/hls/analysis/HLSUtils.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

using namespace mlir;

namespace mlird::hls {
namespace {

using namespace emithls;

constexpr int64_t maxBanks = 1024;

ArrayRef<int64_t> getArrayShape(Value memory) {
  auto array = dyn_cast<ArrayType>(memory.getType());
  return array ? array.getShape() : ArrayRef<int64_t>();
}

int64_t countBanks(const Partition &partition) {
  uint64_t banks = 1;
  for (const DimensionPartition &split : partition)
    banks = llvm::SaturatingMultiply(banks, uint64_t(split.factor));
  return std::min<uint64_t>(banks, INT32_MAX);
}

/// Returns a key that is equal for subscripts that must be in the same bank.
/// Keys that differ only in the constant must be in different banks, unless
/// `split.isBlock`.
Subscript getBankKey(Subscript subscript, DimensionPartition split,
                     int64_t extent) {
  if (split.factor == 1)
    return {};
  if (split.isBlock) {
    if (subscript.terms.empty())
      subscript.constant /= llvm::divideCeilSigned(extent, split.factor);
    return subscript;
  }
  subscript.constant = llvm::mod(subscript.constant, split.factor);
  for (int64_t &coefficient : llvm::make_second_range(subscript.terms))
    coefficient = llvm::mod(coefficient, split.factor);
  std::erase_if(subscript.terms,
                [](const auto &term) { return term.second == 0; });
  return subscript;
}

struct BankAccessCount {
  uint64_t accesses = 0, writes = 0;
};

/// Computes the cycles that the accesses of one memory take under a partition.
class MemoryPortModel {
public:
  MemoryPortModel(Value memory, const std::set<ElementAccess> &accesses)
      : shape(getArrayShape(memory)), isStream(getStreamType(memory.getType())),
        accesses(accesses) {
    for (Operation *user : memory.getUsers())
      if (auto binding = dyn_cast<BindStorageOp>(user)) {
        StorageKind kind = binding.getStorageType();
        ports =
            kind == StorageKind::ram_2p || kind == StorageKind::rom_2p ? 2 : 1;
        writePorts = 1;
      }
    if (isStream)
      ports = writePorts = 1;
  }

  /// Returns the cycle count under `partition` if accesses with unknown banks
  /// are distributed optimally.
  uint64_t computeMinCycles(const Partition &partition) const {
    if (isMappedToRegisters(partition))
      return 1;
    BankAccessCount all;
    uint64_t cycles = 1;
    for (const auto &[bank, load] : countBankAccesses(partition)) {
      cycles = std::max(cycles, countCycles(load, 1));
      all = {all.accesses + load.accesses, all.writes + load.writes};
    }
    return std::max(cycles, countCycles(all, countBanks(partition)));
  }

  /// Returns the cycle count under `partition` if accesses with unknown banks
  /// conflict maximally.
  uint64_t computeMaxCycles(const Partition &partition) const {
    if (isMappedToRegisters(partition))
      return 1;
    std::map<std::vector<Subscript>, BankAccessCount> unrelated;
    for (const auto &[key, load] : countBankAccesses(partition)) {
      std::vector<Subscript> bank = key;
      for (auto [subscript, split] : llvm::zip(bank, partition))
        if (!split.isBlock || subscript.terms.empty())
          subscript.constant = 0;
      BankAccessCount &maximum = unrelated[bank];
      maximum = {std::max(maximum.accesses, load.accesses),
                 std::max(maximum.writes, load.writes)};
    }
    BankAccessCount all;
    for (BankAccessCount load : llvm::make_second_range(unrelated))
      all = {all.accesses + load.accesses, all.writes + load.writes};
    return countCycles(all, 1);
  }

  ArrayRef<int64_t> shape;

private:
  bool isMappedToRegisters(const Partition &partition) const {
    return !isStream && llvm::equal(partition, shape,
                                    [](DimensionPartition s, int64_t extent) {
                                      return s.factor >= extent;
                                    });
  }

  uint64_t countCycles(BankAccessCount load, uint64_t banks) const {
    return std::max(llvm::divideCeil(load.accesses, banks * ports),
                    llvm::divideCeil(load.writes, banks * writePorts));
  }

  std::map<std::vector<Subscript>, BankAccessCount>
  countBankAccesses(const Partition &partition) const {
    std::map<std::vector<Subscript>, BankAccessCount> byBank;
    for (const ElementAccess &access : accesses) {
      std::vector<Subscript> bank;
      for (auto [subscript, split, extent] :
           llvm::zip(access.subscripts, partition, shape))
        bank.push_back(getBankKey(subscript, split, extent));
      BankAccessCount &load = byBank[std::move(bank)];
      load = {load.accesses + 1, load.writes + access.writes};
    }
    return byBank;
  }

  bool isStream;
  const std::set<ElementAccess> &accesses;
  uint64_t ports = 2, writePorts = 2;
};

} // namespace

Partition getPartition(Value array) {
  ArrayRef<int64_t> shape = getArrayShape(array);
  Partition partition(shape.size());
  // Each stream of an array is a separate FIFO.
  if (getStreamType(array.getType()))
    return llvm::map_to_vector<4>(
        shape, [](int64_t extent) { return DimensionPartition{extent}; });
  for (Operation *user : array.getUsers())
    if (auto pragma = dyn_cast<ArrayPartitionOp>(user))
      for (auto [index, split, extent] : llvm::enumerate(partition, shape))
        if (uint32_t dim = pragma.getPartDim().value_or(1);
            dim == 0 || dim == index + 1) {
          int64_t factor = pragma.getPartFactor().value_or(INT32_MAX);
          if (factor > split.factor)
            split = {std::min(factor, std::max<int64_t>(extent, 1)),
                     factor < extent &&
                         pragma.getPartType() == PartitionKind::block};
        }
  return partition;
}

std::optional<std::vector<PortUsage>> computePortUsage(Operation *loop) {
  std::optional<IterationAccessMap> accessMap = computeIterationAccesses(loop);
  if (!accessMap)
    return std::nullopt;
  std::vector<PortUsage> usages;
  for (auto &[memory, accesses] : *accessMap) {
    // The accesses of a pointer may be merged into bursts.
    if (isa<PointerType>(memory.getType()))
      continue;
    uint64_t interval = MemoryPortModel(memory, accesses)
                            .computeMinCycles(getPartition(memory));
    usages.push_back({memory, std::move(accesses), interval});
  }
  return usages;
}

std::optional<uint64_t> computeMinInitiationInterval(Operation *loop) {
  std::optional<std::vector<PortUsage>> usages = computePortUsage(loop);
  if (!usages)
    return std::nullopt;
  uint64_t interval = 1;
  for (const PortUsage &usage : *usages)
    interval = std::max(interval, usage.interval);
  return interval;
}

std::optional<Partition> choosePartition(const PortUsage &usage,
                                         uint64_t interval) {
  MemoryPortModel memory(usage.memory, usage.accesses);
  Partition partition = getPartition(usage.memory);
  // Each iteration partitions one dimension further: the cheapest sufficient
  // partition, or else the one that saves the most cycles.
  while (memory.computeMaxCycles(partition) > interval) {
    auto computeCost = [&](const Partition &candidate) {
      return std::pair(std::max(memory.computeMaxCycles(candidate), interval),
                       countBanks(candidate));
    };
    Partition best = partition;
    auto bestCost = computeCost(best);
    for (auto [dim, extent] : llvm::enumerate(memory.shape))
      for (int64_t factor = std::max<int64_t>(partition[dim].factor, 2);
           factor <= std::min(extent, maxBanks); ++factor) {
        Partition candidate = partition;
        candidate[dim] = {factor};
        if ((extent % factor != 0 && !llvm::isPowerOf2_64(factor)) ||
            countBanks(candidate) > maxBanks)
          continue;
        if (auto candidateCost = computeCost(candidate);
            candidateCost < bestCost)
          std::tie(best, bestCost) = std::tie(candidate, candidateCost);
      }
    if (best == partition) {
      for (auto [split, extent] : llvm::zip(best, memory.shape))
        split = {extent};
      if (best == partition || countBanks(best) > maxBanks)
        return std::nullopt;
    }
    partition = best;
  }
  return partition;
}

} // namespace mlird::hls
