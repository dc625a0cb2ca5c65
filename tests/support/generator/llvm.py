"""Ops of the LLVM dialect, mixed with the other dialects."""

from support.generator.builder import Feature, define_templates, split_symbols

_TEMPLATES = """
    %constant = llvm.mlir.constant(5 : i32) : i32
    %zero = llvm.mlir.zero : i32
    %out_int = llvm.$(add|sub|mul|and|xor) $x, $(%constant|%zero) : i32

    %less = llvm.icmp "slt" $x, $y : i32
    %out_int = arith.extui %less : i1 to i32

    %result = llvm.$(fadd|fsub|fmul|fdiv) $f, %c4_f32 : f32
    %out_int = arith.fptosi %result : f32 to i32

    %base = llvm.alloca %c2_i32 x i32 : (i32) -> !llvm.ptr
    %pointer = llvm.getelementptr %base[1] : (!llvm.ptr) -> !llvm.ptr, i32
    llvm.store $x, %pointer : i32, !llvm.ptr
    %out_int = scf.for %n = %c0 to %c3 step %c1 iter_args(%acc = $y) -> i32 {
      %loaded = llvm.load %pointer : !llvm.ptr -> i32
      llvm.call @double_pointee(%pointer) : (!llvm.ptr) -> ()
      %next = llvm.add %acc, %loaded : i32
      scf.yield %next : i32
    }

    %integer = builtin.unrealized_conversion_cast $i : index to i64
    %out_int = arith.trunci %integer : i64 to i32
"""

SYMBOLS = split_symbols("""
    llvm.func @double_pointee(%pointer: !llvm.ptr) {
      %old = llvm.load %pointer : !llvm.ptr -> i32
      %new = llvm.add %old, %old : i32
      llvm.store %new, %pointer : i32, !llvm.ptr
      llvm.return
    }
""")

STATEMENTS = [define_templates(Feature.CPU_RUNTIME, 3, _TEMPLATES)]
