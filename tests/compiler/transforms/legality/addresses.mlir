// Buffer identity, addresses as integers, and the size of stack memory.

func.func private @allocate_address() -> index {
  %buffer = memref.alloc() : memref<4xi32>
  %address = memref.extract_aligned_pointer_as_index %buffer : memref<4xi32> -> index
  return %address : index
}

func.func private @get_address(%buffer: memref<4xi32>) -> index {
  %address = memref.extract_aligned_pointer_as_index %buffer : memref<4xi32> -> index
  return %address : index
}

func.func @allocating_callee(%buffer: memref<4xi32>, %addresses: memref<4xindex>) {
  // remove-dead-code: yes
  %unused = memref.extract_aligned_pointer_as_index %buffer : memref<4xi32> -> index
  // hoist-invariants: %address must stay: it may be a distinct buffer in each iteration
  affine.for %i = 0 to 4 {
    %address = scf.execute_region -> index {
      %local = memref.alloc() : memref<4xi32>
      %local_address = memref.extract_aligned_pointer_as_index %local : memref<4xi32> -> index
      scf.yield %local_address : index
    }
    affine.store %address, %addresses[%i] : memref<4xindex>
  }
  // The call is not hoistable either; otherwise the action would be legal.
  // hoist-invariants: %tensor must stay: it may be a distinct buffer in each iteration
  affine.for %i = 0 to 4 {
    %address = func.call @allocate_address() : () -> index
    affine.store %address, %addresses[%i] : memref<4xindex>
    %tensor = bufferization.alloc_tensor() : tensor<4xi32>
  }
  // hoist-invariants: yes
  affine.for %i = 0 to 4 {
    %address = func.call @get_address(%buffer) : (memref<4xi32>) -> index
    affine.store %address, %addresses[%i] : memref<4xindex>
  }
  return
}

func.func @tensor_buffer(%tensor: tensor<4xi32>, %value: i32) {
  // hoist-invariants: %buffer must stay: it may be a distinct buffer in each iteration
  affine.for %i = 0 to 4 {
    %buffer = bufferization.to_buffer %tensor : tensor<4xi32> to memref<4xi32>
    affine.store %value, %buffer[%i] : memref<4xi32>
  }
  return
}

func.func private @to_integer(memref<i32>) -> index attributes {llvm.readnone}
func.func private @hash(memref<i32> {llvm.nocapture}) -> index attributes {llvm.readonly}
func.func private @read(memref<i32>) -> i32 attributes {llvm.readonly}

func.func @external_callees() {
  // extract-function: %local is on the stack, and would be freed when the new function returns
  %address = scf.execute_region -> index {
    %local = memref.alloca() : memref<i32>
    %result = func.call @to_integer(%local) : (memref<i32>) -> index
    scf.yield %result : index
  }
  // extract-function: yes
  %hash, %value = scf.execute_region -> (index, i32) {
    %local = memref.alloca() : memref<i32>
    %result = func.call @hash(%local) : (memref<i32>) -> index
    %element = func.call @read(%local) : (memref<i32>) -> i32
    scf.yield %result, %element : index, i32
  }
  return
}

func.func @vector_elements(%condition: i1, %value: vector<1024xf32>) {
  // hoist-allocation: %large cannot be hoisted: a branch may skip it, and then its size may be invalid
  affine.for %i = 0 to 8 {
    scf.if %condition {
      %large = memref.alloca() : memref<16384xvector<1024xf32>>
      affine.store %value, %large[0] : memref<16384xvector<1024xf32>>
    }
  }
  // hoist-allocation: yes
  affine.for %i = 0 to 8 {
    scf.if %condition {
      %small = memref.alloca() : memref<4xvector<1024xf32>>
      affine.store %value, %small[0] : memref<4xvector<1024xf32>>
    }
  }
  return
}
