"""GPU launches of one thread. Upstream cannot run them on a CPU, so they test only the actions."""

from support.generator.builder import Feature, define_templates

_LAUNCH = """
    gpu.launch blocks(%bx, %by, %bz) in (%nx = %c1, %ny = %c1, %nz = %c1) threads(%tx, %ty, %tz) in (%mx = %c1, %my = %c1, %mz = %c1) {
      scf.for %n = %c0 to %c3 step %c1 {
        %id = gpu.$(thread_id x|block_id x|block_dim x|grid_dim x|global_id x|lane_id|subgroup_id : index|subgroup_size : index|num_subgroups : index)
        %element = memref.load $grid[%n, %id] : $G
        COLLECTIVE
        gpu.barrier
        memref.store %shared, $grid2[%id, %n] : $G
      }
      %never = arith.cmpi sgt, $size, %c5 : index
      scf.if %never {
        gpu.printf "unreachable"
      }
      gpu.terminator
    }
"""
_COLLECTIVES = [
    "%shared = gpu.all_reduce add %element {} : (i32) -> i32",
    "%shared = gpu.subgroup_reduce add %element : (i32) -> i32",
    "%shared, %valid = gpu.shuffle idx %element, %c0_i32, %c1_i32 : i32",
]

STATEMENTS = [define_templates(Feature.GPU, 1, _LAUNCH.replace("COLLECTIVE", op)) for op in _COLLECTIVES]
