import { alternatives as of, type Grammar } from './choices';

/** Mixes operators without parentheses, to test precedence. Part of what it makes is invalid on purpose. */
export const syntaxGrammar: Grammar = {
  name: of('a ¦ b ¦ c ¦ _ ¦ print ¦ exec ¦ type ¦ match ¦ case ¦ lazy ¦ é'),
  literal: of(String.raw`1 ¦ 2.5 ¦ 0x1f ¦ None ¦ True ¦ ... ¦ 's' ¦ "#" ¦ 'a' '\n' ¦ b'b'`),
  operator: of('+ ¦ - ¦ * ¦ ** ¦ / ¦ // ¦ % ¦ @ ¦ << ¦ >> ¦ & ¦ ^ ¦ |'),
  comparison: of('== ¦ != ¦ <= ¦ >= ¦ in ¦ not in ¦ is ¦ is not'),
  atom: of(`
    <name> ¦ <name> ¦ <literal> ¦ (<any>) ¦ (<name> := <any>) ¦ (<item>, <item>) ¦ [<item>] ¦ {<item>, <item>}
    {<any>: <any>, **<sum>} ¦ [<any> for <target> in <logic> if <logic>] ¦ (<any> for <target> in <logic>)
    <atom>.<name> ¦ <atom>(<argument>) ¦ <atom>(<item>, <argument>) ¦ <atom>[<any>] ¦ <atom>[<any>:<any>, ::<any>]
    (<sum> # note⏎<operator> <sum>) ¦ (yield <any>) ¦ f'{<name>!r:>{<name>}}{<name>.a[0]}'`),
  sum: of('<atom> ¦ <atom> ¦ <sum> <operator> <sum> ¦ <sum><operator><sum> ¦ -<sum> ¦ ~<sum> ¦ await <atom>'),
  logic: of('<sum> ¦ <sum> ¦ <sum> <comparison> <sum> ¦ not <logic> ¦ <logic> and <logic> ¦ <logic> or <logic>'),
  any: of('<logic> ¦ <logic> ¦ <logic> ¦ <logic> if <logic> else <any> ¦ lambda: <any> ¦ lambda a, *b, c=<any>: <any>'),
  item: of('<any> ¦ <any> ¦ *<sum>'),
  argument: of('<any> ¦ <name>=<any> ¦ *<any> ¦ **<any> ¦ <name> := <any>'),
  target: of('<name> ¦ <name> ¦ <atom>.a ¦ <atom>[<any>] ¦ (<target>, *<name>) ¦ [<target>]'),
  pattern: of(
    `<name> ¦ -1 ¦ 's' ¦ a.b ¦ [<pattern>, *_] ¦ {1: <pattern>} ¦ A(<pattern>, b=<pattern>) ¦ (<pattern> as c) ¦ <pattern> | <pattern>`,
  ),
  block: of('<simple> ¦ <statement> ¦ <statement>⏎⏎# note⏎<statement>'),
  simple: of(`
    <any> ¦ <target> = <any> ¦ <target>, <target> = <target> = <item>, <item> ¦ <target> <operator>= <any>
    <name>: <any> = <any> ¦ return <item>, <any> ¦ del <target> ¦ assert <any>, <any> ¦ raise <any> from <any>
    from .<name> import <name> as a ¦ <simple>; <simple>`),
  statement: of(`
    <simple> ¦ <simple> ¦ if <any>: <simple> ¦ if <any>:⏎ <block>⏎elif <any>:⏎   <block>⏎else:⏎ <block>
    for <target> in <item>, <item>:⏎  <block> ¦ while <name> := <any>:⏎  <block>⏎else: <simple>
    with <any> as <target>, <any>:⏎  <block> ¦ with (<any> as <target>, <any>):⏎  <block>
    try:⏎  <block>⏎except <any> as <name>:⏎  <block>⏎finally:⏎  <block>
    @<any>⏎async def <name>(a: <any>, /, b=<any>) -> <any>:⏎  <block> ¦ class <name>(<argument>):⏎  <block>
    match <any>:⏎  case <pattern> if <any>:⏎    <block>`),
};
