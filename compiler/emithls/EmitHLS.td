// EmitHLS.td - The emithls dialect: Vitis HLS C++, as MLIR.
//
// Users store this dialect as text and as bytecode, so op names, attribute
// names and the numbers of enum cases never change.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinTypeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/CallInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/LoopLikeInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def EmitHLS_Dialect : Dialect {
  let name = "emithls";
  let cppNamespace = "::mlird::emithls";
  let summary = "Vitis HLS C++, as MLIR";
  let useDefaultTypePrinterParser = 1;
}

//===----------------------------------------------------------------------===//
// Types and enums
//===----------------------------------------------------------------------===//

class EmitHLS_Type<string name, string typeMnemonic, list<Trait> traits = []>
    : TypeDef<EmitHLS_Dialect, name, traits> {
  let mnemonic = typeMnemonic;
  let genVerifyDecl = 1;
}

def EmitHLS_Stream : EmitHLS_Type<"Stream", "stream"> {
  let summary = "FIFO of integers or floats";
  let parameters = (ins "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $elementType `>`";
}

def EmitHLS_Pointer : EmitHLS_Type<"Pointer", "ptr"> {
  let summary = "pointer to numbers, or to rows of numbers";
  let parameters = (ins "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $elementType `>`";
}

def EmitHLS_Array : EmitHLS_Type<"Array", "array", [ShapedTypeInterface]> {
  let summary = "array of static shape";
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape,
                        "::mlir::Type":$elementType);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    bool hasRank() const { return true; }
    ::mlir::ShapedType cloneWith(std::optional<::llvm::ArrayRef<int64_t>> shape,
                                 ::mlir::Type elementType) const {
      return get(getContext(), shape.value_or(getShape()), elementType);
    }
  }];
}

class EmitHLS_Enum<string name, string what, list<string> spellings>
    : I32EnumAttr<name, what, !foreach(i, !range(spellings),
                                       I32EnumAttrCase<spellings[i], i>)> {
  let cppNamespace = "::mlird::emithls";
}

def EmitHLS_Predicate : EmitHLS_Enum<"Predicate", "comparison",
    ["eq", "ne", "lt", "le", "gt", "ge"]>;
def EmitHLS_FusedKind : EmitHLS_Enum<"FusedKind", "compound assignment",
    ["add", "sub", "mul"]>;
def EmitHLS_PartitionKind : EmitHLS_Enum<"PartitionKind", "kind of partition",
    ["cyclic", "block", "complete"]>;
def EmitHLS_StorageKind : EmitHLS_Enum<"StorageKind", "kind of storage",
    ["fifo", "ram_1p", "ram_2p", "rom_1p", "rom_2p"]>;
def EmitHLS_StorageImpl : EmitHLS_Enum<"StorageImpl", "storage resource",
    ["bram", "lutram", "srl"]>;
def EmitHLS_PipelineStyle : EmitHLS_Enum<"PipelineStyle", "pipeline style",
    ["stp", "flp", "frp"]>;

//===----------------------------------------------------------------------===//
// Kinds of op
//===----------------------------------------------------------------------===//

class EmitHLS_Op<string mnemonic, list<Trait> traits = []>
    : Op<EmitHLS_Dialect, mnemonic, traits>;

// Using a variable reads it, and using an `expr` evaluates it, so the effects
// of these ops depend on where their operands come from.
class EmitHLS_EvaluatingOp<string mnemonic, list<Trait> traits = []>
    : EmitHLS_Op<mnemonic, traits # [
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
        DeclareOpInterfaceMethods<ConditionallySpeculatable>]> {
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &effects) {
      collectEffects(*this, effects);
    }
    ::mlir::Speculation::Speculatability $cppClass::getSpeculatability() {
      return computeSpeculatability(*this);
    }
  }];
}

