import type { IsCancelled } from '../../base/budget';
import type { Setup } from '../../model/dial';
import { deploy } from '../answers/deploy';
import type { AnalysedDag, Variant } from '../answers/readings';

/** The DAG with one change made to each of its readings. Nothing is read again, so it is quick enough for a slider. */
export function altered(
  { source, variants }: AnalysedDag,
  change: (setup: Setup) => Setup,
  isCancelled?: IsCancelled,
): AnalysedDag {
  const alter = ({ reading, deployed }: Variant): Variant => {
    const { dag, environment } = change(deployed);
    return { reading, deployed: deploy(dag, environment, isCancelled) };
  };
  const [first, ...others] = variants;
  return { source, variants: [alter(first), ...others.map(alter)] };
}
