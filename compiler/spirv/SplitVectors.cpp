// SplitVectors.cpp - Scalarizes the vector ops that SPIR-V does not support.
//
// Elementwise ops on two to four lanes remain vector ops. Every other result is
// assembled from scalars, which its users read directly, so that no vector of
// another shape has a use.

#include "compiler/spirv/ExpressionBuilder.h"
#include "compiler/spirv/Passes.h"
#include "compiler/spirv/TargetEnvironment.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <utility>

using namespace mlir;
using vector::CombiningKind;

namespace mlird::vulkan {
namespace {

using Position = SmallVector<int64_t>;

constexpr int64_t maxProducts = 1 << 16;

ArrayRef<int64_t> getVectorShape(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getShape() : ArrayRef<int64_t>();
}

bool needsSplitting(Type type) {
  return isa<VectorType>(type) && !hasNativeShape(cast<VectorType>(type));
}

void forEachPosition(ArrayRef<int64_t> shape,
                     function_ref<void(Position)> visit) {
  SmallVector<int64_t> strides = computeStrides(shape);
  for (int64_t lane = 0, end = ShapedType::getNumElements(shape); lane < end;
       ++lane)
    visit(delinearize(lane, strides));
}

/// The lanes of a vector, or a scalar, by position.
struct LaneArray {
  LaneArray(ExpressionBuilder &builder, Value value)
      : lanes(builder.extractLanes(value)),
        shape(getVectorShape(value.getType())) {}

  ExprValue &operator[](ArrayRef<int64_t> position) {
    int64_t lane = 0;
    for (auto [extent, index] : llvm::zip_equal(shape, position))
      lane = lane * extent + index;
    return lanes[lane];
  }

