// Small pieces that every view uses.
import { createContext, type ComponentChildren, type JSX } from 'preact';
import { useContext, useEffect, useId, useState } from 'preact/hooks';
import { codeSpanPattern, count, formatNumber } from '../../../engine/src/base/text';
import type { FileLocation } from '../../../server/src/protocol';
import type { PageDataSource } from './data-source';
import { findNumberProblem, type NumberKind } from './number-input';

export const RevealSourceContext = createContext<PageDataSource['reveal']>(undefined);

/** One of the engine's sentences, in which users' names are code spans. */
export function TextWithCodeSpans({ text }: { text: string }): JSX.Element {
  // Splitting gives the text between spans, then each span's fence and content.
  return (
    <>
      {text.split(codeSpanPattern).map(
        (part, index) =>
          [
            part,
            null,
            <code>
              <WrappingName name={part} />
            </code>,
          ][index % 3],
      )}
    </>
  );
}

export function SentenceList({ texts, quiet }: { texts: readonly string[]; quiet?: boolean }): JSX.Element | null {
  if (texts.length === 0) return null;
  return (
    <ul class={quiet ? 'sentences quiet' : 'sentences'}>
      {texts.map((text) => (
        <li>
          <TextWithCodeSpans text={text} />
        </li>
      ))}
    </ul>
  );
}

/** What a simulation took for granted. The sentences state it as fact, so they need the label. */
export function AssumptionList({ texts }: { texts: readonly string[] }): JSX.Element | null {
  if (texts.length === 0) return null;
  return (
    <details open={texts.length <= 2}>
      <summary>These figures rest on {count(texts.length, 'assumption')}</summary>
      <SentenceList texts={texts} quiet />
    </details>
  );
}

/** An id that wraps between its words, and not after any three letters. */
export function WrappingName({ name }: { name: string }): JSX.Element {
  return <>{name.split(/(?<=[_./])(?![_./])/).map((word, index) => (index > 0 ? [<wbr />, word] : word))}</>;
}

export function LinkButton({
  onClick,
  title,
  children,
}: {
  onClick: () => void;
  title?: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <button type="button" class="link" title={title} onClick={onClick}>
      {children}
    </button>
  );
}

/** A link to the source, where there is an editor to open it in. */
export function SourceLink({ at, children }: { at?: FileLocation; children: ComponentChildren }): JSX.Element {
  const reveal = useContext(RevealSourceContext);
  return at && reveal ? <LinkButton onClick={() => reveal(at)}>{children}</LinkButton> : <span>{children}</span>;
}

export function formatBasenameAndLine({ file, line }: FileLocation): string {
  return `${file.slice(file.lastIndexOf('/') + 1)}:${line}`;
}

