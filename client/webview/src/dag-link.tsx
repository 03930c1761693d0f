import { createContext, type JSX } from 'preact';
import { useContext } from 'preact/hooks';
import type { PageSelection } from '../../../server/src/page';
import type { DagOverviewRow, FileLocation } from '../../../server/src/protocol';
import { ExpandableList, LinkButton, WrappingName } from './components';
import type { PageDataSource } from './data-source';

interface PageNavigation extends Pick<PageDataSource, 'addressOf'> {
  readonly dags: readonly DagOverviewRow[];
  readonly select: (selection: PageSelection) => void;
}

export const NavigationContext = createContext<PageNavigation>({ dags: [], select: () => undefined });

/** Opens the DAG's page. Without `at`, that is the first DAG with this id. */
export function DagLink({ id, at }: { id: string; at?: FileLocation }): JSX.Element {
  const { dags, select, addressOf } = useContext(NavigationContext);
  const file = (at ?? dags.find((dag) => dag.id === id)?.at)?.file;
  const name = <WrappingName name={id} />;
  if (file === undefined) return name;
  const selection = { tab: 'dag', dag: { id, file } } as const;
  return addressOf ? (
    <a href={addressOf(selection)}>{name}</a>
  ) : (
    <LinkButton onClick={() => select(selection)}>{name}</LinkButton>
  );
}

export function DagLinkList({
  ids,
  ...counts
}: {
  ids: readonly string[];
  first?: number;
  total?: number;
}): JSX.Element {
  return (
    <ExpandableList
      items={ids.map((id) => (
        <DagLink id={id} />
      ))}
      {...counts}
    />
  );
}
