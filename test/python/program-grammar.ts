import { alternatives as of, type Grammar } from './choices';

/** What every generated program starts with. The grammar uses these names, each for one type. */
export const prelude = `
import copy, fnmatch, functools, itertools, json, math, operator, os, re, string, textwrap
from collections import Counter, OrderedDict, defaultdict, namedtuple
from dataclasses import asdict, dataclass, field, replace
from datetime import date, datetime, timedelta, timezone
from enum import Enum
from pathlib import PurePosixPath as Path
from zoneinfo import ZoneInfo
i, j, s, t, xs, ys, ws, d, e = 3, -2, "ab_c", "X y", [1, 2, 3], [], ["a", "b"], {"a": 1}, {}
Pair = namedtuple("Pair", "left right")
class Stage(Enum):
    DEV = 1
    PROD = 2
@dataclass
class Job:
    name: str
    size: int = 1
    tags: list = field(default_factory=list)
class Base:
    scale = 2
    def __init__(self, n):
        self.n = n
    def get(self, extra=0):
        return self.n * self.scale + extra
    @property
    def label(self):
        return f"{type(self).__name__}{self.n}"
class Child(Base):
    scale = 3
    def get(self, extra=1):
        return super().get(extra) - 1
    def __len__(self):
        return 2
def f(a, b=1, *rest, k=0, **more):
    return a - b + sum(rest) * k + len(more)
def g(n):
    for m in range(n % 4):
        yield m
    yield from xs[:2]
`;

