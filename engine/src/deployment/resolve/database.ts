import { holds } from '../../facts/behaviour';
import { nameIn } from '../../facts/settings';
import type { Sqlite } from '../../model/environment';
import { isKind } from '../candidates';
import type { Deployment } from '../deployment';
import { expanded, optionsOf, type Precedence } from './precedence';

/** `ExecutorLoader.validate_database_executor_compatibility`. */
const skipsCheck = '_AIRFLOW__SKIP_DATABASE_EXECUTOR_COMPATIBILITY_CHECK';

/** The connection string is a secret: nothing of it is kept, other than that it names SQLite. */
export function restrictingSqlite(
  { kind, scheduler, showsEveryVariable = false }: Deployment,
  precedence: Precedence,
): Sqlite | undefined {
  if (!holds('sqliteNeedsSequentialExecutor', precedence.version) || scheduler.unread) return undefined;
  const isIndirect = optionsOf(scheduler).some(({ setting }) => /\.sql_alchemy_conn_(cmd|secret)$/.test(setting));
  if (isIndirect || scheduler.variables.some(({ name }) => name === skipsCheck)) return undefined;

  const [option] = precedence.contenders(scheduler, nameIn('database.sql_alchemy_conn', precedence.version) ?? '');
  if (!option) return showsEveryVariable ? { isSure: false } : undefined;
  const value = expanded(option, scheduler);
  if (value.kind !== 'declared' || !/^sqlite[:+]/.test(value.value)) return undefined;
  // Airflow writes SQLite into every new file, and the real database often comes from a variable that is kept secret.
  // Such a variable also beats an image's, and a cluster's Secrets are seldom in the project.
  const isBeatable =
    scheduler.file.includes(option) || isKind('dockerfile', option.nameAt.file) || kind === 'manifests';
  const isFallback = isBeatable ? !showsEveryVariable : value.via.length > 0;
  return { at: option.nameAt, isSure: !isFallback };
}
