import { EventEmitter, ThemeColor, ThemeIcon, type TreeDataProvider, TreeItem, TreeItemCollapsibleState } from 'vscode';
import { count, withoutCodeMarks } from '../../engine/src/base/text';
import type { Selection } from '../../server/src/page';
import { type DagLine, type Location, type PoolLine, type ProjectOverview } from '../../server/src/protocol';
import type { Server } from './server';

export interface Row extends TreeItem {
  children?: Row[];
  /** Where "Go to Source" leads. */
  at?: Location;
}

const icons: Readonly<Record<DagLine['state'], ThemeIcon>> = {
  free: new ThemeIcon('check'),
  bound: new ThemeIcon('filter', new ThemeColor('list.warningForeground')),
  open: new ThemeIcon('question'),
  broken: new ThemeIcon('error', new ThemeColor('list.errorForeground')),
};

/** The Explorer's list of DAGs and pools, each with its answer. */
export class CapacityTree implements TreeDataProvider<Row> {
  private readonly changes = new EventEmitter<void>();
  readonly onDidChangeTreeData = this.changes.event;

  constructor(private readonly server: Server) {}

  refresh(): void {
    this.changes.fire();
  }

  getTreeItem(row: Row): TreeItem {
    return row;
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    if (parent) return parent.children ?? [];
    const projects = await this.server.ask('projects', {});
    if ('refusal' in projects) return [];
    const rows = projects.map((project) => branch(project.name, sectionsOf(project)));
    return rows.length === 1 ? (rows[0]?.children ?? []) : rows;
  }
}

function branch(label: string, children: Row[], state = TreeItemCollapsibleState.Expanded): Row {
  return Object.assign(new TreeItem(label, state), { children });
}

function sectionsOf({ dags, pools }: ProjectOverview): Row[] {
  const dagRows = dags.map((dag) => ({
    ...dagRow(dag, dag.brief),
    iconPath: icons[dag.state],
    tooltip: withoutCodeMarks(dag.headline),
  }));
  return [
    { ...branch('DAGs', dagRows), description: String(dags.length) },
    { ...branch('Pools', pools.map(poolRow)), description: String(pools.length) },
  ];
}

function dagRow({ id, at }: Pick<DagLine, 'id' | 'at'>, description: string): Row {
  const selection: Selection = { tab: 'dag', dag: { id, file: at.file } };
  const command = { title: 'Show Capacity', command: 'dagcap.showCapacity', arguments: [selection] };
  return { label: id, description, at, command, contextValue: 'written' };
}

function poolRow({ name, size, origin, environment, at, dags }: PoolLine): Row {
  const users = dags.map((dag) => dagRow(dag, `wants ${dag.demand}`));
  return {
    ...branch(name, users, TreeItemCollapsibleState.Collapsed),
    description: `size ${size}, ${count(dags.length, 'DAG')}`,
    tooltip: `${origin}, in environment ${environment}`,
    iconPath: new ThemeIcon('layers'),
    at,
    contextValue: at && 'written',
  };
}
