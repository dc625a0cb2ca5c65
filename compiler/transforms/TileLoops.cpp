// TileLoops.cpp - Tiles a loop nest.
//
//   Before:  ¦affine.for %i = 0 to 64 { affine.for %j = 0 to 64 { ... } }
//   After:   affine.for %i_tile = 0 to 64 step 32 {
//              affine.for %j_tile = 0 to 64 step 32 {
//                affine.for %i = %i_tile to %i_tile + 32 {
//                  affine.for %j = %j_tile to %j_tile + 32 { ... } } } }
//
// It tiles as many loops as may be reordered; a single loop is strip-mined.

#include "compiler/analysis/CountedLoop.h"
#include "compiler/analysis/TripCount.h"
#include "compiler/analysis/ValueRangeAnalysis.h"
#include "compiler/emithls/EmitHLS.h"
#include "compiler/emithls/LoopBounds.h"
#include "compiler/support/Legality.h"
#include "compiler/support/Registry.h"
#include "compiler/support/ir/SourceLocations.h"
#include "compiler/transforms/Action.h"
#include "compiler/transforms/CountedLoopUtils.h"
#include "compiler/transforms/LoopBoundBuilder.h"
#include "compiler/transforms/LoopCloning.h"
#include "compiler/transforms/LoopGuard.h"
#include "compiler/transforms/LoopNest.h"
#include "compiler/transforms/LoopPragmaUtils.h"
#include "compiler/transforms/NestBounds.h"
#include "compiler/transforms/OpRangeUtils.h"
#include "compiler/transforms/OverflowProtection.h"
#include "compiler/transforms/OverflowProver.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

using namespace mlir;

