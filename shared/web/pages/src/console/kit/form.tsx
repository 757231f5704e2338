// Forms whose whole state is what has been typed. What is wrong is derived from that, and shown at each field.

import { type ComponentChildren, type JSX, createContext } from "preact";
import { useContext, useId, useLayoutEffect, useRef, useState } from "preact/hooks";

import { Refusal } from "../../common/api.js";
import { ask } from "../../common/dom.js";
import { useActions } from "./actions.tsx";
import { kept } from "./route.ts";
import { atField, words } from "./text.ts";
import { type Finding, type Values, error, hasSoundYear, wholeNumber } from "./values.ts";
import type { Parent } from "./widgets.tsx";

interface Rules {
  /** The values of the fields that have not been typed in. They may depend on those that have. */
  initial?: (typed: Values) => Values;
  /** Finds what no field can tell by itself. */
  check?: (values: Values) => Finding[];
  /** The name under which the tab keeps what is typed, through a reload or a change of key. */
  draft?: string;
}

export function useForm({ initial, check, draft }: Rules = {}) {
  const [typed, setTyped] = useState<Values>(() => JSON.parse((draft && kept.get(draft)) || "{}"));
  /** What the last try to send it found. Each error shows until its field is typed in. */
  const [errors, setErrors] = useState<Finding[]>([]);
  const latest = useRef(typed);
  const values = { ...initial?.(typed), ...typed };

  function keep(next: Values) {
    setTyped((latest.current = next));
    if (draft) kept.set(draft, JSON.stringify(next));
  }
  function set(changes: Values) {
    keep({ ...latest.current, ...changes });
    setErrors((before) => before.filter(({ field }) => !(field in changes)));
  }
  const findings = check?.(values) ?? [];
  const shown = [...errors, ...findings.filter(({ warning }) => warning)];
  return { values, findings, shown, setErrors, set, clear: () => keep({}), ...useActions() };
}

export type FormState = ReturnType<typeof useForm>;
const FormContext = createContext({} as FormState);

/** What is wrong with a field by the rules in its own attributes. */
function mistakesIn({ name, type, value, validity, required, min, max }: HTMLInputElement) {
  const number = wholeNumber(value);
  // A date that is half typed reads as empty.
  if (validity.badInput) return [error(name, "This is incomplete.")];
  if (!value.trim()) return required ? [error(name, "Fill this in.")] : [];
  if (type.startsWith("date") && !hasSoundYear(value)) return [error(name, `Check the year ${parseInt(value)}.`)];
  if (!max || (number >= Number(min) && number <= Number(max))) return [];
  return [error(name, `Enter a whole number from ${words.number(Number(min))} to ${words.number(Number(max))}.`)];
}

interface FormProps extends Parent {
  id: string;
  form: FormState;
  /** The label of the button that sends it, and the buttons that follow. */
  submit: string;
  beside?: ComponentChildren;
  /** It resolves to an error if it finds one. A refusal that it throws is shown at its field. */
  send: () => Promise<Finding | void>;
}