  ExprValues lanes;
  ArrayRef<int64_t> shape;
};

ExprValues generateLanes(Type type,
                         function_ref<ExprValue(Position)> createLane) {
  ExprValues lanes;
  forEachPosition(getVectorShape(type), [&](Position lanePosition) {
    lanes.push_back(createLane(std::move(lanePosition)));
  });
  return lanes;
}

ExprValue createReduction(CombiningKind kind, ExprValue sum, ExprValue lane,
                          arith::FastMathFlagsAttr flags = nullptr) {
  ExpressionBuilder &builder = sum.getBuilder();
  return builder(vector::makeArithReduction(builder, builder.getLoc(), kind,
                                            lane, sum, flags));
}

/// The lanes of an enclosing `vector.mask`, by position in an op's iteration
/// space.
class LaneMask {
public:
  LaneMask(ExpressionBuilder &builder, Operation *op) {
    if (Value mask = getEnclosingMask(op))
      enabled.emplace(builder, mask);
  }
  void updateIfEnabled(ExprValue &sum, ArrayRef<int64_t> lanePosition,
                       ExprValue next) {
    sum = enabled ? createSelect((*enabled)[lanePosition], next, sum) : next;
  }

private:
  std::optional<LaneArray> enabled;
};

/// Calls `visit` for each slice of `type` that `position` may select, with its
/// first lane and, if `position` is not constant, its condition.
void forEachCandidate(
    ExpressionBuilder &builder, VectorType type,
    ArrayRef<OpFoldResult> position,
    function_ref<void(int64_t, std::optional<ExprValue>)> visit) {
  ArrayRef<int64_t> outer = type.getShape().take_front(position.size());
  int64_t size = type.getNumElements() / ShapedType::getNumElements(outer);
  int64_t first = -size;
  forEachPosition(outer, [&](const Position &candidate) {
    first += size;
    for (auto [index, lanePosition] : llvm::zip(position, candidate))
      if (isa<Attribute>(index) && !isConstantIntValue(index, lanePosition))
        return;
    std::optional<ExprValue> condition;
    for (auto [index, lanePosition] : llvm::zip(position, candidate))
      if (auto value = dyn_cast<Value>(index))
        condition = condition ? *condition & builder(value).equals(lanePosition)
                              : builder(value).equals(lanePosition);
    visit(first, condition);
  });
}

void overwriteLanes(MutableArrayRef<ExprValue> lanes,
                    ArrayRef<ExprValue> values,
                    std::optional<ExprValue> condition) {
  for (auto [lane, value] : llvm::zip(lanes, values))
    lane = condition ? createSelect(*condition, value, lane) : value;
}

ExprValues computeResultLanes(ExpressionBuilder &builder,
                              vector::ExtractOp op) {
  ExprValues source = builder.extractLanes(op.getSource());
  int64_t count = ShapedType::getNumElements(getVectorShape(op.getType()));
  ExprValues lanes(source.begin(), source.begin() + count);
  forEachCandidate(builder, op.getSourceVectorType(), op.getMixedPosition(),
                   [&](int64_t first, std::optional<ExprValue> condition) {
                     overwriteLanes(lanes, ArrayRef(source).drop_front(first),
                                    condition);
                   });
  return lanes;
}

ExprValues computeResultLanes(ExpressionBuilder &builder, vector::InsertOp op) {
  ExprValues lanes = builder.extractLanes(op.getDest()),
             part = builder.extractLanes(op.getValueToStore());
  forEachCandidate(builder, op.getType(), op.getMixedPosition(),
                   [&](int64_t first, std::optional<ExprValue> condition) {
                     overwriteLanes(MutableArrayRef(lanes).drop_front(first),
                                    part, condition);
                   });
  return lanes;
}

ExprValues computeResultLanes(ExpressionBuilder &builder,
                              vector::BroadcastOp op) {
  LaneArray source(builder, op.getSource());
  return generateLanes(op.getType(), [&](Position lanePosition) {
    lanePosition.erase(lanePosition.begin(),
                       lanePosition.end() - source.shape.size());
    for (auto [index, extent] : llvm::zip(lanePosition, source.shape))
      index %= extent;
    return source[lanePosition];
  });
}

ExprValues computeResultLanes(ExpressionBuilder &builder,
                              vector::ShapeCastOp op) {
  return builder.extractLanes(op.getSource());
}

ExprValues computeResultLanes(ExpressionBuilder &builder,
                              vector::TransposeOp op) {
  LaneArray source(builder, op.getVector());
  Position inverse = invertPermutationVector(op.getPermutation());
  return generateLanes(op.getType(), [&](const Position &lanePosition) {
    return source[applyPermutation(lanePosition, inverse)];
  });
}

ExprValues computeResultLanes(ExpressionBuilder &builder,
                              vector::ShuffleOp op) {
  ExprValues concatenated = builder.extractLanes(op.getV1()), lanes;
  concatenated.append(builder.extractLanes(op.getV2()));
  int64_t row = op.getType().getNumElements() / op.getMask().size();
  for (int64_t selectedRow : op.getMask())
    llvm::append_range(
        lanes, ArrayRef(concatenated)
                   .slice(std::max<int64_t>(selectedRow, 0) * row, row));
  return lanes;
}

ExprValues computeResultLanes(ExpressionBuilder &builder,
                              vector::InterleaveOp op) {
  ExprValues lanes;
  for (auto [even, odd] : llvm::zip(builder.extractLanes(op.getLhs()),
                                    builder.extractLanes(op.getRhs())))
    lanes.append({even, odd});
  return lanes;
}

ExprValues computeResultLanes(ExpressionBuilder &builder,
                              vector::ExtractStridedSliceOp op) {
  LaneArray source(builder, op.getSource());
  Position offsets = getI64SubArray(op.getOffsets());
  return generateLanes(op.getType(), [&](Position lanePosition) {
    for (auto [index, offset] : llvm::zip(lanePosition, offsets))
      index += offset;
    return source[lanePosition];
  });
}

ExprValues computeResultLanes(ExpressionBuilder &builder,
                              vector::InsertStridedSliceOp op) {
  LaneArray destination(builder, op.getDest()),
      part(builder, op.getValueToStore());
  forEachPosition(part.shape, [&](const Position &inPart) {
    Position lanePosition = getI64SubArray(op.getOffsets());
    for (auto [index, offset] :
         llvm::zip(llvm::reverse(lanePosition), llvm::reverse(inPart)))
      index += offset;
    destination[lanePosition] = part[inPart];
  });
  return destination.lanes;
}

ExprValues computeResultLanes(ExpressionBuilder &builder, vector::StepOp op) {
  return generateLanes(op.getType(), [&](const Position &lanePosition) {
    return builder.createIndex(lanePosition[0]);
  });
}

ExprValues computeResultLanes(ExpressionBuilder &builder,
                              vector::ConstantMaskOp op) {
  return generateLanes(op.getType(), [&](Position lanePosition) {
    lanePosition.resize(op.getMaskDimSizes().size());
    return builder.createConstant(
        builder.getI1Type(),
        llvm::equal(lanePosition, op.getMaskDimSizes(), std::less<>()));
  });
}

ExprValues computeResultLanes(ExpressionBuilder &builder,
                              vector::CreateMaskOp op) {
  return generateLanes(op.getType(), [&](Position lanePosition) {
    lanePosition.resize(op->getNumOperands());
    ExprValue inside = builder.getOperand(0) > lanePosition[0];
    for (unsigned dimension = 1; dimension < lanePosition.size(); ++dimension)
      inside =
          inside & (builder.getOperand(dimension) > lanePosition[dimension]);
    return inside;
  });
}

// Lane 0 contains the least significant bits.
ExprValues computeResultLanes(ExpressionBuilder &builder,
                              vector::BitCastOp op) {
  ExprValues source = builder.extractLanes(op.getSource()), lanes;
  int64_t from = source[0].getWidth(),
          to = builder.environment.getElementWidth(op.getType());
  // The vector lengths of a cast of indices assume a 64-bit index.
  if (from * static_cast<int64_t>(source.size()) !=
      to * op.getType().getNumElements())
    return {};
  Type integer = builder.getIntegerType(to);
  for (int64_t lane = 0; lane < op.getType().getNumElements(); ++lane) {
    std::optional<ExprValue> bits;
    for (int64_t bit = lane * to; bit < (lane + 1) * to;
         bit += from - bit % from) {
      ExprValue segment = source[bit / from].bitcastToInteger();
      segment =
          (bit % from ? segment >> bit % from : segment).zextOrTrunc(integer);
      bits = bits ? *bits | (segment << (bit - lane * to)) : segment;
    }
    lanes.push_back(bits->bitcastTo(op.getType()));
  }
  return lanes;
}

// Returns the identity of `kind` in `type`, which is the result if every lane
// is masked off.
ExprValue createReductionIdentity(ExpressionBuilder &builder,
                                  CombiningKind kind, Type type) {
  using enum CombiningKind;
  using Kind = arith::AtomicRMWKind;
  if (kind == ADD || kind == MUL)
    return builder.createConstant(type, kind == MUL);
  if (kind == MINNUMF || kind == MAXNUMF)
    return builder.createConstant(type,
                                  std::numeric_limits<double>::quiet_NaN());
  static const std::map<CombiningKind, Kind> kinds = {
      {MINUI, Kind::minu},       {MINSI, Kind::mins},
      {MAXUI, Kind::maxu},       {MAXSI, Kind::maxs},
      {AND, Kind::andi},         {OR, Kind::ori},
      {XOR, Kind::ori},          {MINIMUMF, Kind::minimumf},
      {MAXIMUMF, Kind::maximumf}};
  Type bits = type.isIndex()
                  ? builder.getIntegerType(builder.environment.getIndexWidth())
                  : type;
  ExprValue identity = builder(
      arith::getIdentityValue(kinds.at(kind), bits, builder, builder.getLoc()));
  return type.isIndex() ? identity.sextOrTrunc(type) : identity;
}

ExprValues computeResultLanes(ExpressionBuilder &builder,
                              vector::ReductionOp op) {
  LaneArray source(builder, op.getVector());
  LaneMask mask(builder, op);
  std::optional<ExprValue> sum;
  if (op.getAcc() || getEnclosingMask(op))
    sum = op.getAcc()
              ? builder(op.getAcc())
              : createReductionIdentity(builder, op.getKind(), op.getType());
  forEachPosition(source.shape, [&](const Position &lanePosition) {
    if (sum)
      mask.updateIfEnabled(*sum, lanePosition,
                           createReduction(op.getKind(), *sum,
                                           source[lanePosition],
                                           op.getFastmathAttr()));
    else
      sum = source[lanePosition];
  });
  return {*sum};
}

ExprValues computeResultLanes(ExpressionBuilder &builder,
                              vector::MultiDimReductionOp op) {
  LaneArray source(builder, op.getSource()), sums(builder, op.getAcc());
  LaneMask mask(builder, op);
  forEachPosition(source.shape, [&](const Position &lanePosition) {
    Position resultPosition;
    for (auto [dimension, index] : llvm::enumerate(lanePosition))
      if (!op.isReducedDim(dimension))
        resultPosition.push_back(index);
    mask.updateIfEnabled(sums[resultPosition], lanePosition,
                         createReduction(op.getKind(), sums[resultPosition],
                                         source[lanePosition]));
  });
  return sums.lanes;
}

ExprValues computeResultLanes(ExpressionBuilder &builder,
                              vector::OuterProductOp op) {
  LaneArray left(builder, op.getLhs()), right(builder, op.getRhs());
  auto getFactors = [&](ArrayRef<int64_t> lanePosition) {
    return std::pair(left[lanePosition.take_front()],
                     right[lanePosition.drop_front()]);
  };
  if (!op.getAcc())
    return generateLanes(op.getType(), [&](const Position &lanePosition) {
      auto [a, b] = getFactors(lanePosition);
      return a * b;
    });
  LaneArray sums(builder, op.getAcc());
  LaneMask mask(builder, op);
  forEachPosition(sums.shape, [&](const Position &lanePosition) {
    auto [a, b] = getFactors(lanePosition);
    bool isFused = a.isFloat() && op.getKind() == CombiningKind::ADD;
    mask.updateIfEnabled(
        sums[lanePosition], lanePosition,
        isFused ? builder.createValue<math::FmaOp>(a, b, sums[lanePosition])
                : createReduction(op.getKind(), sums[lanePosition], a * b));
  });
  return sums.lanes;
}

ExprValues computeResultLanes(ExpressionBuilder &builder,
                              vector::ContractionOp op) {
  SmallVector<AffineMap, 4> maps = op.getIndexingMapsArray();
  Position bounds(maps[0].getNumDims());
  for (auto [map, type] : llvm::zip(maps, op->getOperandTypes()))
    for (auto [result, extent] : llvm::enumerate(getVectorShape(type)))
      bounds[map.getDimPosition(result)] = extent;
  if (ShapedType::getNumElements(bounds) > maxProducts)
    return {};
  LaneArray left(builder, op.getLhs()), right(builder, op.getRhs()),
      sums(builder, op.getAcc());
  LaneMask mask(builder, op);
  Type type = sums.lanes[0].getType();
  auto extendOperand = [&](ExprValue x) {
    return x.isFloat() ? x.extendOrRound(type) : x.sextOrTrunc(type);
  };
  forEachPosition(bounds, [&](ArrayRef<int64_t> lanePosition) {
    ExprValue &sum = sums[applyPermutationMap(maps[2], lanePosition)];
    ExprValue a =
        extendOperand(left[applyPermutationMap(maps[0], lanePosition)]);
    ExprValue b =
        extendOperand(right[applyPermutationMap(maps[1], lanePosition)]);
    mask.updateIfEnabled(sum, lanePosition,
                         createReduction(op.getKind(), sum, a * b));
  });
  return sums.lanes;
}

void splitScan(ExpressionBuilder &builder, vector::ScanOp op) {
  LaneArray source(builder, op.getSource()),
      sums(builder, op.getInitialValue());
  size_t scanDimension = op.getReductionDim();
  ExprValues lanes =
      generateLanes(op.getDestType(), [&](const Position &lanePosition) {
        Position others = lanePosition, previous = lanePosition;
        others.erase(others.begin() + scanDimension);
        --previous[scanDimension];
        ExprValue &sum = sums[others];
        if (lanePosition[scanDimension] > 0)
          sum = createReduction(
              op.getKind(), sum,
              source[op.getInclusive() ? lanePosition : previous]);
        else if (op.getInclusive())
          sum = source[lanePosition];
        return sum;
      });
  builder.replaceWithLanes({lanes, sums.lanes});
}

LogicalResult splitOp(ExpressionBuilder &builder, Operation *op) {
  if (isa<vector::FromElementsOp, vector::YieldOp, arith::ConstantOp>(op))
    return success();
  if (auto mask = dyn_cast<vector::MaskOp>(op)) {
    if (mask.getPassthru())
      return emitUnsupportedOpError(
          op, "only a masked read can have a pass-through value");
    inlineMaskOp(builder, op);
    return success();
  }
  if (isa<vector::ToElementsOp, UnrealizedConversionCastOp>(op)) {
    Type type = op->getResult(0).getType();
    if (isa<VectorType>(type))
      builder.replaceWith(
          builder.createFromLanes(type, builder.wrapValues(op->getOperands())));
    else
      builder.replaceWith(builder.extractLanes(op->getOperand(0)));
    return success();
  }
  if (isa<vector::FMAOp>(op)) {
    ExprValue fused = builder.createValue<math::FmaOp>(
        builder.getOperand(0), builder.getOperand(1), builder.getOperand(2));
    builder.replaceWith(fused);
    ExpressionBuilder fusedBuilder(fused.getDefiningOp(), builder.environment);
    return splitOp(fusedBuilder, fused.getDefiningOp());
  }
  if (!isa<vector::VectorDialect>(op->getDialect())) {
    if (llvm::none_of(op->getOperandTypes(), needsSplitting))
      return success();
    if (!op->hasTrait<OpTrait::Elementwise>())
      return emitUnsupportedOpError(op,
                                    "the vector must have two to four lanes");
    builder.scalarizeOp();
    return success();
  }
  if (auto scanOp = dyn_cast<vector::ScanOp>(op)) {
    splitScan(builder, scanOp);
    return success();
  }
  if (isa<vector::DeinterleaveOp>(op)) {
    ExprValues halves[2];
    for (auto [lane, value] :
         llvm::enumerate(builder.extractLanes(op->getOperand(0))))
      halves[lane % 2].push_back(value);
    builder.replaceWithLanes(halves);
    return success();
  }
  ExprValues lanes =
      TypeSwitch<Operation *, ExprValues>(op)
          .Case<vector::ExtractOp, vector::InsertOp, vector::BroadcastOp,
                vector::ShapeCastOp, vector::TransposeOp, vector::ShuffleOp,
                vector::InterleaveOp, vector::ExtractStridedSliceOp,
                vector::InsertStridedSliceOp, vector::StepOp,
                vector::ConstantMaskOp, vector::CreateMaskOp, vector::BitCastOp,
                vector::ReductionOp, vector::MultiDimReductionOp,
                vector::OuterProductOp, vector::ContractionOp>(
              [&](auto known) { return computeResultLanes(builder, known); })
          .Default(ExprValues());
  if (lanes.empty())
    return emitUnsupportedOpError(op, isa<vector::ContractionOp>(op)
                                          ? "the contraction has more than " +
                                                Twine(maxProducts) + " products"
                                          : Twine());
  builder.replaceWithLanes(lanes);
  return success();
}

} // namespace

LogicalResult splitVectors(ModuleOp module) {
  decomposeRegionValues(module, [](Type type) {
    return SmallVector<Type>(
        needsSplitting(type) ? cast<VectorType>(type).getNumElements() : 0,
        getElementTypeOrSelf(type));
  });
  if (failed(rewriteEachOp(module, splitOp)))
    return failure();
  eraseUnusedGeneratedOps(module);
  return success();
}

} // namespace mlird::vulkan
