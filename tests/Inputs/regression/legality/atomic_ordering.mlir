// options: --action sink --at 39
// order: %item = memref.load < %old = memref.atomic_rmw addi %one, %taken
memref.global "private" @data : memref<i32> = dense<7>
memref.global "private" @taken : memref<i32> = dense<0>
memref.global "private" @refilled : memref<i32> = dense<0>
llvm.func @pthread_create(!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
llvm.func @pthread_join(i64, !llvm.ptr) -> i32
func.func private @wait_for(%flag: memref<i32>) {
  %zero = arith.constant 0 : i32
  scf.while : () -> () {
    %seen = memref.atomic_rmw addi %zero, %flag[] : (i32, memref<i32>) -> i32
    %again = arith.cmpi eq, %seen, %zero : i32
    scf.condition(%again)
  } do {
    scf.yield
  }
  return
}
func.func private @producer(%unused: !llvm.ptr) -> !llvm.ptr {
  %one = arith.constant 1 : i32
  %next = arith.constant 99 : i32
  %data = memref.get_global @data : memref<i32>
  %taken = memref.get_global @taken : memref<i32>
  %refilled = memref.get_global @refilled : memref<i32>
  func.call @wait_for(%taken) : (memref<i32>) -> ()
  memref.store %next, %data[] : memref<i32>
  %old = memref.atomic_rmw addi %one, %refilled[] : (i32, memref<i32>) -> i32
  return %unused : !llvm.ptr
}
func.func @consumer(%wanted: i1) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %data = memref.get_global @data : memref<i32>
  %taken = memref.get_global @taken : memref<i32>
  %refilled = memref.get_global @refilled : memref<i32>
  %item = memref.load %data[] : memref<i32>
  %old = memref.atomic_rmw addi %one, %taken[] : (i32, memref<i32>) -> i32
  func.call @wait_for(%refilled) : (memref<i32>) -> ()
  %r = scf.if %wanted -> i32 {
    scf.yield %item : i32
  } else {
    scf.yield %zero : i32
  }
  return %r : i32
}
func.func @main() -> i32 {
  %true = arith.constant true
  %one = arith.constant 1 : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %thread = llvm.alloca %one x i64 : (i32) -> !llvm.ptr
  %f = func.constant @producer : (!llvm.ptr) -> !llvm.ptr
  %entry = builtin.unrealized_conversion_cast %f : (!llvm.ptr) -> !llvm.ptr to !llvm.ptr
  %made = llvm.call @pthread_create(%thread, %null, %entry, %null) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  %r = func.call @consumer(%true) : (i1) -> i32
  %id = llvm.load %thread : !llvm.ptr -> i64
  %joined = llvm.call @pthread_join(%id, %null) : (i64, !llvm.ptr) -> i32
  return %r : i32
}
