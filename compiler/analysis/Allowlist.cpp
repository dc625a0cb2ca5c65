#include "compiler/analysis/Allowlist.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;

namespace mlird {
namespace allowlist {
namespace {

using Effect = OpModel::Effects;
using Trap = OpModel::Trap;
using Poison = OpModel::Poison;
using Termination = OpModel::Termination;
using Identity = OpModel::Identity;
using Ordering = OpModel::Ordering;
using Anchor = OpModel::Anchor;

struct Row {
  llvm::StringLiteral dialect;
  /// The op names without the dialect, separated by spaces.
  llvm::StringLiteral mnemonics;
  OpModel model;
};

constexpr Row rows[] = {
    // Scalar and elementwise arithmetic.
    {"arith",
     "constant addui_extended andi bitcast cmpi extsi extui index_cast "
     "index_castui maxsi maxui minsi minui mulsi_extended mului_extended ori "
     "select sitofp uitofp xori",
     {}},
    {"arith",
     "addi subi muli trunci addf subf mulf divf remf negf cmpf extf truncf "
     "maximumf maxnumf minimumf minnumf",
     {.poison = Poison::Flags}},
    {"arith", "shli shrsi shrui", {.poison = Poison::ShiftAmount}},
    {"arith", "fptosi fptoui", {.poison = Poison::Possible}},
    {"arith",
     "divui remui ceildivui",
     {.trap = Trap::UnsignedDivisor, .poison = Poison::Flags}},
    {"arith",
     "divsi remsi ceildivsi floordivsi",
     {.trap = Trap::SignedDivisor, .poison = Poison::Flags}},
    {"math", "absi ctlz ctpop cttz", {}},
    {"math",
     "absf acos acosh asin asinh atan atan2 atanh cbrt ceil clampf copysign "
     "cos cosh erf erfc exp exp2 expm1 floor fma fpowi isfinite isinf isnan "
     "isnormal log log10 log1p log2 powf round roundeven rsqrt sin sincos "
     "sinh sqrt tan tanh trunc",
     {.poison = Poison::Flags}},
    {"math", "ipowi", {.trap = Trap::Possible}},
    {"index",
     "add and bool.constant casts castu cmp constant maxs maxu mins minu mul "
     "or sizeof sub xor",
     {}},
    {"index", "shl shrs shru", {.poison = Poison::ShiftAmount}},
    {"index", "divu remu ceildivu", {.trap = Trap::UnsignedDivisor}},
    {"index", "divs rems ceildivs floordivs", {.trap = Trap::SignedDivisor}},
    {"complex",
     "abs add angle conj constant cos create div eq exp im log mul neg neq "
     "pow re sin sqrt sub tanh",
     {.poison = Poison::Flags}},
    {"ub", "poison", {.poison = Poison::Possible}},
    {"builtin", "unrealized_conversion_cast", {.identity = Identity::Buffer}},

    // Control flow and calls.
    {"affine", "yield", {}},
    {"affine", "apply min max linearize_index", {.trap = Trap::AffineDivisor}},
    {"affine", "delinearize_index", {.trap = Trap::AffineDivisor}},
    {"affine", "if", {.trap = Trap::Branch}},
    {"affine",
     "for parallel",
     {.trap = Trap::Branch, .termination = Termination::Counted}},
    {"scf", "execute_region yield reduce reduce.return forall.in_parallel", {}},
    {"scf", "if index_switch condition", {.trap = Trap::Branch}},
    {"scf",
     "for parallel forall",
     {.trap = Trap::Branch, .termination = Termination::Counted}},
    {"scf", "while", {.termination = Termination::Conditional}},
    {"cf", "br cond_br switch", {.termination = Termination::Unknown}},
    {"cf", "assert", {.effects = Effect::Opaque}},
    {"func", "constant return", {}},
    {"func", "call call_indirect", {.effects = Effect::Call}},

    // Buffers.
    {"affine",
     "load store vector_load vector_store",
     {.effects = Effect::Declared}},
    {"affine", "prefetch", {.effects = Effect::Directive}},
    {"memref",
     "alloca_scope alloca_scope.return atomic_yield collapse_shape "
     "expand_shape extract_aligned_pointer_as_index extract_strided_metadata "
     "get_global memory_space_cast rank reinterpret_cast subview transpose "
     "view",
     {}},
    {"memref", "cast", {.trap = Trap::MemRefCast}},
    {"memref", "dim", {.trap = Trap::Declared}},
    {"memref", "assume_alignment distinct_objects", {.trap = Trap::Possible}},
    {"memref",
     "alloc alloca realloc dealloc load store copy",
     {.effects = Effect::Declared}},
    {"memref",
     "atomic_rmw generic_atomic_rmw",
     {.effects = Effect::Declared, .ordering = Ordering::AcquireRelease}},
    {"memref", "prefetch", {.effects = Effect::Directive}},
    {"memref", "reshape", {.effects = Effect::Opaque}},
    {"bufferization", "to_buffer alloc_tensor", {.identity = Identity::Buffer}},
    {"bufferization",
     "to_tensor clone materialize_in_destination",
     {.effects = Effect::Declared, .identity = Identity::Buffer}},
    {"bufferization", "dealloc", {.effects = Effect::Opaque}},

    // Tensors. Dynamic sizes may disagree, which `isSafeToSpeculate` checks for
    // every op.
    {"tensor",
     "bitcast cast collapse_shape concat expand_shape from_elements generate "
     "rank splat yield",
     {}},
    {"tensor", "empty", {.poison = Poison::Possible}},
    {"tensor", "dim", {.trap = Trap::Declared}},
    {"tensor", "extract insert", {.trap = Trap::Subscripts}},
    {"tensor",
     "extract_slice insert_slice parallel_insert_slice pad",
     {.trap = Trap::IndexOperands}},
    {"tensor", "reshape", {.trap = Trap::Possible}},
    {"linalg", "index yield", {}},
    {"linalg",
     "generic map reduce broadcast transpose fill copy elementwise contract "
     "abs add ceil div exp floor log max min mul negf select sqrt square sub "
     "tanh dot matvec vecmat matmul batch_matmul conv_1d conv_2d "
     "conv_1d_nwc_wcf conv_2d_nchw_fchw conv_2d_nhwc_fhwc conv_2d_nhwc_hwcf "
     "depthwise_conv_2d_nhwc_hwc pooling_nchw_max pooling_nchw_sum "
     "pooling_nhwc_max pooling_nhwc_sum softmax",
     {.effects = Effect::Declared}},
    {"tosa",
     "abs add bitwise_and bitwise_not bitwise_or bitwise_xor cast ceil clamp "
     "clz concat const const_shape equal erf exp floor greater greater_equal "
     "identity log logical_and logical_not logical_or logical_xor matmul "
     "maximum minimum mul negate pow reciprocal reduce_max reduce_min "
     "reduce_sum reshape reverse rsqrt select sigmoid sub tanh transpose",
     {}},
    {"tosa",
     "arithmetic_right_shift logical_left_shift logical_right_shift",
     {.poison = Poison::ShiftAmount}},
    {"tosa", "intdiv", {.trap = Trap::SignedDivisor}},
    {"tosa", "gather", {.trap = Trap::Possible}},

    // Vectors.
    {"vector",
     "bitcast broadcast constant_mask contract create_mask deinterleave "
     "extract_strided_slice fma from_elements insert_strided_slice "
     "interleave mask multi_reduction outerproduct scan shape_cast step "
     "to_elements transpose type_cast yield",
     {}},
    {"vector", "reduction", {.poison = Poison::Flags}},
    {"vector", "shuffle", {.poison = Poison::Flags}},
    {"vector",
     "extract insert",
     {.trap = Trap::IndexOperands, .poison = Poison::Flags}},
    {"vector",
     "load store maskedload maskedstore expandload compressstore gather "
     "scatter transfer_read transfer_write",
     {.effects = Effect::Declared, .trap = Trap::Possible}},
    {"vector", "print", {.effects = Effect::Opaque}},

    // GPU kernels. A collective op depends on which threads execute it.
    {"gpu",
     "thread_id block_id block_dim grid_dim global_id lane_id subgroup_id "
     "subgroup_size num_subgroups",
     {.anchor = Anchor::Parent}},
    {"gpu", "terminator", {}},
    {"gpu",
     "barrier shuffle all_reduce subgroup_reduce printf launch",
     {.effects = Effect::Opaque, .anchor = Anchor::Parent}},

    // The LLVM ops that are commonly mixed with the dialects above.
    {"llvm", "mlir.constant mlir.zero and xor icmp", {}},
    {"llvm",
     "add sub mul fadd fsub fmul fdiv getelementptr",
     {.poison = Poison::Possible}},
    {"llvm", "alloca", {.effects = Effect::Declared}},
    {"llvm",
     "load store",
     {.effects = Effect::Declared, .trap = Trap::Possible}},
    {"llvm", "call", {.effects = Effect::Call}},
};

const llvm::StringMap<OpModel> &getModelsByName() {
  static const llvm::StringMap<OpModel> models = [] {
    llvm::StringMap<OpModel> byName;
    for (const Row &row : rows)
      for (StringRef mnemonic : llvm::split(row.mnemonics, ' '))
        byName.try_emplace((row.dialect + "." + mnemonic).str(), row.model);
    return byName;
  }();
  return models;
}

} // namespace
} // namespace allowlist

const OpModel *lookupOpModel(Operation *op) {
  if (!op->isRegistered())
    return nullptr;
  const llvm::StringMap<OpModel> &models = allowlist::getModelsByName();
  if (auto entry = models.find(op->getName().getStringRef());
      entry != models.end())
    return &entry->second;
  auto modeled = dyn_cast<OpModelInterface>(op);
  return modeled ? modeled.getModel() : nullptr;
}

std::vector<StringRef> getModeledOpNames() {
  std::vector<StringRef> names = emithls::getModeledOpNames();
  llvm::append_range(names, allowlist::getModelsByName().keys());
  llvm::sort(names);
  return names;
}

Operation *findUnmodeledOp(Operation *root) {
  Operation *found = nullptr;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (lookupOpModel(op))
      return WalkResult::advance();
    found = op;
    return WalkResult::interrupt();
  });
  return found;
}

std::string explainUnmodeledOp(Operation *op) {
  return ("mlird has no model of the semantics of " +
          op->getName().getStringRef())
      .str();
}

Operation *findPinningUser(Value buffer) {
  if (!isa<BaseMemRefType>(buffer.getType()))
    return nullptr;
  for (Operation *user : buffer.getUsers())
    if (const OpModel *model = lookupOpModel(user);
        model && model->anchor == OpModel::Anchor::BufferUsers)
      return user;
  return nullptr;
}

} // namespace mlird
