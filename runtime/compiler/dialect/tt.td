// The `tt` dialect: the operations of Triton IR that upstream MLIR lacks, in Triton's syntax.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TT_Dialect : Dialect {
  let name = "tt";
  let cppNamespace = "::gems::tt";
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect"
  ];
}

//===--- Types ---===//

def Pointer : TypeDef<TT_Dialect, "Pointer"> {
  let mnemonic = "ptr";
  let summary = "pointer";
  let parameters = (ins "::mlir::Type":$pointee, DefaultValuedParameter<"int", "1">:$space);
  let assemblyFormat = "`<` $pointee (`,` $space^)? `>`";
}

def Number : AnyTypeOf<[AnySignlessInteger, AnyFloat]>;
def Element : AnyTypeOf<[Number, Pointer]>;
def Tile : StaticShapeTensorOf<[Element]>;
class Like<Type element> : AnyTypeOf<[element, StaticShapeTensorOf<[element]>]>;

//===--- Keywords ---===//

class Keywords<string name, list<string> words>
    : I32EnumAttr<name, name, !foreach(i, !range(words), I32EnumAttrCase<
          "k_" # words[i], i, words[i]>)> {
  let cppNamespace = "::gems::tt";
}

def Axis : Keywords<"Axis", ["x", "y", "z"]>;
def CacheHint : Keywords<"CacheHint", ["none", "ca", "cg", "wb", "cs", "wt", "cv"]>;
def EvictionHint : Keywords<"EvictionHint", ["evict_normal", "evict_first", "evict_last"]>;
def Precision : Keywords<"Precision", ["tf32", "tf32x3", "ieee", "bf16x3", "bf16x6"]>;
def Ordering : Keywords<"Ordering", ["relaxed", "acquire", "release", "acq_rel"]>;
def Scope : Keywords<"Scope", ["gpu", "cta", "sys"]>;
def Update : Keywords<"Update", [
  "and", "or", "xor", "add", "fadd", "max", "min", "umax", "umin", "exch"
]>;

class TT_Op<string mnemonic, list<Trait> traits = []> : Op<TT_Dialect, mnemonic, traits>;

//===--- Kernels ---===//

def FuncOp : TT_Op<"func", [FunctionOpInterface, IsolatedFromAbove]> {
  let summary = "A kernel: what one program of the grid does.";
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type,
                       OptionalAttr<StrAttr>:$sym_visibility,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region AnyRegion:$body);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    ::mlir::Region* getCallableRegion() { return &getBody(); }
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() { return getFunctionType().getResults(); }
  }];
}

def ReturnOp : TT_Op<"return", [Pure, HasParent<"FuncOp">, ReturnLike, Terminator]> {
  let assemblyFormat = "attr-dict";
}

class GridOp<string mnemonic> : TT_Op<mnemonic, [Pure]> {
  let arguments = (ins Axis:$axis);
  let results = (outs I32:$result);
  let assemblyFormat = "$axis attr-dict `:` type($result)";
}

def ProgramIdOp : GridOp<"get_program_id">;
def NumProgramsOp : GridOp<"get_num_programs">;

//===--- Making and viewing tiles ---===//