namespace mlird {
namespace {

using enum LoopBoundBuilder::Operator;

constexpr uint64_t defaultSize = 32;

bool fitsInOneTile(const CountedLoop &loop, uint64_t size) {
  std::optional<uint64_t> max = getTripCountBounds(loop).max;
  return max && *max <= size;
}

LegalityResult checkTileable(LoopNest &nest, const ValueNamer &name) {
  const CountedLoop &inner = nest.getLoops().back();
  if (!nest.isRectangular())
    if (LegalityResult legality = NestBounds(nest, name).getLegality();
        !legality)
      return legality;
  if (!nest.isInvariant(inner.getLowerBound()) && getConstantStep(inner) != 1)
    return LegalityResult::illegal(
        "the lower bound of " + name(inner.getInductionVar()) +
        " changes within the nest, and its step is not 1");
  return nest.checkReordering();
}

bool hasOnlyFullTiles(const CountedLoop &loop, uint64_t size) {
  std::optional<uint64_t> count = getTripCountBounds(loop).getExact();
  return count && *count % size == 0;
}

/// The minimum and maximum index of a loop in the current tile.
struct TileExtent {
  AffineExpr minIndex, maxIndex;
};

/// Returns the range of the loop that follows `outerExtents`, over all indices
/// in those extents.
NestBounds::Range projectRange(const NestBounds &bounds,
                               ArrayRef<TileExtent> outerExtents) {
  NestBounds::Range range = bounds.getRange(outerExtents.size());
  for (bool isLower : {true, false})
    for (AffineExpr &expr : isLower ? range.lowers : range.uppers)
      for (auto [outer, extent] : llvm::enumerate(outerExtents)) {
        int64_t slope = NestBounds::getCoefficient(expr, outer).value_or(0);
        if (slope != 0)
          expr = expr.replace(getAffineDimExpr(outer, expr.getContext()),
                              isLower == (slope > 0) ? extent.minIndex
                                                     : extent.maxIndex);
      }
  return range;
}

/// Returns the extent of a loop over `range` that fits in one tile.
TileExtent getUntiledExtent(const NestBounds::Range &range) {
  return {range.lowers.front(), range.uppers.front() - 1};
}

/// Returns true if the tile loops of `nest` get bounds from `NestBounds`.
bool usesNestBounds(const LoopNest &nest) {
  return isa<affine::AffineForOp>(nest.getLoops().front().getOp()) ||
         !nest.isRectangular();
}

/// Returns true if `prover` proves the bounds and increments of the tile loops
/// of `nest`. Each induction variable stands for the first index of its tile.
bool proveTileBounds(OverflowProver &prover, ArrayRef<bool> isNonEmpty,
                     const LoopNest &nest, const NestBounds &bounds,
                     uint64_t size) {
  ArrayRef<CountedLoop> loops = nest.getLoops();
  SmallVector<TileExtent> extents;
  // States whether the source reaches the loop at the start of each outer tile.
  bool isReached = true;
  for (auto [level, loop] : llvm::enumerate(loops)) {
    bool isInvariant = nest.isInvariant(loop);
    if (isReached || isInvariant)
      prover.assumeReached(
          bounds.getAffineRange(level, bounds.getRange(level)));
    NestBounds::Range projected = projectRange(bounds, extents);
    if (fitsInOneTile(loop, size)) {
      extents.push_back(getUntiledExtent(projected));
      isReached = isReached && isInvariant && isNonEmpty[level];
      if (isReached)
        prover.bindIndex(bounds.getAffineRange(level, projected));
      continue;
    }
    AffineRange range = bounds.getAffineRange(level, projected);
    if (!isInvariant && !(prover.isRepresentable(range.lowers, range.inputs) &&
                          prover.isRepresentable(range.uppers, range.inputs)))
      return false;
    prover.bindIndex(range);
    isReached = isReached && isInvariant;
    if (isReached &&
        !llvm::is_contained(isNonEmpty.drop_front(level + 1), false))
      prover.assumeExecuted(range, loops.back().getBody());
    // An invariant scf loop counts its tiles if their start may overflow.
    int64_t stride = range.step * static_cast<int64_t>(size);
    bool isSafe = isInvariant && (isa<scf::ForOp>(loop.getOp()) ||
                                  hasOnlyFullTiles(loop, size));
    if (!isSafe && !prover.isRepresentable(range.index + stride, range.inputs))
      return false;
    extents.push_back({range.index, range.index + (stride - range.step)});
  }
  return true;
}

/// The loops to tile and the tile size, or the reason why tiling is illegal.
struct TilingPlan {
  TilingPlan(const Selection &selection, std::optional<uint64_t> requestedSize)
      : loops(CountedLoop::getDimensions(selection.op)),
        size(requestedSize.value_or(defaultSize)) {
    if (loops.empty())
      return;
    legality = checkRestructuringLegality(selection.op);
    if (legality && !loops.front().isParallel())
      findNest(selection);
    if (legality)
      legality = checkSizes(selection, requestedSize.has_value());
    if (!legality || !nest || !usesNestBounds(*nest))
      return;
    NestBounds bounds(*nest, selection.name);
    protection = bounds.planProtection(
        [&](OverflowProver &prover, ArrayRef<bool> isNonEmpty) {
          return proveTileBounds(prover, isNonEmpty, *nest, bounds, size);
        });
    legality = protection.getLegality();
  }

  SmallVector<CountedLoop, 4> loops;
  std::optional<LoopNest> nest;
  uint64_t size;
  OverflowProtection protection;
  LegalityResult legality;

private:
  void findNest(const Selection &selection) {
    for (nest.emplace(selection); nest->checkExtension();) {
      LoopNest deeperNest = nest->getExtendedNest();
      if (LegalityResult inner = checkTileable(deeperNest, selection.name);
          !inner) {
        if (nest->getLoops().size() == 1)
          legality = inner;
        break;
      }
      nest.emplace(std::move(deeperNest));
    }
    loops.assign(nest->getLoops().begin(), nest->getLoops().end());
  }

