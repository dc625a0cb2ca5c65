// Both branches are pure, so their work can leave the `scf.if`.
// Put the cursor on it and open the lightbulb. Comments and names are kept.
func.func @blend(%lighten: i1, %pixel: i32, %gain: i32, %bias: i32) -> i32 {
  %blended = scf.if %lighten -> i32 {
    // Both branches compute this product; one copy is enough.
    %scaled = arith.muli %pixel, %gain : i32
    %lighter = arith.addi %scaled, %bias : i32
    scf.yield %lighter : i32
  } else {
    %product = arith.muli %pixel, %gain : i32
    %darker = arith.subi %product, %bias : i32
    scf.yield %darker : i32
  }
  return %blended : i32
}