/** Shows warnings as they arise, and errors once sent. It is locked meanwhile, so what is stored is what it shows. */
export function Form({ id, form, submit: label, beside, send, children }: FormProps) {
  const [sending, setSending] = useState<{ focused: Element | null; over?: boolean }>();
  const node = useRef<HTMLFormElement>(null);
  const controls = () => [...(node.current?.querySelectorAll<HTMLInputElement>("[name]") ?? [])];

  useLayoutEffect(() => {
    if (!sending?.over) return;
    const wrong = node.current?.querySelector<HTMLElement>("[aria-invalid=true]");
    wrong?.closest("details")?.setAttribute("open", "");
    wrong?.scrollIntoView({ block: "center" });
    // Locking a field takes the focus from it.
    (wrong ?? (document.activeElement === document.body ? (sending.focused as HTMLElement) : null))?.focus();
  }, [sending]);

  async function findErrors() {
    const errors = controls().filter((control) => control.matches(":enabled")).flatMap(mistakesIn)
      .concat(form.findings.filter(({ warning }) => !warning));
    const text = form.findings.map((finding) => finding.text).join(" ");
    if (errors.length) return errors;
    if (text && !(await ask({ title: "Is this as you meant it?", text, yes: "Go ahead", no: "Go back" }))) return [];
    setSending({ focused: document.activeElement });
    const found = await send().catch((failure) => {
      if (failure instanceof Refusal) return atField(failure);
      throw failure;
    });
    if (!found) return [];
    // A refusal may name an entry of a field, as in polls[2], or the whole that several fields are parts of.
    const within = (part: string, whole: string) => `${part}.`.replaceAll("[", ".[").startsWith(`${whole}.`);
    const near = controls().find(({ name }) => within(name, found.field) || within(found.field, name));
    return [{ ...found, field: near?.name ?? found.field }];
  }

  async function submit() {
    const focused = document.activeElement;
    form.setErrors([]);
    try {
      const errors = await findErrors();
      const homeless = errors.find(({ field }) => !controls().some(({ name }) => name === field));
      if (homeless) form.report({ text: homeless.text, tone: "bad" });
      form.setErrors(errors);
    } finally {
      setSending({ focused, over: true });
    }
  }

  function onSubmit(event: Event) {
    event.preventDefault();
    form.run(submit);
  }

  return <form id={id} class="stack" noValidate ref={node} onSubmit={onSubmit}>
    <fieldset class="stack" disabled={sending && !sending.over}>
      <FormContext.Provider value={form}>{children}</FormContext.Provider>
    </fieldset>
    {form.notes}
    <div class="actions"><button class="primary">{label}</button>{beside}</div>
  </form>;
}

const useFinding = (names: string[]) => useContext(FormContext).shown.find(({ field }) => names.includes(field));

export function Findings({ names }: { names: string[] }) {
  const finding = useFinding(names);
  return finding ? <p class="finding" data-tone={finding.warning ? "warn" : "bad"}>{finding.text}</p> : null;
}

type ControlProps = Omit<JSX.InputHTMLAttributes, "name" | "type" | "value"> & {
  name: string;
  type?: "text" | "password" | "lines" | "checkbox" | "radio" | "date" | "time" | "datetime-local";
  /** What a radio button stands for. */
  value?: string;
};

/** A control tied to the form's value of its name. With `max` it takes a whole number, from `min` or 1. */
export function Control({ name, type = "text", value: own = "on", ...rest }: ControlProps) {
  const { values, set } = useContext(FormContext);
  const finding = useFinding([name]);
  const ticked = type === "checkbox" || type === "radio";
  const onInput = ({ currentTarget: { value, checked } }: JSX.TargetedEvent<HTMLInputElement>) =>
    set({ [name]: ticked && !checked ? "" : value });
  const attributes: object = {
    // A field of the type "number" would take "1.000" for 1.
    ...(rest.max && { min: 1, inputMode: "numeric" }), ...rest,
    ...(ticked ? { value: own, checked: values[name] === own } : { value: values[name] ?? "" }),
    name, onInput, onChange: onInput, autocomplete: "off", "aria-invalid": finding && !finding.warning,
  };
  return type === "lines" ? <textarea {...attributes} /> : <input type={type as "text"} {...attributes} />;
}

export type FieldProps = ControlProps & { label: string; help?: string };

export function Field({ label, help, ...control }: FieldProps) {
  const id = useId();
  return <div class={control.type === "checkbox" ? "field tick" : "field"}>
    <label for={id}>{label}</label>
    <Control id={id} aria-describedby={`${id}-notes`} {...control} />
    <div id={`${id}-notes`}><Findings names={[control.name]} />{help && <p class="quiet">{help}</p>}</div>
  </div>;
}

/** For ids, codes and keys, which a phone must not correct. */
export const VERBATIM = { autocapitalize: "none", autocorrect: "off", spellcheck: false } as const;

export const VoterField = () =>
  <Field name="voter" label="Voter" help="Exactly as in their link or token." required {...VERBATIM} />;