  LegalityResult checkSizes(const Selection &selection, bool isSizeFixed) {
    if (size < 2)
      return LegalityResult::illegal("the tile size must be at least 2");
    if (LegalityResult legality = checkLoopNotPinned(selection.op); !legality)
      return legality;
    if (!nest && selection.op->getNumResults() > 0)
      return LegalityResult::illegal(
          "cannot tile 'scf.parallel' with a reduction");
    auto isOneTile = [&] {
      return llvm::all_of(loops, [&](const CountedLoop &loop) {
        return fitsInOneTile(loop, size);
      });
    };
    while (!isSizeFixed && size > 2 && isOneTile())
      size /= 2;
    if (isOneTile())
      return LegalityResult::illegal("no loop runs more than " + Twine(size) +
                                     " times");
    for (const CountedLoop &loop : loops) {
      if (fitsInOneTile(loop, size))
        continue;
      std::optional<APInt> step = getConstantStep(loop);
      std::optional<ConstantIterationSpace> constants =
          ConstantIterationSpace::get(loop);
      bool overflows = !isStrideRepresentable(
          step.value_or(APInt(loop.getIndexWidth(), 1)), size);
      if (!overflows && constants &&
          !isa<scf::ForOp, scf::ParallelOp>(selection.op))
        (void)constants->getIndex(constants->count)
            .sadd_ov(*step * size, overflows);
      if (overflows)
        return LegalityResult::illegal(Twine(size) +
                                       " steps overflow the type of " +
                                       selection.name(loop.getInductionVar()));
      if (getUnrollHint(loop.getOp()) == UnrollHint::Always)
        return LegalityResult::illegal("the loop over " +
                                       selection.name(loop.getInductionVar()) +
                                       " is marked to be unrolled fully");
    }
    return LegalityResult::legal();
  }
};

class LoopTiler {
public:
  LoopTiler(RewriterBase &rewriter, const TilingPlan &plan,
            const ValueNamer &name)
      : rewriter(rewriter), plan(plan), root(plan.loops.front().getOp()) {
    if (plan.nest && usesNestBounds(*plan.nest))
      bounds.emplace(*plan.nest, name);
    for (auto [level, loop] : llvm::enumerate(plan.loops)) {
      Level &added = levels.emplace_back(loop);
      added.isTiled = !fitsInOneTile(loop, plan.size);
      added.hasOnlyFullTiles = hasOnlyFullTiles(loop, plan.size);
      added.step = getConstantStep(loop);
      added.isInvariant = !plan.nest || plan.nest->isInvariant(loop);
    }
    if (plan.nest) {
      plan.nest->dropReductionFlags(rewriter);
      plan.nest->hoistOps(rewriter);
    }
    // The tile loop of an empty loop is empty, and skips the later ones. A loop
    // that fits in one tile has none.
    bool areOuterLoopsTiled =
        llvm::all_of(llvm::drop_end(levels), std::mem_fn(&Level::isTiled));
    guardInnerHeaders(rewriter, plan.loops,
                      areOuterLoopsTiled ? HeaderHazard::MayBeUndefined
                                         : HeaderHazard::MayNotTerminate);
    plan.protection.apply(rewriter);
    if (plan.nest)
      plan.nest->sinkOps(rewriter);
    LoopBoundBuilder outermostBuilder(rewriter, plan.loops.front());
    for (Level &level : levels)
      level.boundBuilder.emplace(outermostBuilder, level.loop);
  }

  void run() {
    rewriter.setInsertionPoint(root);
    for (Level &level : levels)
      if (level.isTiled && level.isInvariant &&
          isa<scf::ForOp, scf::ParallelOp>(root))
        planScfTiles(level);
    redirectResults(rewriter, root, "_tile", [&] {
      if (plan.nest)
        for (unsigned level : llvm::seq(levels.size()))
          addTileLoop(level);
      else
        addParallelTiles();
      return Values(outermost->getResults());
    });
    for (unsigned level : llvm::seq(levels.size()))
      narrowToTile(level);
    if (plan.nest)
      plan.nest->eraseUnusedBounds(rewriter);
  }

private:
  struct Level {
    explicit Level(const CountedLoop &loop) : loop(loop) {}

