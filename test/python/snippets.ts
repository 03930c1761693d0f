/** Valid Python on which the grammar, used as it comes, fails or gives a wrong tree; and one use of each construct. */
export const validSnippets = snippets(String.raw`
[*range(3)]
[*a.b(c), *d[0].e, *f + g]
{*a.b}
x = *a.b(), c
x = *[1, 2], *(3,), *"ab", *{4}, *f"{a}"
def f(): return *a, *[b]
def f(): yield *a, *(b or c)
for x in *a, *[b]: pass
f(*a.b(c), *d or e, *[f], *(g) if h else i, **j or k)
a[*b], a[*b.c, d], a[*(b)]
a, *b = [c, *d.e] = (f, *g[0]) = h
a ^ b & c | d & e ^ f
a ^= b; a &= c; a **= d; a //= e; a @= f; a >>= g
a * b + c * d - -e ** f ** -g % h
with a if b else c as d: pass
with a or b as c, not d as e, lambda: f as g.h: pass
with (a as b): pass
with (a as b, c as (d, e),): pass
with (a, b): pass
with (a, b) as c, (d): pass
with (a): pass
with (yield): pass
(x := a if b else c)
(x := a or b, y := lambda: z)
[y := f(x), y ** 2], a[b := 1], f(a := 1)
if x := a if b else c: pass
type(x).a = 1
type = 1; type.a = 2; type[a] = 3; type in b
print >> a
print(a, file=b); print; print[0]; print -1; exec(a); exec -1
match = 1; match(a); match[b]: int = 2; match.c; case = 3
match -a
match (a).b
case[0] = lazy
raise lazy from e
x = (a >>⏎b)
if a:⏎    x = (a >>⏎b)⏎    y = [1,⏎  # comment⏎2]
if a:⏎	b⏎	if c:⏎		d⏎e
if a:⏎    b⏎# comment⏎        # comment⏎    c⏎⏎⏎d
x = a \⏎  + b
if a: b; c;⏎elif d: e⏎elif f: g⏎else: h
async def f():⏎  await a ** b; await a.b() + c; -await a; await a ** -b ** c⏎  async with a as b: pass⏎  async for a in b: pass⏎  [x async for x in y]
x: a[b][c] = 1; y: a[b:c]; z: a[b] | c[d] | None; w: a[1] + 2; v: a[b](c); u: a[b].c; t: a[()]; s: a[[b], ...]
(x): int = 1; a.b: c; a[0]: d = 1, 2
def f(a, b=1, /, c: int = 2, *d: e[f], g, h: i = 3, **j: k) -> l[m]: ...
def f(*, a, b=1): pass
def f(*a: *b): pass
def f(*a: *b[c]): pass
def f() -> a: b
lambda: 0; lambda a, /, b=1, *c, d, **e: lambda: a if b else c
@a⏎@b.c(d)⏎@e[0] or f⏎class G(H, *i, j=k, **l): pass
class A(): pass
class A: x: int
try: a⏎except B: c⏎except (D, E) as f: g⏎except H if i else J as k: l⏎except: m⏎else: n⏎finally: o
try: a⏎except* B as c: d⏎except *(E, F): g
for a, (b, [c]) in d, e,: break⏎else: pass
for a, in b: continue
while a: pass⏎else: b
del a, b.c, (d, e), [f[0]]; del (g); del h,
global a, b; assert a, b; assert (a, b)
def f():⏎  nonlocal a; raise; raise a from b; return; yield; x = yield a, b; yield from a; x += yield
import a, b.c as d; from . import e; from ...f.g import (h as i, j,); from k import *; from .... import l
from __future__ import annotations
from a import *⏎[b]
a < b <= c != d is not e not in f in g is h
not a and b and c or d or (e or f)
a if b else c if d else e
[a for b in c if d if e for f in g], {a for a in b}, {a: b for a, b in c}, f(a for a in b), (a for a in (b))
[a for a in b or c if not d], [lambda: a for a in b], [a if b else c for a in d]
{a: b, **c, **d.e(), (f): (g)}, {}, (), (a,), [], {a}
a[:], a[b:], a[:b], a[::b], a[b::], a[b:c:d], a[b, c:d, ...], a[b,], a[(b, c)], a[(b), (c)]
a,
(a), (b),
a = b = c, d = e
() = []; [] = a; (a) = b
0, 00, 1_000, 0xF_f, 0o17, 0B11, 1., .5, 1e3, 1_0.0_1e-1_0, 2j, 1.5J, 012.5, 123456789012345678901234567890, 1e999
1 .real, 1..real, 1if a else 2, 1.0.hex()
'a' "b" '''c''' """d""", '', "" "", u'a', b'a' B"b", rb'\n' bR'\'', r'\\'
'\a\b\f\n\r\t\v\0\77\101\x41\u0041\U0001F600\q\'\"\\', b'\x00\377\u0041\N{x}'
'a\⏎b', """a⏎# b⏎"c""d\"""", r'a\⏎b'
'\N{BULLET} a', f'\N{BULLET}{a}', '\\N{a}'
f'{a}' 'b' f"{c!r:>{d}.{e}}" f'{{}}{{{f}}}', f'', f'{a:=5}', f'{(a:=5)}', f'{a!s}{b!a:}', f'{a:{b}}c'
f'{a=}{b = !s}{c=:>3}{a==b}{a!=b}{a>=b}{f(a=1)}{ {a: b}[a] }{a, b}{(lambda: 1)()}'
rf'\{a}\n', f'\{a}', f"{'#'}#", f'''{a⏎+ b}''', f"{f'{a}'}", f'{a:#x}{b:%Y-%m:%d}', f"{a['}']}"
é = ﬁ.µ(名前=1); '😀' + a
match a:⏎  case 1 | -2 | 3.0 | -1+2j | 'a' 'b' | b.c | None | True: pass⏎  case [a, *_, b] | (a, *b) | () | (a,) | (a) if c: pass⏎  case {'a': b, c.d: [e], -1: _, **f} | {}: pass⏎  case A(b, c=d, e=[f] as g) | h.I() as j: pass⏎  case a, *b: pass⏎  case (1 | 2) | 3, : pass⏎  case A(b=-1 | 2): pass⏎  case _: pass
match a, *b:⏎  case *c, d: pass
match (a):⏎  case[b]: match = case
`);

/** Syntax that only newer releases accept. */
export const recentSnippets = snippets(String.raw`
def f[T: int, *U, **V](a: T): pass
class A[T = int](B): pass
type X[T] = list[T]; type type = a
f"{a["b"]}{"#"}{f"{c!r:{"d"}}"}"
f"{a # comment⏎}"
t"{a!r:>{b}} c" t"d"
try: a⏎except B, C: d
lazy import a; lazy from b import c
`);

/** One on each line, in which ⏎ stands for a line break. */
function snippets(text: string): string[] {
  return text
    .trim()
    .split('\n')
    .map((line) => line.replaceAll('⏎', '\n'));
}
