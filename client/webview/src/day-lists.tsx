// The lists of the workspace page that describe its day.
import type { JSX } from 'preact';
import { formatShortDuration, formatSimulatedTime } from '../../../engine/src/base/durations';
import { count } from '../../../engine/src/base/text';
import type { DayView } from '../../../server/src/protocol';
import { PageSection, TextWithCodeSpans, useTruncatedList } from './components';
import { DagLink, DagLinkList } from './dag-link';

export function ContentionSection({ day }: { day: DayView }): JSX.Element {
  const [shown, toggle] = useTruncatedList(day.contention, 4);
  return (
    <PageSection title="Who waits for whom">
      <ul class="entries">
        {shown.map(({ dag, at, limit, label, from, longest, behind, otherDagCount }) => (
          <li key={`${dag} ${limit}`}>
            <strong>{formatShortDuration(longest)}</strong>
            <div>
              <DagLink id={dag} at={at} />{' '}
              <span class="quiet">
                on <TextWithCodeSpans text={label} /> from {formatSimulatedTime(from, day)}&nbsp;UTC
              </span>
              <div class="quiet">
                behind <DagLinkList ids={behind} first={1} total={otherDagCount} />
              </div>
            </div>
          </li>
        ))}
      </ul>
      {toggle}
    </PageSection>
  );
}

export function SimultaneousDagsSection({ day }: { day: DayView }): JSX.Element {
  return (
    <PageSection title="DAGs due at the same time">
      <ul class="entries">
        {day.rushes.map(({ at, dags }) => (
          <li key={at}>
            <strong>{formatSimulatedTime(at, day)}</strong>
            <div>
              <span class="quiet">{count(dags.length, 'DAG')}:</span> <DagLinkList ids={dags} />
            </div>
          </li>
        ))}
      </ul>
    </PageSection>
  );
}

export function StartedByOtherDagsSection({ day }: { day: DayView }): JSX.Element {
  const [shown, toggle] = useTruncatedList(day.startedByOtherDags, 5);
  return (
    <PageSection title="Runs that other DAGs start">
      <ul class="entries">
        {shown.map(({ dag, kind, runs, first }) => (
          <li>
            <strong>{count(runs, 'run')}</strong>
            <div>
              <DagLink id={dag} />{' '}
              <span class="quiet">
                by {kind === 'asset' ? 'an asset' : 'a trigger'}, first at {formatSimulatedTime(first, day)}&nbsp;UTC
              </span>
            </div>
          </li>
        ))}
      </ul>
      {toggle}
    </PageSection>
  );
}