    CountedLoop loop;
    bool isTiled = false, hasOnlyFullTiles = false, isInvariant = false;
    std::optional<APInt> step;
    std::optional<LoopBoundBuilder> boundBuilder;
    /// For scf: the range of the tile loop, and the index distance between
    /// tiles.
    Value from, to, tileStep, stride;
    /// True if the tile loop counts tiles, because their start indices might
    /// overflow.
    bool countsTiles = false;
    /// The first index of the current tile.
    Value start;
  };

  void planScfTiles(Level &level) {
    const CountedLoop &loop = level.loop;
    LoopBoundBuilder &boundBuilder = *level.boundBuilder;
    level.stride = boundBuilder.createStride(plan.size, "_stride");
    ValueRangeAnalysis ranges;
    llvm::ConstantRange index = ranges.getRange(loop.getInductionVar()),
                        stride = ranges.getRange(level.stride);
    level.countsTiles =
        !level.step ||
        (loop.isUnsigned() ? index.unsignedAddMayOverflow(stride)
                           : index.signedAddMayOverflow(stride)) !=
            llvm::ConstantRange::OverflowResult::NeverOverflows;
    level.from = level.countsTiles ? boundBuilder.getOrCreateConstant(0)
                                   : loop.getLowerBound().getSingleValue();
    level.to = level.countsTiles
                   ? boundBuilder.createBinaryOp(CeilDiv,
                                                 boundBuilder.createRangeSize(),
                                                 level.stride, "_tiles")
                   : loop.getUpperBound().getSingleValue();
    level.tileStep =
        level.countsTiles ? boundBuilder.getOrCreateConstant(1) : level.stride;
  }

  /// Moves the nest into `tiles`, which must directly precede it.
  void wrapNestInTileLoop(Operation *tiles) {
    CountedLoop outer = CountedLoop::getDimensions(tiles).front();
    Operation *parent = root->getParentOp();
    moveOpRange(rewriter, OpRange::get(root, root),
                OpPosition::getBlockEnd(outer.getBody()));
    rewriter.setInsertionPointAfter(root);
    if (root->getNumResults() > 0) {
      const CountedLoop &inner = plan.loops.front();
      for (auto [iterArgs, model] :
           llvm::zip(outer.getIterArgs(), inner.getIterArgs()))
        iterArgs.setLoc(withValueName(getGeneratedLocation(root),
                                      getBaseName(model, "carried") + "_tile"));
      tiles->setLoc(getGuardLocation(root, "_strip"));
      setInits(rewriter, inner, outer.getIterArgs());
      if (outermost)
        parent->getRegion(0).front().back().setOperands(tiles->getResults());
      if (isa<scf::ForOp>(tiles))
        scf::YieldOp::create(rewriter, getGeneratedLocation(root),
                             root->getResults());
      else
        affine::AffineYieldOp::create(rewriter, getGeneratedLocation(root),
                                      root->getResults());
    }
    outermost = outermost ? outermost : tiles;
    rewriter.setInsertionPoint(root);
  }

  void computeTileStart(Level &level, BlockArgument index) {
    LoopBoundBuilder &boundBuilder = *level.boundBuilder;
    index.setLoc(boundBuilder.getNamedLocation("_tile"));
    level.start = index;
    if (level.countsTiles)
      level.start = boundBuilder.createBinaryOp(
          Add, boundBuilder.createBinaryOp(Mul, index, level.stride, "_offset"),
          level.loop.getLowerBound().getSingleValue(), "_start");
  }

