"""Scalar ops of arith, index, math and affine, and guards around those that can trap or yield poison."""

from support.generator.builder import Feature, define_templates

_CORE = """
    %out_int = arith.$(addi|subi|muli|xori|minsi|maxui) $operand, $y : i32
"""

_UNUSED = """
    %unused = arith.ori $operand, $y : i32

    %unused = arith.trunci $operand : i32 to i8
"""

_INTEGERS = """
    %out_int = arith.$(andi|ori|maxsi|minui) $x, $y : i32

    %out_int = arith.$(divsi|divui|remsi|remui|ceildivsi|ceildivui|floordivsi) $x, $(%c7_i32|%cm3_i32) : i32

    %amount = arith.andi $y, %c31_i32 : i32
    %out_int = arith.$(shli|shrsi|shrui) $x, %amount : i32

    %out_int, %out_int2 = arith.$(mulsi_extended|mului_extended) $x, $y : i32

    %out_int, %carry = arith.addui_extended $x, $y : i32, i1
    %out_int2 = arith.extui %carry : i1 to i32

    %left = arith.trunci $x : i32 to i8
    %right = arith.trunci $y : i32 to i8
    %narrow = arith.$(addi|muli|maxui|minsi) %left, %right : i8
    %out_int = arith.$(extsi|extui) %narrow : i8 to i32

    %out_int = arith.select $cond, $x, $y : i32

    %out_int = math.$(ctlz|cttz|ctpop|absi) $small : i32

    %exponent = arith.andi $y, %c3_i32 : i32
    %out_int = math.ipowi $small, %exponent : i32

    %left = $(index.casts|index.castu|arith.index_cast|arith.index_castui) $x : i32 to index
    %out_index = index.$(add|sub|mul|and|or|xor|maxs|maxu|mins|minu|shl|shrs|shru) %left, $i

    %left = index.casts $x : i32 to index
    %right = index.constant 5
    %out_index = index.$(divs|divu|rems|remu|ceildivs|ceildivu|floordivs) %left, %right

    %width = index.sizeof
    %less = index.cmp $(slt|ult|eq)($i, $j)
    %constant = index.bool.constant $(true|false)
    %either = arith.xori %less, %constant : i1
    %out_index = arith.select %either, %width, $i : index

    %out_index = affine.apply affine_map<()[s0] -> (s0 $(*|mod|floordiv|ceildiv) 3 + 1)>()[$size]

    %out_index = affine.$(min|max) affine_map<()[s0] -> (s0 * 2, 3)>()[$size]

    %linear = affine.linearize_index [$i, $j] by (6, 6) : index
    %out_index, %out_index2 = affine.delinearize_index %linear into (9, 4) : index, index
"""

# Each result is exact, or is quantized far from a rounding boundary, so that all targets agree.
_FLOATS = """
    %result = arith.$(addf|subf|mulf|minimumf|maximumf|minnumf|maxnumf) $f, $g : f32
    %out_int = arith.fptosi %result : f32 to i32

    %result = arith.$(divf|remf) $f, %c4_f32 : f32
    %out_int = arith.fptosi %result : f32 to i32

    %quarter = arith.divf $f, %c4_f32 : f32
    %result = $(arith.negf|math.absf|math.floor|math.ceil|math.round|math.roundeven|math.trunc) %quarter : f32
    %out_int = arith.fptosi %result : f32 to i32

    %result = $(math.fma $f, $g, $f|math.copysign $f, $g|math.clampf $f to [%cm4_f32, %c4_f32]) : f32
    %out_int = arith.fptosi %result : f32 to i32

    %result = math.fpowi %c2_f32, $(%c3_i32|%c0_i32) : f32, i32
    %out_int = arith.fptoui %result : f32 to i32

    %holds = $(arith.cmpf olt, $g,|arith.cmpf uge, $g,|math.isnan|math.isinf|math.isfinite|math.isnormal) $f : f32
    %out_int = arith.extui %holds : i1 to i32

    %wide = arith.extf $f : f32 to f64
    %square = arith.mulf %wide, %wide : f64
    %narrow = arith.truncf %square : f64 to f32
    %out_int = arith.bitcast %narrow : f32 to i32

    %bits = arith.andi $x, %c3_i32 : i32
    %whole = arith.uitofp %bits : i32 to f32
    %positive = arith.addf %whole, %c1_f32 : f32
    %fraction = arith.divf %positive, %c8_f32 : f32
    %result = math.$(sqrt|rsqrt|cbrt|exp|exp2|expm1|log|log2|log10|log1p|erf|erfc|sin|cos|tan|asin|acos|atan|sinh|cosh|tanh|asinh|atanh) %fraction : f32
    %scaled = arith.mulf %result, %c5_f32 : f32
    %offset = arith.constant 0.37 : f32
    %shifted = arith.addf %scaled, %offset : f32
    %out_int = arith.fptosi %shifted : f32 to i32

    %magnitude = math.absf $f : f32
    %positive = arith.addf %magnitude, %c2_f32 : f32
    %result = math.$(acosh|atan2 %c3_f32,|powf %c1_f32,) %positive : f32
    %offset = arith.constant 0.37 : f32
    %shifted = arith.addf %result, %offset : f32
    %out_int = arith.fptosi %shifted : f32 to i32

    %sine, %cosine = math.sincos $f : f32
    %less = arith.cmpf olt, %sine, %cosine : f32
    %out_int = arith.extui %less : i1 to i32

    %sum = scf.for %n = %c0 to %c3 step %c1 iter_args(%outer = $f) -> f32 {
      %row = scf.for %m = %c0 to %c3 step %c1 iter_args(%inner = %outer) -> f32 {
        %element = memref.load $grid[%n, %m] : $G
        %term = arith.sitofp %element : i32 to f32
        %next = arith.addf %inner, %term : f32
        scf.yield %next : f32
      }
      scf.yield %row : f32
    }
    %out_int = arith.bitcast %sum : f32 to i32
"""

