import type { JSX } from 'preact';
import { numeral, withoutCodeMarks } from '../../../engine/src/base/text';
import type { Day } from '../../../server/src/protocol';
import { ticksOf, tickText, type AxisUnit } from './axis';
import { waitFill } from './series';
import { useWidth } from './use-width';

const margins = { left: 44, right: 18, top: 26, bottom: 22 };

/** Running and waiting tasks get a scale each, as hundreds may wait while a few run. */
export function LoadChart({
  load: { step, running, waiting },
  ceilings,
  unit,
}: Pick<Day, 'load' | 'ceilings'> & { unit: AxisUnit }): JSX.Element {
  const [frame, width] = useWidth();
  const stacked = waiting.map((_, layer) =>
    running.map((_level, at) => waiting.slice(0, layer + 1).reduce((total, { tasks }) => total + (tasks[at] ?? 0), 0)),
  );
  const plot = { width, step, unit };
  return (
    <div ref={frame}>
      {width > 0 && (
        <Plot
          {...plot}
          title="Running"
          height={unit === 'day' ? 150 : 100}
          layers={[{ levels: running }]}
          ceilings={ceilings}
        />
      )}
      {width > 0 && stacked.length > 0 && (
        <Plot
          {...plot}
          title="Waiting"
          height={unit === 'day' ? 120 : 100}
          layers={stacked.map((levels, cause) => ({ levels, cause })).reverse()}
          ceilings={[]}
        />
      )}
    </div>
  );
}

interface PlotProps extends Pick<Day, 'ceilings'> {
  readonly title: string;
  readonly width: number;
  readonly height: number;
  readonly step: number;
  readonly unit: AxisUnit;
  /** The highest first. */
  readonly layers: readonly { readonly levels: readonly number[]; readonly cause?: number }[];
}

function Plot({ title, width, height, step, unit, layers, ceilings }: PlotProps): JSX.Element {
  const totals = layers[0]?.levels ?? [];
  const top = Math.max(1, ...totals, ...ceilings.map(({ size }) => size));
  const x = (index: number): number => margins.left + ((width - margins.left - margins.right) * index) / totals.length;
  const y = (level: number): number =>
    height - margins.bottom - ((height - margins.bottom - margins.top) * level) / top;
  const outline = (levels: readonly number[]): string =>
    `M${x(0)},${y(0)}${levels.map((level, index) => `V${y(level)}H${x(index + 1)}`).join('')}V${y(0)}Z`;
  const when = (index: number): string =>
    unit === 'waves' ? `wave ${index * step + 1}` : tickText[unit](index * step);
  const most = Math.max(...totals);
  return (
    <svg
      class="chart"
      role="img"
      aria-label={`${title} tasks over time: at most ${most}, at ${when(totals.indexOf(most))}`}
      width={width}
      height={height}
    >
      <text class="title" y={14}>
        {title} tasks
      </text>
      {ticksOf(totals.length * step, width, unit).map((time) => (
        <g class="tick" transform={`translate(${x(time / step)},0)`}>
          <line y1={margins.top} y2={y(0) + 3} />
          <text y={height - 4}>{tickText[unit](time)}</text>
        </g>
      ))}
      {[0, top].map((level) => (
        <text class="end" x={margins.left - 6} y={y(level) + 4}>
          {numeral(level)}
        </text>
      ))}
      <line class="base" x1={x(0)} x2={x(totals.length)} y1={y(0)} y2={y(0)} />
      {layers.map(({ levels, cause }) =>
        cause === undefined ? (
          <path class="running" d={outline(levels)} />
        ) : (
          <>
            <path class="paper" d={outline(levels)} />
            <path d={outline(levels)} fill={waitFill(cause)} />
          </>
        ),
      )}
      {ceilings.map(({ label, size }) => (
        <g class="ceiling">
          <line x1={x(0)} x2={x(totals.length)} y1={y(size)} y2={y(size)} />
          <text class="end" x={x(totals.length)} y={y(size) - 4}>
            {withoutCodeMarks(label)}: {numeral(size)}
          </text>
        </g>
      ))}
      {totals.map((level, index) => (
        <rect class="lane" x={x(index)} y={margins.top} width={x(1) - x(0)} height={y(0) - margins.top}>
          <title>{`${when(index)}: ${numeral(level)} ${title.toLowerCase()}`}</title>
        </rect>
      ))}
    </svg>
  );
}