  void addParallelTiles() {
    Values from, to, by;
    for (Level &level : levels)
      if (level.isTiled) {
        from.push_back(level.from);
        to.push_back(level.to);
        by.push_back(level.tileStep);
      }
    auto tiles = scf::ParallelOp::create(rewriter, getGeneratedLocation(root),
                                         from, to, by);
    wrapNestInTileLoop(tiles);
    unsigned next = 0;
    for (Level &level : levels)
      if (level.isTiled)
        computeTileStart(level, tiles.getBody()->getArgument(next++));
  }

  void addTileLoop(unsigned position) {
    Level &level = levels[position];
    NestBounds::Range range =
        bounds ? projectRange(*bounds, extents) : NestBounds::Range();
    if (!level.isTiled) {
      if (bounds)
        extents.push_back(getUntiledExtent(range));
      return;
    }
    Operation *tiles = createTileLoop(level, range);
    wrapNestInTileLoop(tiles);
    computeTileStart(level, CountedLoop::get(tiles)->getInductionVar());
    if (bounds) {
      AffineExpr start = bounds->addDimension(level.start);
      extents.push_back(
          {start, start + (*level.step * (plan.size - 1)).getSExtValue()});
    }
  }

  Operation *createTileLoop(Level &level, const NestBounds::Range &range) {
    const CountedLoop &loop = level.loop;
    LoopBoundBuilder &boundBuilder = *level.boundBuilder;
    Location location = getGeneratedLocation(root);
    Values inits = plan.loops.front().getInits();
    if (auto hlsFor = dyn_cast<emithls::ForOp>(loop.getOp())) {
      emithls::LoopBounds old = hlsFor.getBounds();
      return emithls::ForOp::create(rewriter, location, old.lower, old.upper,
                                    old.step * static_cast<int64_t>(plan.size));
    }
    BoundMap lower = loop.getLowerBound(), upper = loop.getUpperBound();
    if (!level.isInvariant) {
      lower = bounds->createBound(range.lowers, true, root);
      upper = bounds->createBound(range.uppers, false, root);
    }
    if (isa<affine::AffineForOp>(root))
      return affine::AffineForOp::create(
          rewriter, location, lower.operands, lower.map, upper.operands,
          upper.map, (*level.step * plan.size).getSExtValue(), inits);
    if (!level.isInvariant) {
      level.from = boundBuilder.materializeBound(lower, true, "_tile_from");
      level.to = boundBuilder.materializeBound(upper, false, "_tile_to");
      level.tileStep =
          boundBuilder.getOrCreateConstant(*level.step * plan.size);
    }
    return scf::ForOp::create(rewriter, location, level.from, level.to,
                              level.tileStep, inits, nullptr,
                              level.countsTiles ? loop.getIndexWidth() < 64
                                                : loop.isUnsigned());
  }

  void narrowToTile(unsigned position) {
    Level &level = levels[position];
    const CountedLoop &loop = level.loop;
    LoopBoundBuilder &boundBuilder = *level.boundBuilder;
    if (!level.isTiled && level.isInvariant)
      return;
    if (isa<emithls::ForOp>(root))
      return narrowHlsLoop(level);
    if (level.stride) {
      rewriter.setInsertionPoint(root);
      Value upper = loop.getUpperBound().getSingleValue(),
            tileExtent = level.stride;
      if (level.countsTiles && !(level.hasOnlyFullTiles && level.step))
        tileExtent = boundBuilder.createBinaryOp(
            MinUnsigned, tileExtent,
            boundBuilder.createBinaryOp(Sub, upper, level.start, "_left"),
            "_reach");
      bool clips = !level.countsTiles && !level.hasOnlyFullTiles;
      Value end = boundBuilder.createBinaryOp(Add, level.start, tileExtent,
                                              clips ? "_next" : "_to");
      boundBuilder.setUpperBound(BoundMap::get(
          clips ? boundBuilder.createBinaryOp(Min, end, upper, "_to") : end));
      return boundBuilder.setLowerBound(BoundMap::get(level.start));
    }
    NestBounds::Range range = bounds->getRange(position);
    if (level.isTiled) {
      if (level.isInvariant)
        range.lowers.clear();
      if (level.isInvariant && level.hasOnlyFullTiles)
        range.uppers.clear();
      range.lowers.insert(range.lowers.begin(), extents[position].minIndex);
      range.uppers.insert(range.uppers.begin(), extents[position].maxIndex +
                                                    level.step->getSExtValue());
    }
    BoundMap lower = bounds->createBound(range.lowers, true, loop.getOp());
    BoundMap upper = bounds->createBound(range.uppers, false, loop.getOp());
    boundBuilder.setLowerBound(lower);
    boundBuilder.setUpperBound(upper);
  }

