import { Disposable, languages, type TextDocument, type Uri, workspace } from 'vscode';
import { servedDocuments } from './documents';
import { markerFiles, showsAirflow } from './signs';

const dependencies = '**/{node_modules,site-packages,.venv,venv,.tox}/**';

/** Where a project's DAGs or its Airflow pin usually are. Anything else is found when the user opens it. */
const likelyFiles = [`**/{${markerFiles.join(',')}}`, '**/dags/**/*.py', '**/{requirements*.txt,pyproject.toml}'];

/** How many files of each kind are read. */
const sampleSize = 20;

/** Calls `onFound` once, as soon as the workspace or an open file shows Airflow. */
export function whenAirflowAppears(onFound: () => void): Disposable {
  let isWaiting = true;
  const found = (): void => {
    if (isWaiting) onFound();
    isWaiting = false;
  };
  const inspect = (document: TextDocument): void => {
    if (!isWaiting || !languages.match(servedDocuments, document)) return;
    if (showsAirflow(document.uri.path, document.getText())) found();
  };
  const search = async (): Promise<void> => {
    for (const pattern of likelyFiles) {
      const uris = isWaiting ? await workspace.findFiles(pattern, dependencies, sampleSize) : [];
      if ((await Promise.all(uris.map(fileShowsAirflow))).includes(true)) found();
    }
  };

  workspace.textDocuments.forEach(inspect);
  void search();
  return Disposable.from(
    workspace.onDidOpenTextDocument(inspect),
    workspace.onDidSaveTextDocument(inspect),
    workspace.onDidChangeWorkspaceFolders(search),
  );
}

function fileShowsAirflow(uri: Uri): Thenable<boolean> {
  return workspace.fs.readFile(uri).then(
    (bytes) => showsAirflow(uri.path, new TextDecoder().decode(bytes)),
    () => false,
  );
}
