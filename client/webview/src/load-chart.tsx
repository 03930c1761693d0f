import type { JSX } from 'preact';
import { formatNumber, stripCodeBackticks } from '../../../engine/src/base/text';
import type { DaySimulationResult } from '../../../server/src/protocol';
import { computeAxisTicks, tickFormatters, type TimeAxisUnit } from './axis';
import { waitCauseFill } from './series';
import { useElementWidth } from './use-width';

const chartMargins = { left: 52, right: 22, top: 26, bottom: 22 };

/** Running and waiting tasks get a scale each, as hundreds may wait while a few run. */
export function LoadChart({
  load: { step, running, waiting },
  ceilings,
  unit,
  offset = 0,
}: Pick<DaySimulationResult, 'load' | 'ceilings'> & { unit: TimeAxisUnit; offset?: number }): JSX.Element {
  const [frame, width] = useElementWidth();
  const stacked = waiting.map((_, layer) =>
    running.map((_level, at) => waiting.slice(0, layer + 1).reduce((total, { tasks }) => total + (tasks[at] ?? 0), 0)),
  );
  const plot = { width, step, unit, offset };
  return (
    <div ref={frame}>
      {width > 0 && (
        <StepAreaChart
          {...plot}
          title="Running"
          height={unit === 'day' ? 150 : 100}
          layers={[{ levels: running }]}
          ceilings={ceilings}
        />
      )}
      {width > 0 && stacked.length > 0 && (
        <StepAreaChart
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

interface StepAreaChartProps extends Pick<DaySimulationResult, 'ceilings'> {
  readonly title: string;
  readonly width: number;
  readonly height: number;
  readonly step: number;
  readonly unit: TimeAxisUnit;
  /** The time at the left edge. */
  readonly offset: number;
  /** Cumulative levels of the stacked areas, the highest first, so that each is drawn over the one before. */
  readonly layers: readonly { readonly levels: readonly number[]; readonly cause?: number }[];
}

function StepAreaChart({
  title,
  width,
  height,
  step,
  unit,
  offset,
  layers,
  ceilings,
}: StepAreaChartProps): JSX.Element {
  const totals = layers[0]?.levels ?? [];
  const top = Math.max(1, ...totals, ...ceilings.map(({ size }) => size));
  const x = (index: number): number =>
    chartMargins.left + ((width - chartMargins.left - chartMargins.right) * index) / totals.length;
  const y = (level: number): number =>
    height - chartMargins.bottom - ((height - chartMargins.bottom - chartMargins.top) * level) / top;
  const outline = (levels: readonly number[]): string =>
    `M${x(0)},${y(0)}${levels.map((level, index) => `V${y(level)}H${x(index + 1)}`).join('')}V${y(0)}Z`;
  const when = (index: number): string => tickFormatters[unit](offset + index * step);
  const [, tickStep = 1] = computeAxisTicks(totals.length * step, width);
  const toFirstTick = Math.ceil(offset / tickStep) * tickStep - offset;
  const ticks = computeAxisTicks(totals.length * step, width)
    .map((time) => time + toFirstTick)
    .filter((time) => time <= totals.length * step);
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
      {ticks.map((time) => (
        <g class="tick" transform={`translate(${x(time / step)},0)`}>
          <line y1={chartMargins.top} y2={y(0) + 3} />
          <text y={height - 4}>{tickFormatters[unit](Math.round(offset + time))}</text>
        </g>
      ))}
      {[0, top].map((level) => (
        <text class="end" x={chartMargins.left - 6} y={y(level) + 4}>
          {formatNumber(level)}
        </text>
      ))}
      <line class="base" x1={x(0)} x2={x(totals.length)} y1={y(0)} y2={y(0)} />
      {layers.map(({ levels, cause }) =>
        cause === undefined ? (
          <path class="running" d={outline(levels)} />
        ) : (
          <>
            <path class="paper" d={outline(levels)} />
            <path d={outline(levels)} fill={waitCauseFill(cause)} />
          </>
        ),
      )}
      {ceilings.map(({ label, size }) => (
        <g class="ceiling">
          <line x1={x(0)} x2={x(totals.length)} y1={y(size)} y2={y(size)} />
          <text class="end" x={x(totals.length)} y={y(size) - 4}>
            {stripCodeBackticks(label)}: {formatNumber(size)}
          </text>
        </g>
      ))}
      {totals.map((level, index) => (
        <rect class="lane" x={x(index)} y={chartMargins.top} width={x(1) - x(0)} height={y(0) - chartMargins.top}>
          <title>{`${when(index)}: ${formatNumber(level)} ${title.toLowerCase()}`}</title>
        </rect>
      ))}
    </svg>
  );
}
