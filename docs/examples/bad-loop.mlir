// A loop that HLS can't build: its step points away from its upper bound.
// Put the cursor on the squiggle and open the lightbulb to mend it.
emithls.func @total(%samples: !emithls.stream<ui8>, %totals: !emithls.stream<ui8>) {
  %total = emithls.variable as ui8 = 0
  emithls.for %i = 0 to 8 step -1 {
    %sample = emithls.stream.read %samples : !emithls.stream<ui8> -> ui8
    emithls.arith.fused add, %total, %sample : ui8
  }
  emithls.stream.write %total to %totals : ui8 -> !emithls.stream<ui8>
}
