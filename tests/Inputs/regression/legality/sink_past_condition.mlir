// options: --action sink --at 19
// refused: %old (emithls.array.read) must stay before a write
emithls.func @advance(%state: !emithls.array<1xi32>) -> i1 {
  %c0 = emithls.variable as const index = 0
  %nine = emithls.variable as const i32 = 9
  %yes = emithls.variable as const i1 = 1
  emithls.array.write %nine, %state[%c0] : i32 -> !emithls.array<1xi32>
  emithls.return %yes : i1
}
func.func @main() -> i32 {
  %c0 = emithls.variable as const index = 0
  %state = emithls.variable as !emithls.array<1xi32> = dense<4>
  %r = emithls.variable as i32 = 0
  %old = emithls.array.read %state[%c0] : !emithls.array<1xi32> -> i32
  %moved = emithls.expr : i1 {
    %ok = emithls.call @advance(%state) : (!emithls.array<1xi32>) -> i1
    emithls.yield %ok : i1
  }
  emithls.if %moved {
    emithls.update %r with %old : i32 <- i32
  }
  return %r : i32
}
