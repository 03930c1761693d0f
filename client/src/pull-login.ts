import { type SecretStorage, window } from 'vscode';

/** A login, as the command line takes it. */
export type LoginVariables = Readonly<Partial<Record<'DAGCAP_TOKEN' | 'DAGCAP_USERNAME' | 'DAGCAP_PASSWORD', string>>>;

/** A saved login is offered only for the very address that accepted it. */
function keyOf(address: string): string {
  return `login ${address}`;
}

/** Undefined when the user backs out. */
export async function askLogin(secrets: SecretStorage, address: string): Promise<LoginVariables | undefined> {
  const saved = await secrets.get(keyOf(address));
  const choices = [
    ...(saved === undefined ? [] : [{ label: 'The saved login', ask: () => JSON.parse(saved) as LoginVariables }]),
    { label: 'User name and password', ask: askPassword },
    { label: 'Token', ask: askToken },
    {
      label: saved === undefined ? 'No login' : 'No login, and forget the saved one',
      ask: async () => {
        await secrets.delete(keyOf(address));
        return {};
      },
    },
  ];
  const placeHolder = "How to sign in. A login that works is kept in the editor's secret storage.";
  return (await window.showQuickPick(choices, { placeHolder, ignoreFocusOut: true }))?.ask();
}

export async function rememberLogin(secrets: SecretStorage, address: string, login: LoginVariables): Promise<void> {
  if (Object.keys(login).length > 0) await secrets.store(keyOf(address), JSON.stringify(login));
}

async function askPassword(): Promise<LoginVariables | undefined> {
  const username = await window.showInputBox({ prompt: 'User name', ignoreFocusOut: true });
  const password =
    username && (await window.showInputBox({ prompt: 'Password', password: true, ignoreFocusOut: true }));
  return password ? { DAGCAP_USERNAME: username, DAGCAP_PASSWORD: password } : undefined;
}

async function askToken(): Promise<LoginVariables | undefined> {
  const token = await window.showInputBox({ prompt: 'Token', password: true, ignoreFocusOut: true });
  return token ? { DAGCAP_TOKEN: token } : undefined;
}
