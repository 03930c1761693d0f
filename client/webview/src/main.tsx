// The page that both the capacity panel and `dagcap report` show. Users' text reaches it only as text nodes.
import { render } from 'preact';
import { reportDataId, type ReportData } from '../../../server/src/page';
import { App } from './app';
import { editorSource, reportSource } from './source';

const embedded = document.getElementById(reportDataId)?.textContent;
const source = embedded ? reportSource(JSON.parse(embedded) as ReportData) : editorSource();
render(<App source={source} />, document.body.appendChild(document.createElement('main')));