# Without its guard, each of these traps, branches on poison, or runs for a very long time.
# The guard of the index division compares in i32: lavapipe 22.3 miscompiles a signed comparison of a constant with an
# i32 that is sign-extended to 64 bits.
_GUARDS = """
    %valid = arith.cmpi sgt, $key, %c0_i32 : i32
    %out_int = scf.if %valid -> i32 {
      %quotient = arith.$(divsi|divui|remsi|remui|ceildivsi|ceildivui|floordivsi) $(%cm2147483648_i32|$x), $key : i32
      scf.yield %quotient : i32
    } else {
      scf.yield $y : i32
    }

    %divisor = index.casts $key : i32 to index
    %valid = arith.cmpi sgt, $key, %c0_i32 : i32
    %out_index = scf.if %valid -> index {
      %quotient = index.$(divs|divu|rems|remu|ceildivs|ceildivu|floordivs) $i, %divisor
      scf.yield %quotient : index
    } else {
      scf.yield $j : index
    }

    %valid = arith.cmpi ult, $key, %c4_i32 : i32
    %out_int = scf.if %valid -> i32 {
      %row = arith.index_cast $key : i32 to index
      %element = memref.load $grid[%row, $j] : $G
      scf.yield %element : i32
    } else {
      scf.yield $y : i32
    }

    %valid = arith.cmpi ult, $key, %c3_i32 : i32
    %out_int = scf.if %valid -> i32 {
      %count = $(arith.shli %c1_i32, $key|arith.addi $key, $key overflow<nsw>|arith.muli $key, $key overflow<nuw>) : i32
      %sum = scf.for %n = %c0_i32 to %count step %c1_i32 iter_args(%acc = $x) -> i32 : i32 {
        %next = arith.addi %acc, %n : i32
        scf.yield %next : i32
      }
      scf.yield %sum : i32
    } else {
      scf.yield $y : i32
    }

    %valid = arith.cmpi slt, $key, %c4_i32 : i32
    %out_int = scf.if %valid -> i32 {
      %sum = scf.for %n = %c0_i32 to $key step %c1_i32 iter_args(%outer = $x) -> i32 : i32 {
        %row = scf.for %m = %c0_i32 to %c2_i32 step %c1_i32 iter_args(%inner = %outer) -> i32 : i32 {
          %next = arith.addi %inner, %n : i32
          scf.yield %next : i32
        }
        scf.yield %row : i32
      }
      scf.yield %sum : i32
    } else {
      scf.yield $y : i32
    }

    %shifted = arith.$(shli|shrui|shrsi) $x, $key : i32
    %valid = arith.cmpi ult, $key, %c32_i32 : i32
    %out_int = arith.select %valid, %shifted, $y : i32

    %valid = arith.cmpi ne, $key, %c0_i32 : i32
    %maybe = scf.if %valid -> i32 {
      scf.yield $x : i32
    } else {
      %poison = ub.poison : i32
      scf.yield %poison : i32
    }
    %out_int = arith.select %valid, %maybe, $y : i32

    %out_int = scf.for %n = %c0 to $size step %c1 iter_args(%outer = $x) -> i32 {
      %row = scf.for %m = %c0 to %c4 step $size iter_args(%inner = %outer) -> i32 {
        %element = memref.load $grid[%n, %m] : $G
        %next = arith.addi %inner, %element : i32
        scf.yield %next : i32
      }
      scf.yield %row : i32
    }
"""

_COMPLEX = """
    %left = complex.create $f, $g : complex<f32>
    %right = complex.constant [2.0 : f32, 0.0 : f32] : complex<f32>
    %result = complex.$(add %right,|sub %right,|mul %right,|neg|conj) %left : complex<f32>
    %quotient = complex.div %result, %right : complex<f32>
    %part = complex.$(re|im) %quotient : complex<f32>
    %out_int = arith.fptosi %part : f32 to i32
    %equal = complex.$(eq|neq) %left, %result : complex<f32>
    %out_int2 = arith.extui %equal : i1 to i32

    %real = arith.uitofp $cond : i1 to f32
    %operand = complex.create %real, %c1_f32 : complex<f32>
    %result = complex.$(cos|sin|exp|log|sqrt|tanh|pow %operand,) %operand : complex<f32>
    %part = complex.$(abs|angle) %result : complex<f32>
    %offset = arith.constant 0.37 : f32
    %shifted = arith.addf %part, %offset : f32
    %out_int = arith.fptosi %shifted : f32 to i32
"""

_CPU_RUNTIME = """
    %never = arith.cmpi sgt, $size, %c5 : index
    scf.if %never {
      vector.print $x : i32
    }

    %valid = arith.cmpi ne, $key, %c0_i32 : i32
    scf.if %valid {
      cf.assert %valid, "expected a nonzero key"
    }
"""

STATEMENTS = [
    define_templates(Feature.CORE, 2, _CORE),
    define_templates(Feature.CORE, 1, _UNUSED),
    define_templates(Feature.INTEGERS, 8, _INTEGERS),
    define_templates(Feature.FLOATS, 8, _FLOATS),
    define_templates(Feature.GUARDS, 6, _GUARDS),
    define_templates(Feature.FLOATS, 1, _COMPLEX),
    define_templates(Feature.CPU_RUNTIME, 2, _CPU_RUNTIME),
]