defvar EmitHLS_NamesResult =
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>;
defvar EmitHLS_NamesArguments =
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>;
defvar EmitHLS_InLoop = ParentOneOf<["ForOp", "DynamicForOp", "WhileOp"]>;

//===----------------------------------------------------------------------===//
// Files and functions
//===----------------------------------------------------------------------===//

def EmitHLS_IncludeOp : EmitHLS_Op<"include", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "Includes a header";
  let arguments = (ins StrAttr:$header);
  let assemblyFormat = "$header attr-dict";
  let hasCanonicalizeMethod = 1;
}

def EmitHLS_FuncOp : EmitHLS_Op<"func", [
    AutomaticAllocationScope, FunctionOpInterface, IsolatedFromAbove,
    NoTerminator, SingleBlock]> {
  let summary = "A C++ function";
  let description = [{
    Scalars are passed by value; arrays, pointers and streams by reference. A
    function with results ends in `emithls.return`, and each result becomes a
    trailing reference parameter.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       TypeAttrOf<FunctionType>:$function_type,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::llvm::StringRef":$name,
                                 "::mlir::FunctionType":$type)>];
  let extraClassDeclaration = [{
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() {
      return getFunctionType().getInputs();
    }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() {
      return getFunctionType().getResults();
    }
    ::mlir::Region *getCallableRegion() { return &getBodyRegion(); }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def EmitHLS_ReturnOp : EmitHLS_EvaluatingOp<"return", [
    HasParent<"FuncOp">, Terminator]> {
  let summary = "Copies values to the function's results";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
  let hasVerifier = 1;
}

def EmitHLS_CallOp : EmitHLS_Op<"call", [
    CallOpInterface, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Calls a function";
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$arguments,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let results = (outs Variadic<AnyType>);
  let builders = [OpBuilder<(ins "::llvm::StringRef":$callee,
      "::mlir::TypeRange":$results, "::mlir::ValueRange":$arguments), [{
    build($_builder, $_state, results, callee, arguments, nullptr, nullptr);
  }]>];
  let extraClassDeclaration = [{
    operand_range getArgOperands() { return getArguments(); }
    ::mlir::MutableOperandRange getArgOperandsMutable() {
      return getArgumentsMutable();
    }
    ::mlir::CallInterfaceCallable getCallableForCallee() {
      return getCalleeAttr();
    }
    void setCalleeFromCallable(::mlir::CallInterfaceCallable callee) {
      (*this)->setAttr(getCalleeAttrName(),
                       ::llvm::cast<::mlir::SymbolRefAttr>(callee));
    }
  }];
  let assemblyFormat = [{
    $callee `(` $arguments `)` attr-dict `:` functional-type($arguments, results)
  }];
}

def EmitHLS_GlobalOp : EmitHLS_Op<"global", [
    HasParent<"::mlir::ModuleOp">, Symbol]> {
  let summary = "An array that lives as long as the program";
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<EmitHLS_Array>:$type,
                       OptionalAttr<AnyAttr>:$init_number, UnitAttr:$is_const);
  let assemblyFormat = [{
    $sym_name `as` (`const` $is_const^)? custom<GlobalType>($type, $init_number)
    attr-dict
  }];
  let hasVerifier = 1;
}

def EmitHLS_GetGlobalOp : EmitHLS_Op<"get_global", [
    Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Names a global array";
  let arguments = (ins FlatSymbolRefAttr:$global);
  let results = (outs EmitHLS_Array:$result);
  let assemblyFormat = "$global attr-dict `:` qualified(type($result))";
}

//===----------------------------------------------------------------------===//
// Variables and expressions
//===----------------------------------------------------------------------===//

def EmitHLS_VariableOp : EmitHLS_EvaluatingOp<"variable", [EmitHLS_NamesResult]> {
  let summary = "Declares a variable or a constant";
  let description = [{
    The result names storage: each use reads what the variable holds then.
  }];
  let arguments = (ins Optional<AnyType>:$init, OptionalAttr<AnyAttr>:$init_number,
                       UnitAttr:$is_const);
  let results = (outs AnyType:$result);
  let builders = [
    // A variable with an optional initial value.
    OpBuilder<(ins "::mlir::Type":$type, CArg<"::mlir::Value", "{}">:$init), [{
      build($_builder, $_state, type, init, ::mlir::Attribute(), false);
    }]>,
    // A constant.
    OpBuilder<(ins "::mlir::TypedAttr":$literal), [{
      build($_builder, $_state, literal.getType(), ::mlir::Value(), literal, true);
    }]>];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def EmitHLS_UpdateOp : EmitHLS_EvaluatingOp<"update", [AttrSizedOperandSegments]> {
  let summary = "Assigns to a variable, an element or a slice of bits";
  let arguments = (ins AnyType:$target, Variadic<Index>:$targetIndices,
                       AnyType:$source, Variadic<Index>:$sourceIndices);
  let builders = [OpBuilder<(ins "::mlir::Value":$target, "::mlir::Value":$source), [{
    build($_builder, $_state, target, ::mlir::ValueRange(), source,
          ::mlir::ValueRange());
  }]>];
  let assemblyFormat = [{
    $target (`[` $targetIndices^ `]`)? `with` $source (`[` $sourceIndices^ `]`)?
    attr-dict `:` type($target) custom<SourceType>(type($source))
  }];
  let hasVerifier = 1;
}

def EmitHLS_ExprOp : EmitHLS_Op<"expr", [
    Pure, NoRegionArguments, SingleBlock, EmitHLS_NamesResult]> {
  let summary = "An expression that is evaluated at each use";
  let description = [{
    Nothing happens where it is defined. Each op that uses the result has the
    effects of the body.
  }];
  let results = (outs AnyType:$result);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let extraClassDeclaration = [{
    /// Returns the operand of the yield, or null if the body has none.
    ::mlir::Value getYielded();
  }];
  let assemblyFormat = "attr-dict `:` type($result) custom<Body>($bodyRegion)";
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def EmitHLS_YieldOp : EmitHLS_EvaluatingOp<"yield", [
    HasParent<"ExprOp">, Terminator]> {
  let summary = "Gives the value of an expression";
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "attr-dict $value `:` type($value)";
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

def EmitHLS_IfOp : EmitHLS_EvaluatingOp<"if", [
    NoRegionArguments, NoTerminator, RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Runs one of two blocks";
  let arguments = (ins I1:$condition);
  let regions = (region SizedRegion<1>:$thenRegion, MaxSizedRegion<1>:$elseRegion);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::Value":$condition,
                                 CArg<"bool", "false">:$withElse)>];
  let assemblyFormat = [{
    $condition custom<Body>($thenRegion) `` custom<Else>($elseRegion) attr-dict
  }];
}

def EmitHLS_ForOp : EmitHLS_Op<"for", [
    AutomaticAllocationScope, NoTerminator, RecursiveMemoryEffects,
    RecursivelySpeculatable, SingleBlock, EmitHLS_NamesArguments,
    DeclareOpInterfaceMethods<LoopLikeOpInterface, [
      "getLoopInductionVars", "getLoopLowerBounds", "getLoopUpperBounds",
      "getLoopSteps", "getStaticTripCount", "moveOutOfLoop"]>]> {
  let summary = "A loop with constant bounds";
  let description = [{
    Counts up from the lower bound to just below the upper bound. At least one
    whole step must fit between them, and the body must not be empty.

    ```mlir
    emithls.for %i = 0 to 8 step 2 {
      emithls.stream.write %x to %out : i8 -> !emithls.stream<i8>
    }
    ```
  }];
  let arguments = (ins IndexAttr:$lowerBound, IndexAttr:$upperBound, IndexAttr:$step);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let skipDefaultBuilders = 1;
  let builders = [
    OpBuilder<(ins "int64_t":$lowerBound, "int64_t":$upperBound,
                   CArg<"int64_t", "1">:$step,
                   CArg<"LoopBodyBuilder", "nullptr">:$bodyBuilder)>,
    OpBuilder<(ins "::mlir::IntegerAttr":$lowerBound,
                   "::mlir::IntegerAttr":$upperBound, "::mlir::IntegerAttr":$step,
                   CArg<"LoopBodyBuilder", "nullptr">:$bodyBuilder)>];
  let extraClassDeclaration = [{
    ::mlir::BlockArgument getInductionVariable() {
      return getBody()->getArgument(0);
    }
    LoopBounds getBounds() {
      return {getLowerBoundAttr().getInt(), getUpperBoundAttr().getInt(),
              getStepAttr().getInt()};
    }
    void setBounds(LoopBounds bounds);
    uint64_t getTripCount() { return getBounds().getTripCount(); }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasCanonicalizer = 1;
}

def EmitHLS_DynamicForOp : EmitHLS_EvaluatingOp<"dynamic_for", [
    AllTypesMatch<["lowerBound", "upperBound", "step"]>,
    AutomaticAllocationScope, NoTerminator, RecursiveMemoryEffects, SingleBlock,
    EmitHLS_NamesArguments]> {
  let summary = "A loop with run-time bounds";
  let description = [{
    Reads its bounds and its step once, then counts up while the counter is
    below the upper bound, compared with the signedness of their type.
  }];
  let arguments = (ins AnyTypeOf<[AnyInteger, Index]>:$lowerBound,
                       AnyType:$upperBound, AnyType:$step);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::Value":$lowerBound,
      "::mlir::Value":$upperBound, "::mlir::Value":$step)>];
  let extraClassDeclaration = [{
    ::mlir::BlockArgument getInductionVariable() {
      return getBody()->getArgument(0);
    }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def EmitHLS_WhileOp : EmitHLS_Op<"while", [
    AutomaticAllocationScope, NoRegionArguments, NoTerminator,
    RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Repeats its body until an `emithls.break_unless` in it fails";
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "custom<Body>($bodyRegion) attr-dict";
  let hasVerifier = 1;
}

def EmitHLS_BreakUnlessOp : EmitHLS_Op<"break_unless", [HasParent<"WhileOp">]> {
  let summary = "Leaves an `emithls.while` when the condition is false";
  let arguments = (ins I1:$condition);
  let assemblyFormat = "$condition attr-dict";
}

//===----------------------------------------------------------------------===//
// Arithmetic. Integers wrap; `uiN` is unsigned and all others are signed.
//===----------------------------------------------------------------------===//

class EmitHLS_BinaryOp<string mnemonic, string what>
    : EmitHLS_EvaluatingOp<"arith." # mnemonic, [SameOperandsAndResultType]> {
  let summary = what;
  let arguments = (ins AnyType:$lhs, AnyType:$rhs);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
}

def EmitHLS_AddOp : EmitHLS_BinaryOp<"add", "Adds">;
def EmitHLS_SubOp : EmitHLS_BinaryOp<"sub", "Subtracts">;
def EmitHLS_MulOp : EmitHLS_BinaryOp<"mul", "Multiplies">;
def EmitHLS_DivOp : EmitHLS_BinaryOp<"div", "Divides; integers round toward zero">;
def EmitHLS_RemOp : EmitHLS_BinaryOp<"rem", "The remainder, with the dividend's sign">;
def EmitHLS_AndOp : EmitHLS_BinaryOp<"and", "Bitwise and">;
def EmitHLS_OrOp : EmitHLS_BinaryOp<"or", "Bitwise or">;
def EmitHLS_XorOp : EmitHLS_BinaryOp<"xor", "Bitwise exclusive or">;
def EmitHLS_ShlOp : EmitHLS_BinaryOp<"shl", "Shifts left">;
def EmitHLS_ShrOp : EmitHLS_BinaryOp<"shr", "Shifts right, keeping a sign">;
def EmitHLS_MinOp : EmitHLS_BinaryOp<"min", "The smaller value, as `std::min`">;
def EmitHLS_MaxOp : EmitHLS_BinaryOp<"max", "The larger value, as `std::max`">;

def EmitHLS_NegOp : EmitHLS_EvaluatingOp<"arith.neg", [SameOperandsAndResultType]> {
  let summary = "Negates";
  let arguments = (ins AnyType:$input);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$input attr-dict `:` type($result)";
}

class EmitHLS_LogicalOp<string mnemonic, string what>
    : EmitHLS_EvaluatingOp<"arith." # mnemonic> {
  let summary = what;
  let arguments = (ins Variadic<I1>:$inputs);
  let results = (outs I1:$result);
  let assemblyFormat = "$inputs attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def EmitHLS_LogicalAndOp : EmitHLS_LogicalOp<"logical_and", "Logical and">;
def EmitHLS_LogicalOrOp : EmitHLS_LogicalOp<"logical_or", "Logical or">;

def EmitHLS_CmpOp : EmitHLS_EvaluatingOp<"arith.cmp", [SameTypeOperands]> {
  let summary = "Compares; of a NaN, only `ne` holds";
  let arguments = (ins EmitHLS_Predicate:$predicate, AnyType:$lhs, AnyType:$rhs);
  let results = (outs I1:$result);
  let assemblyFormat = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)";
}

def EmitHLS_SelectOp : EmitHLS_EvaluatingOp<"arith.select", [
    AllTypesMatch<["trueValue", "falseValue", "result"]>]> {
  let summary = "Chooses one of two values";
  let arguments = (ins I1:$condition, AnyType:$trueValue, AnyType:$falseValue);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $condition `,` $trueValue `,` $falseValue attr-dict `:` type($result)
  }];
}

class EmitHLS_ConversionOp<string mnemonic, string what>
    : EmitHLS_EvaluatingOp<"arith." # mnemonic> {
  let summary = what;
  let arguments = (ins AnyType:$input);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($result)";
  let hasVerifier = 1;
}

def EmitHLS_CastOp : EmitHLS_ConversionOp<"cast",
    "Converts a number; an integer extends by its own sign">;
def EmitHLS_BitcastOp : EmitHLS_ConversionOp<"bitcast",
    "Reads the bits of a float as an integer, or the reverse">;

def EmitHLS_FusedOp : EmitHLS_EvaluatingOp<"arith.fused", [SameTypeOperands]> {
  let summary = "A compound assignment, such as `+=`";
  let arguments = (ins EmitHLS_FusedKind:$op_code, AnyType:$target, AnyType:$source);
  let assemblyFormat = "$op_code `,` $target `,` $source attr-dict `:` type($target)";
  let hasVerifier = 1;
}

def EmitHLS_DataRangeOp : EmitHLS_EvaluatingOp<"arith.data_range"> {
  let summary = "Bits `high` down to `low`, as an unsigned number";
  let arguments = (ins AnyTypeOf<[AnyInteger, Index]>:$input, Index:$high, Index:$low);
  let results = (outs AnyTypeOf<[AnyInteger, Index]>:$result);
  let assemblyFormat = [{
    $input `(` $high `,` $low `)` attr-dict `:` type($input) `->` type($result)
  }];
  let hasVerifier = 1;
}

def EmitHLS_MathOp : EmitHLS_EvaluatingOp<"math"> {
  let summary = "Calls a function of `<cmath>`";
  let description = [{
    ```mlir
    %root = emithls.math "sqrt"(%x) : (f32) -> f32
    ```
  }];
  let arguments = (ins StrAttr:$function, Variadic<AnyFloat>:$inputs);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $function `(` $inputs `)` attr-dict `:` functional-type($inputs, $result)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Arrays, pointers and streams
//===----------------------------------------------------------------------===//

class EmitHLS_ReadOp<string mnemonic, Type container, string what>
    : EmitHLS_EvaluatingOp<mnemonic> {
  let summary = what;
  let arguments = (ins container:$storage, Variadic<Index>:$indices);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $storage `[` $indices `]` attr-dict `:` qualified(type($storage)) `->` type($result)
  }];
  let hasVerifier = 1;
}

