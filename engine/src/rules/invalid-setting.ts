import { code } from '../base/text';
import type { Rule } from './rule';
import { aboutSetting, problemsOf, remediesOf, sentence } from './shared/settings';

export const invalidSetting: Rule = {
  id: 'invalid-setting',
  severity: 'error',
  summary: 'Airflow would refuse a value or a configuration file.',
  *checkEnvironment(environment) {
    yield* problemsOf(environment, 'invalid', 'It conflicts with this.');
    for (const setting of environment.written) {
      const { status, spelling, valueAt } = setting;
      if (status.kind !== 'invalid') continue;
      yield {
        ...aboutSetting(setting),
        at: valueAt.end > valueAt.start ? valueAt : setting.nameAt,
        frames: [setting.nameAt],
        message: sentence(`Airflow refuses ${code(spelling)}: ${status.reason}`),
        remedies: remediesOf(status.correction, false),
      };
    }
  },
};
