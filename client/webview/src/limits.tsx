import type { JSX } from 'preact';
import type { Bar } from '../../../server/src/protocol';
import { Place, Section, Sentence, useFirst } from './parts';

export function LimitsSection({ bars }: { bars: readonly Bar[] }): JSX.Element {
  const [first, toggle] = useFirst(bars, 8);
  const shown = bars.filter((bar) => bar.binds || first.includes(bar));
  return (
    <Section title="Limits">
      <ul class="limits">
        {shown.map((bar) => (
          <li class={bar.binds ? 'binds' : undefined}>
            <div class="row">
              <span>
                <Sentence text={bar.label} /> {bar.binds && <span class="badge strong">binds</span>}
              </span>
              <span class="figures">
                {bar.wanted}, <Allowed size={bar.size} value={bar.value} />
              </span>
            </div>
            <Meter size={bar.value} asked={bar.asked.max ?? Math.max(bar.asked.min, bar.value ?? 0)} />
            {(bar.value !== null || bar.at) && (
              <div class="row quiet">
                <span>{bar.unit === 'runs' ? 'runs of this DAG' : `${bar.unit} in ${bar.scope}`}</span>
                <Place at={bar.at}>
                  <Sentence text={bar.origin} />
                </Place>
              </div>
            )}
          </li>
        ))}
      </ul>
      {toggle}
    </Section>
  );
}

export function Allowed({ size, value }: Pick<Bar, 'size' | 'value'>): JSX.Element {
  const figure = <strong>{size}</strong>;
  return value === null ? <>size {figure}</> : <>{figure} allowed</>;
}

/** The part of the demand that fits is solid, the part that waits is striped, and a post marks the size. */
export function Meter({ size, asked }: { size: number | null; asked: number }): JSX.Element {
  const share = (amount: number): string => `${(100 * amount) / Math.max(size ?? 0, asked, 1)}%`;
  if (size === null) return <div class="meter open" aria-hidden="true" />;
  return (
    <div class="meter" aria-hidden="true">
      <div class="fits" style={{ width: share(Math.min(asked, size)) }} />
      {asked > size && <div class="waits" style={{ width: share(asked - size) }} />}
      <div class="post" style={{ left: share(size) }} />
    </div>
  );
}
