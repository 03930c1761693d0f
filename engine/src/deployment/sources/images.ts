import { dirname } from 'node:path/posix';
import { assumed } from '../../base/fact';
import { code } from '../../base/text';
import { pathsOfKind } from '../candidates';
import { foldersUpFrom } from '../../base/files';
import { shortPath, sourcesAt, type ProjectFiles } from '../workspace';
import { type Image, readDockerfile } from './dockerfile';

/** The project's Dockerfiles that are about Airflow, each built in its own folder. */
export function readAirflowImages(workspace: ProjectFiles): Image[] {
  return sourcesAt(workspace, pathsOfKind(workspace, 'dockerfile'))
    .filter(({ text }) => /airflow|astro/i.test(text))
    .sort((a, b) => a.file.length - b.file.length)
    .map((source) => readDockerfile(workspace, source, { context: dirname(source.file) }))
    .filter(({ base, variables }) => base !== 'other' || variables.some(({ name }) => name.startsWith('AIRFLOW__')));
}

/** An image of the user's own is taken to come from the nearest Dockerfile at or above the file that names it. */
export function presumedImage(workspace: ProjectFiles, images: readonly Image[], namedIn: string): Image | undefined {
  const [image] = foldersUpFrom(dirname(namedIn)).flatMap((folder) =>
    images.filter(({ dockerfile = '' }) => dirname(dockerfile) === folder),
  );
  if (!image) return undefined;
  const because = `the image is built from ${code(shortPath(workspace, image.dockerfile ?? ''))}`;
  const variables = image.variables.map(({ value, ...variable }) => ({
    ...variable,
    value: value.kind === 'declared' ? assumed(value.value, because, value.at) : value,
  }));
  return { ...image, variables };
}