class EmitHLS_WriteOp<string mnemonic, Type container, string what>
    : EmitHLS_EvaluatingOp<mnemonic> {
  let summary = what;
  let arguments = (ins AnyType:$value, container:$storage, Variadic<Index>:$indices);
  let assemblyFormat = [{
    $value `,` $storage `[` $indices `]` attr-dict
    `:` type($value) `->` qualified(type($storage))
  }];
  let hasVerifier = 1;
}

def EmitHLS_ArrayReadOp : EmitHLS_ReadOp<"array.read", EmitHLS_Array,
    "Reads an element of an array">;
def EmitHLS_ArrayWriteOp : EmitHLS_WriteOp<"array.write", EmitHLS_Array,
    "Writes an element of an array">;
def EmitHLS_PointerReadOp : EmitHLS_ReadOp<"array.ptr_read", EmitHLS_Pointer,
    "Reads through a pointer">;
def EmitHLS_PointerWriteOp : EmitHLS_WriteOp<"array.ptr_write", EmitHLS_Pointer,
    "Writes through a pointer">;

def EmitHLS_Streams : Type<CPred<"::mlird::emithls::getStreamType($_self)">,
                           "a stream or an array of streams">;

def EmitHLS_StreamReadOp : EmitHLS_ReadOp<"stream.read", EmitHLS_Streams,
    "Takes the oldest value out of a stream"> {
  let assemblyFormat = [{
    $storage (`[` $indices^ `]`)? attr-dict `:` type($storage) `->` type($result)
  }];
}

