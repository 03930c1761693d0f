import { bindingLimit } from './binding-limit';
import { inertSetting } from './inert-setting';
import { invalidDag } from './invalid-dag';
import { invalidLimit } from './invalid-limit';
import { invalidSetting } from './invalid-setting';
import { misplacedArgument } from './misplaced-argument';
import { overriddenSetting } from './overridden-setting';
import { oversizedTask } from './oversized-task';
import { renamedArgument } from './renamed-argument';
import { renamedSetting } from './renamed-setting';
import type { Rule } from './rule';
import { unknownPool } from './unknown-pool';
import { unknownSetting } from './unknown-setting';
import { unmountedConfig } from './unmounted-config';
import { unreadFile } from './unread-file';
import { unusedSuppression } from './unused-suppression';

export const rules: readonly Rule[] = [
  bindingLimit,
  inertSetting,
  invalidDag,
  invalidLimit,
  invalidSetting,
  misplacedArgument,
  overriddenSetting,
  oversizedTask,
  renamedArgument,
  renamedSetting,
  unknownPool,
  unknownSetting,
  unmountedConfig,
  unreadFile,
  unusedSuppression,
];

/** Every rule, by id. */
export const ruleCatalogue: readonly Pick<Rule, 'id' | 'severity' | 'summary'>[] = rules.map(
  ({ id, severity, summary }) => ({ id, severity, summary }),
);
