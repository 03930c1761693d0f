import { isAmong, type Releases, type Version } from '../base/version';

const behaviours = {
  cronSettingDecidesDeltaTimetable: { since: '3.0.0' },
  defaultScheduleIsDaily: { until: '3.0.0' },
  cronSettingDecidesCronTimetable: { since: '2.9.0' },
  cronKeepsWallClockUnlessHourly: { since: '2.8.0' },
  deltaIntervalsAlignToEpoch: { since: '2.8.0' },
  monthlyIntervalsAlignToStartDate: { since: '3.3.1' },
  intervalsStepPastRepeatedStart: { since: '3.3.2' },
  cronTriggerRunsLatestTick: { since: '2.7.1' },
  triggerRunsWithoutStartDate: { since: '3.0.0' },
  onceRunsWithoutStartDate: { since: '3.1.0' },
  continuousRunsWithoutStartDate: { since: '3.2.0' },
  eventsRespectDatesAndCatchup: { since: '2.8.1' },
  dagTakesStartDateFromDefaultArgs: { since: '3.0.0' },
  everyTaskNeedsStartDate: { until: '2.8.0' },
  onlyCatchupNeedsStartDate: { since: '3.0.0' },
} as const satisfies Record<string, Releases>;

export function holds(behaviour: keyof typeof behaviours, version: Version): boolean {
  return isAmong(version, behaviours[behaviour]);
}