def EmitHLS_StreamWriteOp : EmitHLS_WriteOp<"stream.write", EmitHLS_Streams,
    "Puts a value into a stream"> {
  let assemblyFormat = [{
    $value `to` $storage (`[` $indices^ `]`)? attr-dict
    `:` type($value) `->` type($storage)
  }];
}

//===----------------------------------------------------------------------===//
// Pragmas. They declare no effects, so that nothing moves or erases them.
//===----------------------------------------------------------------------===//

class EmitHLS_VariablePragma<string mnemonic, string options>
    : EmitHLS_Op<"pragma." # mnemonic> {
  let assemblyFormat = [{
    `variable` `` `=` `` $variable `(` qualified(type($variable)) `)`
  }] # options # " attr-dict";
  let hasVerifier = 1;
}

def EmitHLS_ArrayPartitionOp : EmitHLS_VariablePragma<"array_partition", [{
    `type` `` `=` `` $part_type (`factor` `` `=` `` $part_factor^)?
    (`dim` `` `=` `` $part_dim^)? }]> {
  let summary = "Splits an array into banks";
  let arguments = (ins EmitHLS_Array:$variable, EmitHLS_PartitionKind:$part_type,
                       OptionalAttr<I32Attr>:$part_factor,
                       OptionalAttr<I32Attr>:$part_dim);
}

