import { assumed } from '../../base/fact';
import { code } from '../../base/text';
import type { Datum } from '../../model/datum';
import type { Pool } from '../../model/environment';
import type { Task } from '../../model/task';
import { commandsOf } from '../formats/shell';
import { mentionsPoolCommand, poolSourceOfCommands } from './pool-commands';

export interface CreatedPools {
  readonly pools: readonly Pool[];
  /** It may create others, whose names are not known. */
  readonly isOpen: boolean;
}

/** What each shell command of a task creates. A pool is there only once the task has run, so its size is assumed. */
export function poolsSetByTask({ id, ownArguments, inputs }: Task): CreatedPools[] {
  return [...ownArguments.known, ...inputs].flatMap(({ name, value, at }) => {
    const text = name === 'bash_command' ? textOf(value) : '';
    const mentions = text.match(new RegExp(mentionsPoolCommand, 'g'))?.length ?? 0;
    if (mentions === 0) return [];
    const commands = commandsOf({ text, at }, () => undefined);
    const pools = poolSourceOfCommands(at.file, commands)
      .flatMap((source) => source.pools)
      .filter((pool) => !pool.name.includes('{{'))
      .map(({ size, ...pool }) => ({
        ...pool,
        size: size.kind === 'declared' ? assumed(size.value, `task ${code(id)} has run`, size.at) : size,
      }));
    return [{ pools, isOpen: pools.length < mentions }];
  });
}

function textOf(value: Datum): string {
  // Unknown parts are written as a shell's variable, which is unknown too.
  if (value.kind === 'partial-string') return ['', ...value.parts, ''].join('${unknown}');
  return value.kind === 'string' ? value.value : '';
}
