"""Tests valid and rejected renames."""

import re

import pytest

from support.lsp import Client, LspError


@pytest.mark.parametrize(
    "text, name, expected_name",
    [
        ("func.func @f(«%x»: i32) {\n  a.b «%¦x» // %x\n}\nfunc.func @g(%x: i32, %y: i32) {}", "%y", "%y"),
        ("«%r»:2 = a.pair\na.b «%r»#0, «%r»#¦1", "pair", "%pair"),
        ("scf.if %c {\n  %a = a.b\n} else {\n  «%¦b» = a.b\n  a.c «%b»\n}", "a", "%a"),
        ("%r = scf.if %c -> i32 {\n  «%¦v» = a.b\n  scf.yield «%v» : i32\n}\na.c %r", "r", "%r"),
        ("«%¦a» = a.b\na.c «%a»", "%a", "%a"),
        ("«%¦a» = a.b\na.c «%a»", "12", "%12"),
        ("func.func @f() {\n  cf.br «^¦a»\n«^a»:\n  a.b {\n  ^b:\n  }\n}", "^b", "^b"),
        ("module @m {\n  func.func private «@¦k»()\n}\nfunc.func private @j()\na.b @m::«@k»", "j", "@j"),
        ("func.func private «@¦f»()\na.b «@f»", '@"two words"', '@"two words"'),
        ("«%¦t» = a.b\na.run await(«%t») => with(%x as %y: i32) {\n  a.c «%t»\n}", "u", "%u"),
        ("«%¦t» = a.b\na.run(«%t») : (t) -> «%t» = (%inner: t) {\n  a.c %inner\n}", "u", "%u"),
        ("util.func @f(«%¦a»: t) -> «%a» {\n  util.return «%a»\n}", "b", "%b"),
        ("a.stage(«%a» : !a.v<i32> = %outer) {\n  a.c «%¦a»\n}", "b", "%b"),
        ("a.array pe(«%row», %col) {\n  a.c «%¦row»\n}\na.array pe(%row) {\n  a.c %row\n}", "r", "%r"),
        ("sv.macro.decl «@¦X»\nhw.module @m() {\n  sv.ifdef «@X» {\n    a.b\n  }\n}", "Y", "@Y"),
        ("a.wires {\n  a.group «@¦A» {\n  }\n}\na.control {\n  a.enable «@A»\n}", "B", "@B"),
        ("a.wires {\n  a.group «@A» {\n  }\n}\na.enable «@¦A»\nfunc.call @A() : () -> ()", "B", "@B"),
        ("arc.coroutine.define «@¦f»() {\n}\nhw.module @m() {\n  arc.coroutine.instance «@f»()\n}", "g", "@g"),
        ("vm.module @m {\n  vm.export «@f»\n  vm.func «@¦f»() {\n  }\n}", "g", "@g"),
        ("vm.global.i32 private mutable «@g» : i32\nvm.global.store.i32 %x, «@¦g» : i32", "h", "@h"),
        ("«#¦m» = 1\n!m = i32\na.b {a = «#m», b = #m.x} : !m", "n", "#n"),
        ("func.func @f(«%x»: i32) {\r\n  %a = arith.addi «%¦x»,\r\n  scf.if «%x» {\r\n}", "y", "%y"),
    ],
)
def test_rename_updates_all_occurrences(shared_server, text, name, expected_name):
    document = shared_server.open(text)
    renamed = document.apply(document.request_at_cursor("textDocument/rename", newName=name))
    assert renamed == re.sub("«.*?»", expected_name, text).replace("¦", "")


def test_rename_updates_symbol_in_generic_form():
    with Client(capabilities={}) as client:
        document = client.open('"a.func"() {sym_name = "f"} : () -> ()\n"a.call"() {callee = @¦f} : () -> ()')
        renamed = document.apply(document.request_at_cursor("textDocument/rename", newName="g"))
    assert renamed == '"a.func"() {sym_name = "g"} : () -> ()\n"a.call"() {callee = @g} : () -> ()'


def test_rename_separates_name_from_following_token(shared_server):
    document = shared_server.open("%¦0 = a.b\naffine.load %m[%0-1]")
    assert document.apply(document.request_at_cursor("textDocument/rename", newName="i")) == "%i = a.b\naffine.load %m[%i -1]"


@pytest.mark.parametrize(
    "text, name, reason",
    [
        ("%a = a.b\n%¦b = a.b", "a", "'%a' is already defined on line 1"),
        ("%¦a = a.b\n%b = a.b", "b", "'%b' is already defined on line 2"),
        ("func.func @f(%a: i32, %¦b: i32) {}", "a", "already defined"),
        ("func.func @f(%¦a: i32) {\n  scf.if %c {\n    %b = a.b\n  }\n}", "b", "already defined on line 3"),
        ("func.func @f(%a: i32) {\n  scf.for %¦i = %a to %a step %a {\n  }\n}", "a", "already defined on line 1"),
        ("func.func @f(%a: i32) {\n  %¦b = a.b\n}", "a", "already defined on line 1"),
        ("a.graph {\n  a.r {\n    %¦x = a.b %late\n  }\n  %late = a.b\n}", "late", "already defined on line 5"),
        ("func.func @f() {\n^¦a:\n  a.b\n^b:\n  a.b\n}", "b", "'^b' is already defined on line 4"),
        ("func.func @f() {\n^a:\n  %x = a.b\n^b(%¦y: i32):\n  a.b\n}", "x", "already defined on line 3"),
        ("func.func private @¦f()\nfunc.func private @g()", '"g"', "already defined on line 2"),
        ("#¦a = 1\n#b = 2", "b", "already defined on line 2"),
        ("%¦a = a.b", "", "must not be empty"),
        ("%¦a = a.b", "two words", "only ASCII letters"),
        ("%¦a = a.b", "@a", "only ASCII letters"),
        ("%¦a = a.b", "größe", "only ASCII letters"),
        ("%¦a = a.b", "1st", "must be a number"),
        ("func.func private @¦f()", "a-b", "an unquoted name must be"),
        ("#¦a = 1", "a.b", "for dialects"),
        ("a.b %¦lost", "x", "'%lost' has no definition"),
        ("scf.if %lost {\n  a.b %¦lost\n}", "x", "'%lost' has no definition"),
        ("a.b : !llvm.¦ptr", "x", "belongs to a dialect"),
        ("arith.¦addi", "x", "only a value, block, symbol or alias"),
    ],
)
def test_invalid_rename_is_rejected_with_reason(shared_server, text, name, reason):
    with pytest.raises(LspError, match=re.escape(reason)):
        shared_server.open(text).request_at_cursor("textDocument/rename", newName=name)


def test_prepare_rename_returns_range_or_error(shared_server):
    document = shared_server.open("%r:2 = a.pair\na.b «%¦r»#1 ¦: i32")
    assert document.request_at_cursor("textDocument/prepareRename") == {"range": document.ranges[0], "placeholder": "%r"}
    with pytest.raises(LspError, match="only a value"):
        document.request("textDocument/prepareRename", position=document.cursors[1])