export function PageSection({
  title,
  aside,
  isBusy,
  children,
}: {
  title: string;
  /** Its figures are being worked out again, so those shown are old. */
  isBusy?: boolean;
  aside?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section aria-label={title} aria-busy={isBusy}>
      <div class="heading">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function StatusNotice({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="notice" role="status">
      <h1>
        <TextWithCodeSpans text={title} />
      </h1>
      {children}
    </div>
  );
}

/** More rows than this at a time would stall the page. */
const maxItemsAddedAtOnce = 1000;

/** The first few items, and a link that shows the rest. */
export function useTruncatedList<T>(items: readonly T[], first: number): [readonly T[], JSX.Element | null] {
  const [added, setAdded] = useState(0);
  if (items.length <= first + 1) return [items, null];
  const hidden = items.length - first - added;
  const more =
    hidden > maxItemsAddedAtOnce
      ? `Show ${formatNumber(maxItemsAddedAtOnce)} more of ${formatNumber(items.length)}`
      : `Show all ${formatNumber(items.length)}`;
  const toggle = (
    <LinkButton onClick={() => setAdded(hidden > 0 ? added + maxItemsAddedAtOnce : 0)}>
      {hidden > 0 ? more : 'Show fewer'}
    </LinkButton>
  );
  return [items.slice(0, first + added), toggle];
}

/** "a, b and 232 more", which opens. */
export function ExpandableList({
  items,
  first = 2,
  total = items.length,
}: {
  items: readonly ComponentChildren[];
  first?: number;
  /** How many there are, if `items` has only some. */
  total?: number;
}): JSX.Element {
  const [isOpen, setIsOpen] = useState(false);
  const isLong = items.length > first + 1;
  const listed = (some: typeof items): ComponentChildren => some.map((item, index) => [index > 0 && ', ', item]);
  return (
    <>
      {listed(isLong ? items.slice(0, first) : items)}{' '}
      {isLong && (
        <button type="button" class="link more" aria-expanded={isOpen} onClick={() => setIsOpen(!isOpen)}>
          and {formatNumber(total - first)} more
        </button>
      )}
      {isLong && isOpen && (
        <ul class="names">
          {items.slice(first).map((item) => (
            <li>{item}</li>
          ))}
          {total > items.length && <li>and {formatNumber(total - items.length)} more</li>}
        </ul>
      )}
    </>
  );
}

export function BusyLabel({ text }: { text: string | false }): JSX.Element {
  return (
    <span class="quiet" role="status">
      {text && <span class="recalculating">{text}</span>}
    </span>
  );
}

/** While a year is being typed the field holds dates such as 0002-01-01, which are not passed on. */
export function DateField(props: {
  label: string;
  value?: string;
  onChange: (date: string | undefined) => void;
}): JSX.Element {
  const [draft, setDraft] = useState<string>();
  const onInput = ({ currentTarget: { value, validity } }: { currentTarget: HTMLInputElement }): void => {
    setDraft(validity.valid ? undefined : value);
    if (validity.valid) props.onChange(value || undefined);
  };
  return (
    <label class="field">
      {props.label}
      <input
        type="date"
        min="1970-01-01"
        max="2199-12-31"
        aria-invalid={draft !== undefined}
        value={draft ?? props.value ?? ''}
        onInput={onInput}
        onBlur={() => setDraft(undefined)}
      />
    </label>
  );
}

export function SearchField(props: { label: string; value: string; onChange: (text: string) => void }): JSX.Element {
  const { label, value, onChange } = props;
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onInput={({ currentTarget }) => onChange(currentTarget.value)}
    />
  );
}

export function matchesSearch(name: string, search: string): boolean {
  return name.toLowerCase().includes(search.trim().toLowerCase());
}

/** `undefined` stands for an empty field. A value that cannot be used changes nothing, and the field says why. */
export function NumberField(props: {
  label: string;
  value: number | undefined;
  kind?: NumberKind;
  placeholder?: string;
  onChange: (value: number | undefined) => void;
}): JSX.Element {
  const { kind = 'count' } = props;
  const problemId = useId();
  // What is being typed stays as it is, even while it is not a number yet.
  const [draft, setDraft] = useState<string>();
  const problem = draft === undefined ? undefined : findNumberProblem(draft, kind);
  useEffect(() => setDraft((typed) => (Number(typed) === (props.value ?? 0) ? typed : undefined)), [props.value]);
  const onInput = ({ currentTarget: { value, validity } }: { currentTarget: HTMLInputElement }): void => {
    setDraft(validity.badInput ? 'NaN' : value);
    if (!validity.badInput && !findNumberProblem(value, kind)) props.onChange(value === '' ? undefined : Number(value));
  };
  return (
    <span class="number-field">
      <input
        type="number"
        min={kind === 'count' ? 1 : 0}
        step={kind === 'count' ? 1 : 'any'}
        aria-label={props.label}
        aria-invalid={problem !== undefined}
        aria-describedby={problemId}
        placeholder={props.placeholder}
        value={draft === 'NaN' ? '' : (draft ?? props.value ?? '')}
        onInput={onInput}
        onBlur={() => setDraft(undefined)}
      />
      {problem && (
        <span id={problemId} class="invalid" role="alert">
          {problem}
        </span>
      )}
    </span>
  );
}

/** Similar names usually differ at their start or end, so the middle is cut. */
export function truncateMiddle(text: string, length: number): string {
  const tail = Math.floor((2 * length) / 3);
  return text.length > length ? `${text.slice(0, length - 1 - tail)}…${text.slice(-tail)}` : text;
}