def EmitHLS_BindStorageOp : EmitHLS_VariablePragma<"bind_storage", [{
    `type` `` `=` `` $storage_type `impl` `` `=` `` $storage_impl }]> {
  let summary = "Chooses the memory that holds an array or a stream";
  let arguments = (ins AnyTypeOf<[EmitHLS_Array, EmitHLS_Stream]>:$variable,
                       EmitHLS_StorageKind:$storage_type,
                       EmitHLS_StorageImpl:$storage_impl);
  let hasVerifier = 0;
}

def EmitHLS_StreamDepthOp : EmitHLS_VariablePragma<"stream",
    "`depth` `` `=` `` $depth"> {
  let summary = "Sets the depth of a stream's FIFO";
  let arguments = (ins EmitHLS_Streams:$variable, I32Attr:$depth);
}

def EmitHLS_PipelineOp : EmitHLS_Op<"pragma.pipeline", [EmitHLS_InLoop]> {
  let summary = "Starts an iteration of its loop every II cycles";
  let arguments = (ins I32Attr:$interval,
      DefaultValuedAttr<EmitHLS_PipelineStyle, "PipelineStyle::flp">:$style);
  let assemblyFormat = "`II` `` `=` `` $interval custom<Style>($style) attr-dict";
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def EmitHLS_UnrollOp : EmitHLS_Op<"pragma.unroll", [EmitHLS_InLoop]> {
  let summary = "Unrolls its loop, fully unless a factor is given";
  let arguments = (ins OptionalAttr<I32Attr>:$factor);
  let assemblyFormat = "(`factor` `` `=` `` $factor^)? attr-dict";
  let hasVerifier = 1;
}

def EmitHLS_InlineOp : EmitHLS_Op<"pragma.inline"> {
  let summary = "Inlines its function into the callers, or forbids that";
  let arguments = (ins UnitAttr:$off);
  let assemblyFormat = "(`off` $off^)? attr-dict";
  let hasCanonicalizeMethod = 1;
}

def EmitHLS_DataflowOp : EmitHLS_Op<"pragma.dataflow", [
    NoRegionArguments, NoTerminator, SingleBlock]> {
  let summary = "Runs the calls in its body as concurrent tasks";
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "custom<Body>($bodyRegion) attr-dict";
}

def EmitHLS_TopInterfaceOp : EmitHLS_Op<"top_interface"> {
  let summary = "Gives every parameter of its function an AXI interface";
  let assemblyFormat = "attr-dict";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Placeholders that --emithls-resolve-helpers expands
//===----------------------------------------------------------------------===//

def EmitHLS_Buffer : AnyTypeOf<[AnyMemRef, EmitHLS_Array]>;

class EmitHLS_HelperOp<string mnemonic, list<Trait> traits = []>
    : EmitHLS_Op<"helper." # mnemonic, traits> {
  let hasVerifier = 1;
}

def EmitHLS_LineBufferOp : EmitHLS_HelperOp<"linebuf", [EmitHLS_NamesResult]> {
  let summary = "Keeps the last rows of a stream of tokens";
  let arguments = (ins EmitHLS_Buffer:$token, DenseI32ArrayAttr:$num_chan,
                       I32Attr:$num_line, Optional<Index>:$column);
  let results = (outs EmitHLS_Buffer:$result);
  let assemblyFormat = [{
    $token `num_chan` $num_chan `num_line` $num_line (`keep` $column^)? attr-dict
    `:` type($token) `->` type($result)
  }];
}

def EmitHLS_WindowOp : EmitHLS_HelperOp<"window", [EmitHLS_NamesResult]> {
  let summary = "A window that slides over a line buffer";
  let arguments = (ins EmitHLS_Buffer:$buffer, Variadic<Index>:$indices);
  let results = (outs EmitHLS_Buffer:$result);
  let assemblyFormat = [{
    $buffer `from` ` ` `[` $indices `]` attr-dict `:` type($buffer) `->` type($result)
  }];
}

def EmitHLS_AccumulateOp : EmitHLS_HelperOp<"accumulate"> {
  let summary = "Reduces a value into an element of a buffer";
  let arguments = (ins EmitHLS_Buffer:$buffer, AnyType:$value,
                       Variadic<Index>:$indices, EmitHLS_FusedKind:$op_code);
  let assemblyFormat = [{
    $buffer `at` ` ` `[` $indices `]` $op_code $value attr-dict
    `:` custom<AccumulatedTypes>(type($buffer), type($value))
  }];
}
