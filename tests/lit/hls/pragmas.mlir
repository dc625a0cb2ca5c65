// RUN: mlird preview %s --target hls | FileCheck %s --match-full-lines

//      CHECK: #include "ap_int.h"
// CHECK-NEXT: #include "hls_stream.h"
// CHECK-NEXT: #include "my/types.h"
emithls.include "my/types.h"

// A callee is emitted before its caller, because no prototypes are emitted.
//      CHECK: void stage(hls::stream<ap_uint<8>> &in, float *out)
// CHECK-NEXT: {
// CHECK-NEXT:   #pragma HLS INLINE off
// CHECK-NEXT:   ap_uint<8> window[2][4];
// CHECK-NEXT:   #pragma HLS ARRAY_PARTITION variable=window type=cyclic factor=2 dim=2
// CHECK-NEXT:   #pragma HLS BIND_STORAGE variable=window type=ram_2p impl=bram
// CHECK-NEXT:   i_loop:
// CHECK-NEXT:   for (int i = 0; i < 8; i += 2) {
// CHECK-NEXT:     #pragma HLS PIPELINE II=1 style=flp
// CHECK-NEXT:     #pragma HLS UNROLL factor=2
// CHECK-NEXT:     ap_uint<8> data_tmp0 = in.read();
// CHECK-NEXT:     out[i] = float(data_tmp0);
// CHECK-NEXT:   }
// CHECK-NEXT: }

// A stream argument has no m_axi interface.
//      CHECK: void top(hls::stream<ap_uint<8>> &in, float *out, ap_int<32> n)
// CHECK-NEXT: {
// CHECK-NEXT:   #pragma HLS INTERFACE mode=axis port=in
// CHECK-NEXT:   #pragma HLS INTERFACE mode=m_axi port=out offset=slave bundle=gmem_out
// CHECK-NEXT:   #pragma HLS INTERFACE mode=s_axilite port=out bundle=control
// CHECK-NEXT:   #pragma HLS INTERFACE mode=s_axilite port=n bundle=control
// CHECK-NEXT:   #pragma HLS INTERFACE mode=s_axilite port=return bundle=control
// CHECK-NEXT:   hls::stream<ap_uint<8>> fifo;
// CHECK-NEXT:   #pragma HLS STREAM variable=fifo depth=4
// CHECK-EMPTY:
// CHECK-NEXT:   #pragma HLS DATAFLOW
// CHECK-NEXT:   stage(in, out);
// CHECK-NEXT: }
emithls.func @top(%in: !emithls.stream<ui8>, %out: !emithls.ptr<f32>, %n: i32) {
  emithls.top_interface
  %fifo = emithls.variable as !emithls.stream<ui8>
  emithls.pragma.stream variable=%fifo(!emithls.stream<ui8>) depth=4
  emithls.pragma.dataflow {
    emithls.call @stage(%in, %out) : (!emithls.stream<ui8>, !emithls.ptr<f32>) -> ()
  }
}

emithls.func @stage(%in: !emithls.stream<ui8>, %out: !emithls.ptr<f32>) {
  emithls.pragma.inline off
  %window = emithls.variable as !emithls.array<2x4xui8>
  emithls.pragma.array_partition variable=%window(!emithls.array<2x4xui8>) type=cyclic factor=2 dim=2
  emithls.pragma.bind_storage variable=%window(!emithls.array<2x4xui8>) type=ram_2p impl=bram
  emithls.for %i = 0 to 8 step 2 {
    emithls.pragma.pipeline II=1
    emithls.pragma.unroll factor=2
    %0 = emithls.stream.read %in : !emithls.stream<ui8> -> ui8
    %1 = emithls.arith.cast %0 : ui8 to f32
    emithls.array.ptr_write %1, %out[%i] : f32 -> !emithls.ptr<f32>
  }
}

// The dataflow region must not include the preceding call.
//      CHECK: void partly(hls::stream<ap_uint<8>> &in, float *out)
// CHECK-NEXT: {
// CHECK-NEXT:   stage(in, out);
// CHECK-NEXT:   {
// CHECK-NEXT:     #pragma HLS DATAFLOW
// CHECK-NEXT:     stage(in, out);
// CHECK-NEXT:   }
emithls.func @partly(%in: !emithls.stream<ui8>, %out: !emithls.ptr<f32>) {
  emithls.call @stage(%in, %out) : (!emithls.stream<ui8>, !emithls.ptr<f32>) -> ()
  emithls.pragma.dataflow {
    emithls.call @stage(%in, %out) : (!emithls.stream<ui8>, !emithls.ptr<f32>) -> ()
  }
}