  /// Restricts an `emithls.for` to one tile. Its bounds must be constants, so
  /// it counts from 0, and a branch skips the excess iterations of the last
  /// tile.
  void narrowHlsLoop(Level &level) {
    auto loop = cast<emithls::ForOp>(level.loop.getOp());
    LoopBoundBuilder &boundBuilder = *level.boundBuilder;
    emithls::LoopBounds old = loop.getBounds();
    Block *body = loop.getBody();
    SmallVector<Operation *> bodyOps;
    for (Operation &op : *body)
      if (!isLoopPragma(&op))
        bodyOps.push_back(&op);
    rewriter.setInsertionPoint(
        body, bodyOps.empty() ? body->end() : bodyOps.front()->getIterator());
    BlockArgument offset = loop.getInductionVariable();
    Value index = boundBuilder.createBinaryOp(Add, level.start, offset, "");
    offset.setLoc(boundBuilder.getNamedLocation("_offset"));
    rewriter.replaceAllUsesExcept(offset, index, index.getDefiningOp());
    if (!level.hasOnlyFullTiles) {
      auto guard = emithls::IfOp::create(
          rewriter, getGeneratedLocation(loop),
          boundBuilder.createBinaryOp(
              Less, index, boundBuilder.getOrCreateConstant(old.upper),
              "_inside"));
      Block *inside = &guard->getRegion(0).front();
      for (Operation *op : bodyOps)
        moveOpRange(rewriter, OpRange::get(op, op),
                    OpPosition::getBlockEnd(inside));
    }
    boundBuilder.setRange(APInt::getZero(64), plan.size, *level.step);
  }

  RewriterBase &rewriter;
  const TilingPlan &plan;
  Operation *root, *outermost = nullptr;
  std::optional<NestBounds> bounds;
  std::vector<Level> levels;
  /// The extent of each level, if there are `bounds`.
  SmallVector<TileExtent> extents;
};

struct TileLoops final : Action {
  StringRef getId() const override { return "tile-loops"; }
  static inline const ActionParameter factorParameter{
      factorParameterName, "The tile size", {}, std::nullopt};
  ArrayRef<ActionParameter> getParameters() const override {
    return factorParameter;
  }
  TraversalOrder getTraversalOrder() const override {
    return TraversalOrder::OuterFirst;
  }

  ActionPlan createPlan(const Selection &selection) const override {
    TilingPlan plan(selection, selection.getArgument(factorParameter));
    LegalityResult legality = plan.legality;
    uint64_t size = plan.size;
    return {std::move(legality), "Tile the loops by " + Twine(size),
            [&selection, plan = std::move(plan)](RewriterBase &rewriter) {
              apply(selection, plan, rewriter);
            }};
  }

  static void apply(const Selection &selection, const TilingPlan &plan,
                    RewriterBase &rewriter) {
    // Report every loop as modified, including one that fits in a single tile.
    for (const CountedLoop &loop : plan.loops)
      rewriter.modifyOpInPlace(loop.getOp(), [] {});
    LoopTiler(rewriter, plan, selection.name).run();
  }
};
MLIRD_REGISTER(Action, TileLoops);

} // namespace
} // namespace mlird