/** Well-typed programs that end, and whose results do not depend on the order of a set. They may raise. */
export const programGrammar: Grammar = {
  small: of('0 ¦ 1 ¦ 2 ¦ 3 ¦ -1 ¦ -2 ¦ 5'),
  number: of('i ¦ j ¦ 0 ¦ 1 ¦ 2 ¦ 7 ¦ -3 ¦ 12 ¦ 100 ¦ 1234567'),
  text: of(
    String.raw`s ¦ t ¦ "" ¦ "a" ¦ "_" ¦ "a b  c" ¦ "12" ¦ " Ab-1.x " ¦ "a,b,,c" ¦ "it's" ¦ "a\nb\n" ¦ "Straße" ¦ "😀a"`,
  ),
  place: of('"a" ¦ "/" ¦ "" ¦ "/a/b.c" ¦ "a/" ¦ "../x.tar.gz" ¦ ".hid" ¦ "a//b/./c" ¦ "."'),
  pattern: of(
    String.raw`r"\w+" ¦ r"[^a-z]" ¦ r"(a)|(b)" ¦ r"\s*" ¦ r"^.|.$" ¦ r"(?<=a)." ¦ r"(\d+)(\.)?" ¦ r"a*?" ¦ r"\b" ¦ r"(?i)[A-C]{1,2}"`,
  ),
  zone: of(
    'timezone.utc ¦ ZoneInfo("Europe/Paris") ¦ ZoneInfo("America/New_York") ¦ timezone(timedelta(hours=5, minutes=30))',
  ),
  int: of(`
    <number> ¦ <number> ¦ (<int> + <int>) ¦ (<int> - <int>) ¦ (<int> * <small>) ¦ (<int> // <int>) ¦ (<int> % <int>)
    (<int> & <int> ^ <int> | <int>) ¦ (<int> >> 1) ¦ (<small> ** 2) ¦ -<int> ¦ ~<int> ¦ abs(<int>) ¦ int(<float>)
    round(<float>) ¦ round(<int>, -1) ¦ len(<str>) ¦ len(<ints>) ¦ len(<dict>) ¦ sum(<ints>) ¦ max(<ints>, default=0)
    min(<int>, <int>) ¦ <ints>[<small>] ¦ <dict>.get(<str>, <int>) ¦ <dict>[<text>] ¦ <str>.find(<str>)
    <str>.count(<str>) ¦ <ints>.index(<int>) ¦ int(<text>) ¦ (<int> if <bool> else <int>) ¦ (<int> or <int>)
    f(<int>) ¦ f(*<ints>, k=<int>) ¦ f(<int>, **<dict>) ¦ (lambda a, b=<int>: a + b)(<int>) ¦ <object>.get()
    divmod(<int>, <int>)[1] ¦ math.ceil(<float>) ¦ <job>.size ¦ Pair(<int>, <int>).right ¦ Stage(<small>).value
    <moment>.day ¦ <moment>.weekday() ¦ <delta>.days ¦ <delta>.seconds ¦ Counter(<strs>)[<str>] ¦ next(g(<int>))
    functools.reduce(operator.add, <ints>, <int>) ¦ functools.partial(f, b=<int>)(<int>) ¦ (<bool> + <int>)`),
  float: of(`
    2.5 ¦ 0.1 ¦ -1.5 ¦ 1e-7 ¦ (<int> / <int>) ¦ (<float> * <int>) ¦ (<float> + <float>) ¦ (<float> // 2)
    (<float> % <float>) ¦ float(<int>) ¦ round(<float>, <small>) ¦ <delta>.total_seconds()`),
  bool: of(`
    True ¦ (<int> < <int> <= <int>) ¦ (<str> < <str>) ¦ (<any> == <any>) ¦ (<ints> >= <ints>) ¦ (<str> in <str>)
    (<int> in <ints>) ¦ (<str> not in <dict>) ¦ (not <any>) ¦ (<bool> and <bool>) ¦ any(<ints>) ¦ all(<strs>)
    <str>.startswith(<str>) ¦ <str>.endswith((<str>, "c")) ¦ <str>.isdigit() ¦ <str>.isupper() ¦ <str>.isidentifier()
    isinstance(<any>, (int, list)) ¦ (set(<ints>) <= set(<ints>)) ¦ hasattr(<object>, <text>) ¦ (<moment> < <moment>)
    bool(re.match(<pattern>, <str>)) ¦ fnmatch.fnmatch(<str>, "*[a-c]?*")`),
  str: of(String.raw`
    <text> ¦ <text> ¦ (<str> + <str>) ¦ (<str> * <small>) ¦ <str>[<small>:] ¦ <str>[::<small>] ¦ <str>[<small>]
    str(<any>) ¦ repr(<any>) ¦ <str>.upper() ¦ <str>.lower() ¦ <str>.title() ¦ <str>.capitalize() ¦ <str>.strip()
    <str>.rstrip(<str>) ¦ <str>.replace(<str>, <str>) ¦ <str>.replace(<str>, "-", <small>) ¦ <str>.zfill(<small>)
    <str>.center(7, "*") ¦ <str>.removeprefix(<str>) ¦ <str>.rpartition(<str>)[0] ¦ <str>.join(<strs>)
    f"{i:03d}-{s!r:>8}-{xs}" ¦ format(<int>, "+,") ¦ format(<int>, "#06x") ¦ format(<float>, "8.2f") ¦ format(<float>, "g")
    "{}-{k:^5}".format(<any>, k=<str>) ¦ ("%s-%03d" % (<any>, <int>)) ¦ ("%(a)s" % <dict>) ¦ <object>.label
    json.dumps(<plain>) ¦ json.dumps(<dict>, indent=2, sort_keys=True) ¦ re.sub(<pattern>, "-", <str>) ¦ re.escape(<str>)
    os.path.join(<place>, <place>) ¦ os.path.dirname(<place>) ¦ os.path.normpath(<place>) ¦ os.path.splitext(<place>)[1]
    str(Path(<place>) / <place>) ¦ Path(<place>).stem ¦ str(Path(<place>).parent) ¦ textwrap.dedent(<str>)
    <moment>.isoformat() ¦ <moment>.strftime("%Y%m%d %H:%M %j %a") ¦ Stage(<small>).name ¦ <job>.name
    <moment>.replace(tzinfo=<zone>).astimezone(<zone>).isoformat() ¦ string.Template("$a").safe_substitute(<dict>)`),
  ints: of(`
    xs ¦ ys ¦ [<int>, <int>] ¦ [*<ints>, <int>] ¦ (<ints> + <ints>) ¦ (<ints> * <small>) ¦ <ints>[<small>:<small>]
    <ints>[::-1] ¦ list(range(<small>, 6, <small>)) ¦ sorted(<ints>, reverse=<bool>) ¦ sorted(<ints>, key=abs)
    [<int> for i in <ints>] ¦ [i * j for i in <ints> for j in <ints> if <bool>] ¦ list(map(len, <strs>))
    list(filter(None, <ints>)) ¦ list(reversed(<ints>)) ¦ list(<dict>.values()) ¦ list(g(<int>)) ¦ <job>.tags
    sorted(set(<ints>) - set(<ints>)) ¦ sorted({*<ints>} | {<int>}) ¦ [a + b for a, b in zip(<ints>, <ints>)]
    list(itertools.chain(<ints>, <ints>)) ¦ list(itertools.accumulate(<ints>)) ¦ copy.deepcopy(<ints>)
    list(itertools.islice(itertools.cycle(<ints>), 1, 5)) ¦ [len(list(b)) for a, b in itertools.groupby(<ints>)]`),
  strs: of(`
    ws ¦ [<str>, <str>] ¦ <str>.split() ¦ <str>.split(<str>) ¦ <str>.rsplit(<text>, 1) ¦ <str>.splitlines() ¦ list(<str>)
    sorted(<strs>) ¦ list(<dict>) ¦ [<str> for s in <strs>] ¦ [f"{a}{b}" for a, b in enumerate(<strs>, <small>)]
    re.split(r"[ ,]+", <str>) ¦ [m[0] for m in re.finditer(<pattern>, <str>)] ¦ list(Path(<place>).parts)
    [a + b for a, b in itertools.product(<strs>, "xy")] ¦ list(dict.fromkeys(<strs>)) ¦ [m.name for m in Stage]`),
  dict: of(`
    d ¦ e ¦ {<str>: <int>, <str>: <int>} ¦ {**<dict>, "b": <int>} ¦ (<dict> | <dict>) ¦ dict(<dict>, z=<int>)
    dict(zip(<strs>, <ints>)) ¦ {s: <int> for s in <strs>} ¦ {s: i for s, i in <dict>.items() if <bool>} ¦ <dict>.copy()
    dict(Counter(<strs>)) ¦ dict(OrderedDict(<dict>)) ¦ dict(defaultdict(int, <dict>)) ¦ json.loads(json.dumps(<dict>))`),
  delta: of(
    'timedelta(hours=<small>) ¦ timedelta(<small>, <int>) ¦ (<delta> * <small>) ¦ (<moment> - <moment>) ¦ (<delta> - <delta>)',
  ),
  moment: of(`
    datetime(2024, 3, 31, 2, 30) ¦ datetime(2023, 11, 5, 1, 30) ¦ datetime(2024, <number>, <number>)
    (<moment> + <delta>) ¦ (<moment> - <delta>) ¦ <moment>.replace(month=2)`),
  object: of('Base(<int>) ¦ Child(n=<int>)'),
  job: of('Job(<str>) ¦ Job(<str>, tags=<ints>) ¦ replace(<job>, size=<int>) ¦ Job(**asdict(<job>))'),
  plain: of('<int> ¦ <str> ¦ <ints> ¦ <strs> ¦ <dict> ¦ <bool> ¦ <float> ¦ None ¦ (<plain>, <plain>)'),
  any: of('<plain> ¦ <plain> ¦ <plain> ¦ <job> ¦ <moment> ¦ <delta> ¦ Pair(<any>, 1) ¦ Stage.DEV'),
  variable: of('j ¦ t ¦ xs ¦ ys ¦ d ¦ e ¦ len(xs) ¦ len(d) ¦ d.get("a") ¦ xs[:1] ¦ (1 in ys)'),
  block: of('<statement> ¦ <statement>⏎<statement>'),
  statement: of(`
    i = <int> ¦ j += <int> ¦ s = <str> ¦ t += <text> ¦ xs = <ints> ¦ ys += <ints> ¦ ws = <strs> ¦ d = <dict> ¦ e |= <dict>
    i, j = j, <int> ¦ i, *ys = <ints> ¦ xs.append(<int>) ¦ ys.extend(<ints>) ¦ xs.insert(<small>, <int>) ¦ xs.sort()
    xs[<small>] = <int> ¦ xs[<small>:<small>] = <ints> ¦ del xs[<small>:] ¦ j = xs.pop() ¦ ws.reverse()
    d[<str>] = <int> ¦ e.update(<dict>) ¦ i = d.setdefault(<str>, <int>) ¦ j = d.pop(<str>, 0)
    if <any>:⏎  <block>⏎elif <bool>:⏎  <block>⏎else:⏎  <block>
    for i in <ints>[:3]:⏎  <block>⏎  if <bool>: break⏎else:⏎  <block>
    for s, j in list(<dict>.items()):⏎  if <bool>: continue⏎  <block>
    try:⏎  <block>⏎except (LookupError, ValueError) as error:⏎  t = type(error).__name__⏎else:⏎  <block>⏎finally:⏎  j += 1
    def h(a=<int>):⏎  global i, j, s, t, xs, ys, ws, d, e⏎  <block>⏎  return a⏎j = h()
    ys = [h() for h in [lambda: i for i in <ints>]]
    match <plain>:⏎  case [i, *_] if isinstance(i, int): pass⏎  case {"a": j}: pass⏎  case str(s) | (str(s), _): pass⏎  case _:⏎    <block>`),
};