def MakeRangeOp : TT_Op<"make_range", [Pure]> {
  let summary = "The integers from `start` up to `end`.";
  let arguments = (ins I32Attr:$start, I32Attr:$end);
  let results = (outs StaticShapeTensorOf<[I32]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 1;
}

class ViewOp<string mnemonic, dag attributes = (ins), Type source = Tile>
    : TT_Op<mnemonic, [Pure, SameOperandsAndResultElementType]> {
  let arguments = !con((ins source:$source), attributes);
  let results = (outs Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def SplatOp : ViewOp<"splat", (ins), Element> {
  let hasVerifier = 0;
  let hasFolder = 1;
}
def BroadcastOp : ViewOp<"broadcast">;
def ExpandDimsOp : ViewOp<"expand_dims", (ins I32Attr:$axis)>;
def TransOp : ViewOp<"trans", (ins DenseI32ArrayAttr:$order)>;
def ReshapeOp : ViewOp<"reshape", (ins UnitAttr:$allow_reorder, UnitAttr:$efficient_layout)> {
  let assemblyFormat = [{
    $source (`allow_reorder` $allow_reorder^)? (`efficient_layout` $efficient_layout^)?
    attr-dict `:` type($source) `->` type($result)
  }];
}

//===--- Element-wise operations ---===//

class CastOp<string mnemonic, Type from, Type to>
    : TT_Op<mnemonic, [Pure, Elementwise, SameOperandsAndResultShape]> {
  let arguments = (ins Like<from>:$source);
  let results = (outs Like<to>:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
}

def BitcastOp : CastOp<"bitcast", Element, Element> { let hasVerifier = 1; }
def IntToPtrOp : CastOp<"int_to_ptr", I64, Pointer>;
def PtrToIntOp : CastOp<"ptr_to_int", Pointer, I64>;

def AddPtrOp : TT_Op<"addptr", [Pure, Elementwise, SameOperandsAndResultShape,
                                AllTypesMatch<["pointer", "result"]>]> {
  let summary = "Moves a pointer by a signed number of elements.";
  let arguments = (ins Like<Pointer>:$pointer, Like<AnySignlessInteger>:$offset);
  let results = (outs Like<Pointer>:$result);
  let assemblyFormat = "$pointer `,` $offset attr-dict `:` type($result) `,` type($offset)";
}

//===--- Memory ---===//

class Pointee<string name> : OptionalTypesMatchWith<
    name # " is what the pointer points to", "pointer", name, "::gems::tt::pointee_of($_self)">;
def Masked : OptionalTypesMatchWith<
    "mask has the pointer's shape", "pointer", "mask", "::gems::tt::mask_of($_self)">;

defvar Hints = (ins DefaultValuedAttr<CacheHint, "CacheHint::k_none">:$cache,
                    DefaultValuedAttr<EvictionHint, "EvictionHint::k_evict_normal">:$evict);
defvar HintsAndType = [{
  oilist(`cacheModifier` `=` $cache | `evictionPolicy` `=` $evict) attr-dict `:`
  qualified(type($pointer))
}];

def LoadOp : TT_Op<"load", [AttrSizedOperandSegments, Masked, Pointee<"other">, Pointee<"result">,
                            DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Reads the lanes where `mask` holds; the rest are `other`, or zero.";
  let arguments = !con((ins Like<Pointer>:$pointer, Optional<Like<I1>>:$mask,
                            Optional<Like<Element>>:$other,
                            DefaultValuedAttr<BoolAttr, "false">:$isVolatile), Hints);
  let results = (outs Like<Element>:$result);
  let assemblyFormat = !strconcat("$pointer (`,` $mask^)? (`,` $other^)?", HintsAndType);
}

def StoreOp : TT_Op<"store", [Masked, Pointee<"value">, MemoryEffects<[MemWrite]>]> {
  let summary = "Writes the lanes where `mask` holds.";
  let arguments = !con((ins Like<Pointer>:$pointer, Like<Element>:$value,
                            Optional<Like<I1>>:$mask), Hints);
  let assemblyFormat = !strconcat("$pointer `,` $value (`,` $mask^)?", HintsAndType);
}

class AtomicOp<string mnemonic, list<Trait> traits> : TT_Op<mnemonic, !listconcat(traits, [
    Pointee<"value">, Pointee<"result">, MemoryEffects<[MemRead, MemWrite]>])> {
  let results = (outs Like<Number>:$result);
}

def AtomicRMWOp : AtomicOp<"atomic_rmw", [Masked]> {
  let summary = "Updates each lane's element atomically, and gives what it held.";
  let arguments = (ins Update:$update, Ordering:$ordering, Scope:$scope, Like<Pointer>:$pointer,
                       Like<Number>:$value, Optional<Like<I1>>:$mask);
  let assemblyFormat = [{
    $update `,` $ordering `,` $scope `,` $pointer `,` $value (`,` $mask^)? attr-dict `:`
    functional-type(operands, $result)
  }];
  let hasVerifier = 1;
}

def AtomicCASOp : AtomicOp<"atomic_cas", [Pointee<"expected">]> {
  let summary = "Writes each lane's element if its bits are `expected`, and gives what it held.";
  let arguments = (ins Ordering:$ordering, Scope:$scope, Like<Pointer>:$pointer,
                       Like<Number>:$expected, Like<Number>:$value);
  let assemblyFormat = [{
    $ordering `,` $scope `,` $pointer `,` $expected `,` $value attr-dict `:`
    functional-type(operands, $result)
  }];
}

//===--- Across lanes ---===//

// The region takes one element of each source, then a second of each, and combines them.
class CombiningOp<string mnemonic, dag attributes> : TT_Op<mnemonic, [
    Pure, SingleBlock, SameOperandsShape]> {
  let arguments = !con((ins Variadic<Tile>:$sources, I32Attr:$axis), attributes);
  let results = (outs Variadic<Like<Element>>:$result);
  let regions = (region SizedRegion<1>:$combiner);
  let hasRegionVerifier = 1;
}

class CombinedOp<string mnemonic, string parent> : TT_Op<mnemonic, [
    Pure, HasParent<parent>, Terminator]> {
  let arguments = (ins Variadic<Element>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def ReduceOp : CombiningOp<"reduce", (ins)> {
  let summary = "Folds an axis away. The combiner must be associative and commutative.";
}
def ReduceReturnOp : CombinedOp<"reduce.return", "ReduceOp">;

def ScanOp : CombiningOp<"scan", (ins BoolAttr:$reverse)> {
  let summary = "Gives the running fold along an axis. The combiner must be associative.";
}
def ScanReturnOp : CombinedOp<"scan.return", "ScanOp">;

def DotOp : TT_Op<"dot", [Pure, AllTypesMatch<["c", "result"]>]> {
  let summary = "The matrix product `a * b + c`, summed in the type of `c` or a wider one.";
  let arguments = (ins StaticShapeTensorOf<[Number]>:$a, StaticShapeTensorOf<[Number]>:$b,
                       StaticShapeTensorOf<[Number]>:$c,
                       DefaultValuedAttr<Precision, "Precision::k_ieee">:$inputPrecision);
  let results = (outs StaticShapeTensorOf<[Number]>:$result);
  let assemblyFormat = [{
    $a `,` $b `,` $c (`,` `inputPrecision` `=` $inputPrecision^)? attr-dict `:`
    type($a) `*` type($b) `->` type($result)
  }];
  let hasVerifier = 1;
}
